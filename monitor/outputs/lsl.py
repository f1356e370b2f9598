"""Estimates as an LSL stream for each person."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, NamedTuple

from ...devices.errors import MonitorError
from ...devices.link import RouteError
from ...devices.lsl.inlets import library
from ...models.columns import Columns
from ...models.estimate import Estimate
from . import Output

log = logging.getLogger(__name__)

TYPE = "Emotion"
_LINGER_S = 0.3
"""An inlet loses what it has not read when its outlet goes."""


class Publication(NamedTuple):
    columns: Columns
    rate_hz: float
    """In real time; 0 where that is not known."""
    age_s: Callable[[float], float]
    """How long ago, in real time, an estimate's `time` was."""


@contextlib.contextmanager
def to_lsl(people: Mapping[str, Publication]) -> Generator[Output]:
    try:
        pylsl = library()
        outlets = {person: pylsl.StreamOutlet(_described(pylsl, person, one)) for person, one in people.items()}
    except (RouteError, RuntimeError) as error:
        raise MonitorError(f"--lsl cannot publish: {error}.") from error
    log.info("Publishing over LSL, with the type %s. Anybody on this network can read it.", TYPE)

    def write(estimates: Sequence[Estimate]) -> None:
        for estimate in estimates:
            columns, _, age_s = people[estimate.person]
            row = columns.row(estimate)
            sample = [estimate.elapsed, *(math.nan if row[at] is None else row[at] for at in columns.values.values())]
            outlets[estimate.person].push_sample(sample, pylsl.local_clock() - age_s(estimate.time))

    try:
        yield write
    finally:
        time.sleep(_LINGER_S * any(outlet.have_consumers() for outlet in outlets.values()))
        outlets.clear()


def _described(pylsl: Any, person: str, publication: Publication) -> Any:
    labels = ["elapsed", *publication.columns.values]
    # liblsl puts both into its queries between apostrophes.
    name = f"wer-monitor {person}".replace("'", "\N{RIGHT SINGLE QUOTATION MARK}")
    info = pylsl.StreamInfo(name, TYPE, len(labels), publication.rate_hz, "double64", name)
    info.set_channel_labels(labels)
    info.desc().append_child_value("person", person)
    return info
