import time
from typing import TYPE_CHECKING, Annotated

import typer

from ...devices.errors import MonitorError
from . import options

if TYPE_CHECKING:
    from ..control.client import Remote

_POLL_S = 0.1
_REST = (
    "Rest: sit comfortably, keep your hands still, breathe as usual, and do not talk. "
    "With a headset, keep your eyes open or closed as they will be afterwards."
)
_READING = """Read this aloud in your everyday voice, and start again if time is left.
Any plain text in your own language will do.

    The library opens at nine on weekdays. It stands on the corner, between a bakery
    and the post office. Maps are kept on the ground floor, in wide wooden drawers,
    and newspapers lie on a table by the window. A staircase leads up to the reading
    room, which has twelve desks and a clock. Books may be borrowed for three weeks.
    The bus to the station stops outside every twenty minutes, and the journey takes
    about a quarter of an hour.
"""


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
    modalities = set(remote.status["models"])
    phases = [(_REST, seconds, False)] * bool(modalities - {"voice"})
    phases += [(_READING, reading, True)] * bool(reading and "voice" in modalities)
    if not phases:
        raise MonitorError("This monitor has only a voice, whose baseline is the reading. Leave out --reading 0.")
    failed: list[str] = []
    for instruction, length_s, aloud in phases:
        reply = _guide(remote, instruction, length_s, aloud)
        failed += [name for name, good in reply["good"].items() if not good]
        if done := [name for name, good in reply["good"].items() if good]:
            later = (
                "and in later runs with these devices" if reply["kept"] else "in this run. `start --person` keeps it"
            )
            say(f"That is the {' and '.join(done)} baseline of {remote.status['person']} from now on, {later}.")
    if failed:
        raise MonitorError(
            f"The {' and '.join(failed)} had no good signal, so that baseline is as it was. "
            "See `wer-monitor status`, and try again."
        )


def _guide(remote: "Remote", instruction: str, length_s: float, aloud: bool) -> dict[str, dict[str, bool]]:
    from rich.console import Console
    from rich.progress import Progress

    from ..terminal import say

    rest = remote.ask("rest", seconds=length_s, reading=aloud)
    length_s, over, console = rest["to_s"] - rest["from_s"], False, Console(stderr=True)
    try:
        say(f"For the next {length_s} s. {instruction}")
        with Progress(console=console, disable=not console.is_terminal, transient=True) as progress:
            task = progress.add_task("", total=length_s)
            while (elapsed_s := remote.ask("status")["elapsed"]) < rest["to_s"]:
                progress.update(task, completed=max(0, elapsed_s - rest["from_s"]))
                time.sleep(_POLL_S)
        over = True
    finally:
        reply = remote.ask("end_rest", cancel=not over)
    return reply
