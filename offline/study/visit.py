"""One session of a study: the estimates that were given, second by second, and what happened meanwhile."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ...devices.events import Bools, Floats
from ...devices.session.reader import Session
from ...devices.session.tally import Tally
from ...devices.simulator import script
from ...models.card import Header
from ...models.columns import Columns
from ...models.modalities import Modality
from ..recording import WINDOW_S, Recording, Span

_SMOOTHED_S = 20
"""After this long, neither a short window nor the smoothing holds anything of what came before."""
BY_MARKER = "marker"
"""The origin of a block that no condition defines."""


class Happening(NamedTuple):
    elapsed_s: float
    kind: str
    """marker, prompt, rating, baseline or swap"""
    text: str
    valence: float | None = None
    arousal: float | None = None


@dataclass(frozen=True)
class Visit:
    session: Session
    origin: float
    columns: Columns
    series: Mapping[str, Floats]
    """Each number, by its column's name. An array's index is the second, and NaN is not known."""
    states: Mapping[str, Counter[tuple[str, str | None]]]
    """For each modality, the seconds with each status and reason."""
    caveats: set[tuple[str, str]]
    models: Mapping[str, Header]
    """Those that gave estimates, by id."""
    blocks: Sequence[Span]
    """Of conditions, each with its `name`. They do not overlap."""
    happenings: Sequence[Happening]
    tallies: Sequence[Tally]
    beginnings: Mapping[str, Recording]
    """For each modality, as much of its signal as a card's fingerprints are made from."""
    notes: Sequence[str]
    ruled: bool
    """Whether any conditions were defined."""

    @property
    def person(self) -> str:
        return self.session.manifest.person

    @property
    def name(self) -> str:
        return self.session.folder.resolve().name

    @property
    def end_s(self) -> int:
        return len(self.series["arousal"]) - 1

    @property
    def simulated(self) -> bool:
        return any(tally.stream.device == script.DEVICE for tally in self.tallies)

    @property
    def started(self) -> datetime:
        """In the zone in which it was recorded."""
        return datetime.fromtimestamp(self.origin, datetime.fromisoformat(self.session.manifest.started).tzinfo)

    @property
    def rested(self) -> bool:
        return any(one.kind == "baseline" for one in self.happenings)

    def markers(self, text: str) -> list[Happening]:
        return [one for one in self.happenings if (one.kind, one.text) == ("marker", text)]

    def window_s(self, series: str) -> float:
        """How far back a value reaches."""
        windows = {name: WINDOW_S[Modality(name)] for name in self.columns.modalities}
        return windows.get(series.partition(".")[0]) or max(_SMOOTHED_S, *windows.values())

    def inside(self, block: Span, series: str, elapsed_s: Floats) -> Bools:
        """Which of these ticks have their whole window in the block. A window ends at a whole second."""
        return (np.floor(elapsed_s) - self.window_s(series) >= block.start_s - 1e-3) & (elapsed_s <= block.end_s + 1e-3)

    def within(self, condition: str, series: str) -> list[Floats]:
        """The values of each of its blocks."""
        seconds = np.arange(self.end_s + 1.0)
        blocks = (block for block in self.blocks if block.name == condition and series in self.series)
        return [self.series[series][self.inside(block, series, seconds)] for block in blocks]
