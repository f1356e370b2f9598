import contextlib
import math
from typing import Annotated

import typer

from . import options


def start(
    profile: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            description="What to look for: empatica, polar, heart-rate, emotibit, muse, emotiv, openbci, voice, lsl, "
            "or your own. Repeat it to combine devices.",
        ),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|ADDRESS", description="A band, stream or microphone to take, as `devices` lists it."
        ),
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    config: options.ConfigFile = None,
) -> None:
    """Give live estimates from a person's devices."""
    from .. import terminal
    from ..config import load, modalities_for
    from ..live import live_events
    from ..run import Options, run
    from ..search import Search
    from ..survey import survey

    settings = load(config)
    profiles = settings.chosen(profile or [])
    ask = terminal.ask_which if terminal.can_ask() else None
    search = Search(profiles, source or settings.source, lambda routes: survey(routes, settings), ask)
    with contextlib.closing(live_events(search, settings.rate_hz, duration or math.inf)) as events:
        run(
            events,
            modalities_for(profiles.values()),
            Options(out, overwrite, person, model, device, baseline),
            settings,
        )
