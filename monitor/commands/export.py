from pathlib import Path
from typing import Annotated, Literal

import typer

from ...devices.errors import MonitorError
from ..targets import check_file, check_folder
from . import data_options, options

_TABLES = ("estimates", "events", "conditions")


def export(
    sessions: options.Sessions,
    out: Annotated[
        Path, typer.Option(metavar="FILE|DIR", description="A .csv or .parquet file for the estimates, or a folder.")
    ] = Path("export"),
    form: Annotated[
        Literal["csv", "parquet", "bids"] | None,
        typer.Option("--format", case_sensitive=False, description="By default that of FILE, or csv."),
    ] = None,
    overwrite: options.Overwrite = False,
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    config: options.ConfigFile = None,
) -> None:
    """Write sessions as tidy tables of estimates, events and conditions, or as a BIDS dataset."""
    files = _files(out, form, overwrite)
    from ...offline.study import visits
    from ..config import load
    from ..terminal import say

    study = visits.read(sessions, data_options.label_sources(labels, at, scale, load(config)))
    for note in (f"{visit.name}: {note}" for visit in study for note in visit.notes):
        say(note)
    if files:
        from ...offline.study import tidy

        tidy.write(study, files)
    else:
        from ...offline.study import bids

        bids.write(study, out)
    say(f"Wrote {', '.join(map(str, files.values())) or out}.")


def _files(out: Path, form: str | None, overwrite: bool) -> dict[str, Path]:
    """Each table's. BIDS has none."""
    if (suffix := out.suffix.lower()) in (".csv", ".parquet"):
        if form not in (None, suffix[1:]):
            raise MonitorError(f"{out} does not fit --format {form}. Change one of them.")
        files = {name: out.with_stem(f"{out.stem}-{name}") for name in _TABLES} | {_TABLES[0]: out}
    elif suffix[1:].isalpha() and not (form or out.is_dir()):
        raise MonitorError(f"{out} must end in .csv or .parquet. For a folder of that name, give --format.")
    else:
        check_folder(out)
        files = {} if form == "bids" else {name: out / f"{name}.{form or 'csv'}" for name in _TABLES}
        if form == "bids" and out.is_dir() and any(out.iterdir()):
            raise MonitorError(f"{out} is not empty, and a BIDS dataset is never written over. Choose another folder.")
    for file in (file for file in files.values() if file == out or file.exists()):
        check_file(file, [file.suffix.lower()], overwrite)
    return files
