import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...devices.errors import MonitorError
from . import options

if TYPE_CHECKING:
    from ..control.client import Remote

_POLL_S = 0.1


def baseline(
    seconds: Annotated[float, typer.Option(metavar="S", ge=1, le=3600, description="How long the rest is.")] = 180,
    reading: Annotated[
        float, typer.Option(metavar="S", ge=0, le=120, description="How long the reading aloud is. 0 leaves it out.")
    ] = 30,
    person: options.Whose = None,
    pid: options.Pid = None,
) -> None:
    """Guide a rest, and a passage to read aloud, and keep them as the person's baseline."""
    from ..control import client
    from ..terminal import say

    remote = client.find(person, pid)
    remote.ask("baseline", rest_s=seconds, reading_s=reading)
    try:
        state = _followed(remote)
    except KeyboardInterrupt:
        remote.ask("cancel_baseline")
        raise
    if done := [name for name, good in state["good"].items() if good]:
        later = "and in later runs with these devices" if state["kept"] else "in this run. `start --person` keeps it"
        say(f"That is the {' and '.join(done)} baseline of {remote.status['person']} from now on, {later}.")
    if state["problem"] or state["cancelled"]:
        raise MonitorError(state["problem"] or "The baseline was cancelled on the dashboard.")
    if failed := [name for name, good in state["good"].items() if not good]:
        raise MonitorError(
            f"The {' and '.join(failed)} had no good signal, so that baseline is as it was. "
            "See `wer-monitor status`, and try again."
        )


def _followed(remote: Remote) -> dict[str, Any]:
    from rich.console import Console
    from rich.progress import Progress

    from ..terminal import say

    console, told = Console(stderr=True), 0
    with Progress(console=console, disable=not console.is_terminal, transient=True) as progress:
        task = progress.add_task("")
        while True:
            status = remote.ask("status")
            phases = status["baseline"]["phases"]
            for phase in phases[told:]:
                say(f"For the next {phase['to_s'] - phase['from_s']} s. {phase['instruction']}")
            if status["baseline"]["over"]:
                return status["baseline"]
            told, from_s = len(phases), phases[-1]["from_s"]
            progress.update(task, total=phases[-1]["to_s"] - from_s, completed=max(0, status["elapsed"] - from_s))
            time.sleep(_POLL_S)
