import time
from typing import TYPE_CHECKING, Annotated

import typer

from ...devices.errors import MonitorError
from . import options

if TYPE_CHECKING:
    from ..control.client import Remote

_POLL_S = 0.25


def rate(
    valence: Annotated[float | None, typer.Option(metavar="N", description="From unpleasant to pleasant.")] = None,
    arousal: Annotated[float | None, typer.Option(metavar="N", description="From calm to excited.")] = None,
    emotion: Annotated[
        str | None, typer.Option(metavar="NAME", description="Such as neutral, happiness, anger, calm or stress.")
    ] = None,
    scale: options.Scale = None,
    last: Annotated[
        float | None,
        typer.Option(metavar="S", ge=1, le=86_400, description="The rating is of the last S seconds. By default, 120."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", description="Stay, and ask at each of the config's prompts.")
    ] = False,
    person: options.Whose = None,
    pid: options.Pid = None,
) -> None:
    """Put a self-report into the running monitor's session. Without values, it asks for them."""
    from .. import terminal
    from ..control import client, replies

    remote = client.find(person, pid)
    settings: dict[str, object] = {"scale": scale or remote.status["rating_scale"]}
    settings |= {"last_s": last} if last else {}
    if (valence, arousal, emotion) != (None, None, None):
        if follow:
            raise MonitorError("--follow asks for the values. Leave them out.")
        reply = remote.ask("rate", valence=valence, arousal=arousal, emotion=emotion, **settings)
        replies.noted(f"Rated the {reply['last_s']:g} s that end", reply)
    elif not terminal.can_ask():
        raise MonitorError("Without a terminal to ask on, give --valence and --arousal, or --emotion.")
    elif follow:
        _follow(remote, settings)
    else:
        from ..prompts import QUESTION

        _ask(remote, settings, prompt["text"] if (prompt := remote.status["prompt"]) else QUESTION)


def _follow(remote: Remote, settings: dict[str, object]) -> None:
    """It shows no estimates, so it can face the participant."""
    from ..control.client import Gone
    from ..terminal import say

    say("Waiting for prompts. Ctrl-C stops.")
    asked = None
    while True:
        try:
            prompt = remote.ask("status")["prompt"]
        except Gone:
            return say("The session has ended.")
        if prompt and prompt != asked:
            asked = prompt
            typer.echo("\a", err=True)
            _ask(remote, settings, prompt["text"])
        time.sleep(_POLL_S)


def _ask(remote: Remote, settings: dict[str, object], question: str) -> None:
    from ...devices.table import as_number
    from ...models.ratings import scale_of
    from ..control import client, replies
    from ..terminal import read_line, say

    low, high = scale_of(str(settings["scale"]))
    say(question)
    while True:
        say(f"From {low:g} (very unpleasant) to {high:g} (very pleasant), or name an emotion. Just Enter skips this:")
        if not (answer := read_line()):
            return
        values: dict[str, object] = {"emotion": answer}
        if (valence := as_number(answer)) is not None:
            say(f"From {low:g} (very calm) to {high:g} (very excited):")
            values = {"valence": valence, "arousal": read_line().replace(",", ".") or None}
        try:
            return replies.noted("Thank you. That is noted", remote.ask("rate", **values, **settings))
        except client.Gone:
            raise
        except MonitorError as error:
            say(str(error))
