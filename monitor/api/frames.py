"""A recording's estimates as a data frame."""

from typing import TYPE_CHECKING, Unpack

from ...devices.errors import MonitorError
from ...models.columns import Columns
from ..hints import hints_of
from ..run import opened
from ..sessions import sources_of
from .choices import File, RunChoices, paths, settled

if TYPE_CHECKING:
    import pandas


def replay(
    *files: File,
    electrodes: str | None = None,
    sample_rate: float | None = None,
    timezone: str | None = None,
    **choices: Unpack[RunChoices],
) -> "pandas.DataFrame":  # noqa: UP037  (`inspect.signature` would evaluate it, and pandas is not loaded yet.)
    """As `wer-monitor replay`: a row for each tick of a session, or of one person's files, with the CSV's columns."""
    if not files:
        raise MonitorError("Name a session, or one person's files.")
    config, options, duration_s = settled(choices)
    hints = hints_of(electrodes, sample_rate, timezone)
    with opened(sources_of(paths(files), hints, config, options, duration_s, None), options) as run:
        estimates = [estimate for some in run.estimates for estimate in some]
    return Columns().of(estimates, run.classes_of).frame(estimates)
