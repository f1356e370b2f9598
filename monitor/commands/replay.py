import re
from datetime import timedelta, timezone, tzinfo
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
    config: options.ConfigFile = None,
) -> None:
    """Give estimates for a session or a recording, as fast as possible unless --speed is set."""
    from ...devices.files import read_together
    from ...devices.formats.recorded import Hints
    from ...devices.session.reader import Session
    from ...models.modalities import modalities_of
    from ..config import load
    from ..run import Options, played, run

    settings = load(config)
    chosen = Options(out, overwrite, person, model, device, baseline, record, record_audio)
    if session := next(filter(None, map(Session.at, paths)), None):
        from .. import sessions

        if len(paths) > 1 or electrodes or sample_rate or zone:
            raise MonitorError(f"{session.folder} is a session, which is replayed alone and describes itself.")
        if record_audio and not session.manifest.audio:
            raise MonitorError(f"{session.folder} holds no sound. Leave out --record-audio.")
        if not as_given:
            return sessions.replay(session, chosen, settings, duration, speed)
        if speed or person or model or baseline or record:
            raise MonitorError("--as-given computes nothing. It takes only --out and --duration.")
        return sessions.show_given(session, chosen, duration)
    if inside := [found for path in paths for found in Session.below(path)]:
        raise MonitorError(f"{inside[0].folder.parent} holds sessions. Name one of them, such as {inside[-1].folder}.")
    if as_given:
        raise MonitorError("--as-given is for a session: only that holds the estimates that were given.")
    if sample_rate is not None and not 1 <= sample_rate <= 100_000:
        raise MonitorError(f"--sample-rate {sample_rate:g} is no rate in Hz, such as 128.")
    places = () if electrodes is None else _electrodes(electrodes)
    recorded = read_together(paths, Hints(places, sample_rate, None if zone is None else _zone(zone), settings.streams))
    source = played("replay", recorded.events, modalities_of(recorded.kinds), settings.rate_hz, duration, speed)
    return run(source, chosen, settings)


def _electrodes(text: str) -> tuple[str, ...]:
    from ...devices.electrodes import standard_name
    from ...devices.lsl.custom import SKIP

    others = {SKIP: "", "ecg": "ECG", "eda": "EDA", "ppg": "PPG"}
    names: list[str] = []
    for word in re.split(r"\s*[,;]\s*|\s+", text.strip(" ,;")):
        name = standard_name(word) or others.get(word.lower())
        if name is None:
            raise MonitorError(
                f"--electrodes has {word!r}, which is no electrode of the 10-10 system such as Fp1 or Cz. "
                f"Write ECG, EDA or PPG for those, and {SKIP} for any other channel."
            )
        if name and name in names:
            raise MonitorError(f"--electrodes has {name} twice. Write {SKIP} for one of them.")
        names.append(name)
    return tuple(names)


def _zone(text: str) -> tzinfo:
    from dateutil import tz

    if match := re.fullmatch(r"(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", text.strip().lower()):
        return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
    if re.fullmatch(r"[A-Za-z]+(/[\w+-]+)*", text) and (zone := tz.gettz(text)):
        return zone
    raise MonitorError(
        f"--timezone {text} is not known. Give a name such as Europe/Berlin, or an offset such as +02:00."
    )
