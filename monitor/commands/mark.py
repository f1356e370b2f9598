from typing import Annotated

import typer

from . import options


def mark(
    text: Annotated[list[str], typer.Argument(description="What is happening, such as: task start")],
    person: options.Whose = None,
    pid: options.Pid = None,
) -> None:
    """Put a marker into the running monitor's session, or into those of all its people."""
    from ..control import client, replies

    people, said = client.everybody(person, pid), " ".join(text)
    for remote in people:
        whose = f" for {remote.status['person']}" * (len(people) > 1)
        replies.noted(f"Marked {said!r}{whose}", remote.ask("mark", text=said))
