from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from . import options


def swap(
    model: Annotated[Path | None, typer.Argument(description="A model's file, or the name of a bundled one.")] = None,
    rollback: Annotated[bool, typer.Option("--rollback", description="Undo the latest swap.")] = False,
    person: options.Whose = None,
    pid: options.Pid = None,
) -> None:
    """Put another model into the running monitor, between two ticks."""
    from ..control import client, replies

    if rollback == bool(model):
        raise MonitorError("Give either a model, or --rollback.")
    remote = client.find(person, pid)
    if model is None:
        return replies.swapped(remote.ask("rollback"))
    from ..choice import named

    # A file that could crash ONNX Runtime, or take all the memory, does so here and not in the monitor.
    checked = named(model)
    return replies.swapped(remote.ask("swap", path=str(checked.path.absolute()), tried=True))
