from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from . import options


def replay(
    paths: Annotated[
        list[Path],
        typer.Argument(description="A session, or one person's XDF, EDF, BDF, audio or exported files."),
    ],
    speed: options.Speed = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    as_given: Annotated[
        bool, typer.Option("--as-given", description="For a session: the estimates that it holds, with no model run.")
    ] = False,
    record: options.Record = None,
    record_audio: options.RecordAudio = False,
    electrodes: Annotated[
        str | None,
        typer.Option(metavar="LIST", description="For channels that a file only numbers, in order: Fp1,Fp2,skip,ECG."),
    ] = None,
    sample_rate: Annotated[
        float | None, typer.Option(metavar="HZ", description="The rate of a table of electrodes that has no times.")
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(
            "--timezone",
            metavar="ZONE",
            description="Where files with local times were recorded, if not here: Europe/Berlin or +02:00.",
        ),
    ] = None,
    osc: options.Osc = None,
    lsl: options.Lsl = False,
    port: options.Port = None,
    config: options.ConfigFile = None,
) -> None:
    """Give estimates for a session or a recording, as fast as possible unless --speed is set."""
    from .. import sessions
    from ..config import load
    from ..hints import hints_of
    from ..run import Options, show

    settings, hints = load(config), hints_of(electrodes, sample_rate, zone)
    if not as_given:
        chosen = Options(person, model, device, baseline, record, record_audio, osc=osc, lsl=lsl, port=port)
        show(sessions.sources_of(paths, hints, settings, chosen, duration, speed), chosen, out, overwrite)
    elif not (session := sessions.session_among(paths, hints)):
        raise MonitorError("--as-given is for a session: only that holds the estimates that were given.")
    elif speed or person or model or baseline or record or record_audio or osc or lsl or port:
        raise MonitorError("--as-given computes nothing. It takes only --out and --duration.")
    else:
        sessions.show_given(session, out, overwrite, duration)
