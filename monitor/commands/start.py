from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from . import options


def _profiles(incomplete: str) -> list[str]:
    from ..config import added_profiles, built_in_profiles

    return [name for name in built_in_profiles() | added_profiles() if name.startswith(incomplete)]


def start(
    profile: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            autocompletion=_profiles,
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
    osc: options.Osc = None,
    lsl: options.Lsl = False,
    port: options.Port = None,
    config: options.ConfigFile = None,
) -> None:
    """Give live estimates from a person's devices, or from those of the config's people, and record the session."""
    from .. import sources, terminal
    from ..config import load
    from ..run import Options, show

    if record and no_record:
        raise MonitorError("--record and --no-record contradict each other. Keep one.")
    parent = None if no_record else record or Path("sessions")
    chosen = Options(person, model, device, baseline, parent, record_audio, fresh_baseline, osc, lsl, port)
    people = sources.live(load(config), chosen, profile or [], source or [], duration, terminal.can_ask())
    show(people, chosen, out, overwrite)
