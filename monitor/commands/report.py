import re
from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from ..targets import check_figures, check_file
from . import data_options, options


def report(
    sessions: options.Sessions,
    out: Annotated[
        Path, typer.Option(metavar="FILE", description="The page. Its figures also go into FILE-figures, as SVG.")
    ] = Path("report.html"),
    overwrite: options.Overwrite = False,
    around: Annotated[
        str, typer.Option(metavar="BEFORE:AFTER", description="The seconds around a marker that are averaged.")
    ] = "10:90",
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    config: options.ConfigFile = None,
    as_json: Annotated[bool, typer.Option("--json", description="Also print its numbers as JSON.")] = False,
) -> None:
    """Write one page on a session or a whole study: timelines, conditions, markers, data loss and methods."""
    check_file(out, [".html"], overwrite)
    check_figures(figures := out.with_name(f"{out.stem}-figures"), overwrite)
    if not (ends := re.fullmatch(r"\s*-?([1-9]\d{0,3})\s*:\s*([1-9]\d{0,3})\s*", around)):
        raise MonitorError(f"--around {around} is not BEFORE:AFTER in whole seconds from 1 to 9999, such as 10:90.")
    from ...offline import skipping
    from ...offline.study import findings, page, visits
    from .. import tables
    from ..config import load
    from ..terminal import say

    with skipping.listed() as skipped:
        study = visits.read(sessions, data_options.label_sources(labels, at, scale, load(config)))
    found = findings.of(study, int(ends[1]), int(ends[2]), skipped)
    page.write(study, found, out, figures)
    for flag in (flag for flag in found.flags if flag not in skipped):
        say(flag)
    say(f"Wrote {out}, and its figures into {figures}.")
    if as_json:
        tables.print_json(found)
