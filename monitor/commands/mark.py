from typing import Annotated

import typer

from . import options


def mark(
    text: Annotated[list[str], typer.Argument(description="What is happening, such as: task start")],
    person: options.Whose = None,
    pid: options.Pid = None,
) -> None:
    """Put a marker into the running monitor's session."""
    from ..control import client, replies

    reply = client.find(person, pid).ask("mark", text=" ".join(text))
    replies.noted(f"Marked {' '.join(text)!r}", reply)
