import contextlib
import math
from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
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
    fresh_baseline: options.FreshBaseline = False,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", description="Where the session goes. By default, ./sessions.")
    ] = None,
    no_record: Annotated[bool, typer.Option("--no-record", description="Store no session.")] = False,
    record_audio: options.RecordAudio = False,
    config: options.ConfigFile = None,
) -> None:
    """Give live estimates from a person's devices, and record the session."""
    from .. import terminal
    from ..config import load, modalities_for
    from ..live import Live
    from ..run import Options, Source, run
    from ..search import Search
    from ..survey import survey

    if record and no_record:
        raise MonitorError("--record and --no-record contradict each other. Keep one.")
    settings = load(config)
    profiles = settings.chosen(profile or [])
    ask = terminal.ask_which if terminal.can_ask() else None
    search = Search(profiles, source or settings.source, lambda routes: survey(routes, settings), ask)
    markers = None if [name.lower() for name in settings.markers] == ["none"] else settings.markers
    live = Live(search, settings.rate_hz, duration or math.inf, markers)
    parent = None if no_record else record or Path("sessions")
    with contextlib.closing(live.events()) as events:
        run(
            Source("start", events, modalities_for(profiles.values()), live.now, live.device_of),
            Options(out, overwrite, person, model, device, baseline, parent, record_audio, fresh_baseline),
            settings,
        )
