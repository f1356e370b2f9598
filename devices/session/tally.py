"""Counts what each stream delivered and lost."""

import math
from dataclasses import dataclass

import numpy as np

from ..events import Chunk, Stream
from ..link import SILENCE_S

_LONGEST_BEAT_S = 3.0


@dataclass
class Tally:
    stream: Stream
    stored: bool = True
    samples: int = 0
    unreadable: int = 0
    gaps: int = 0
    lost_s: float = 0.0
    last: float = math.nan

    def add(self, chunk: Chunk) -> None:
        times, period_s = chunk.times, self._period_s
        first, last = times.item(0), times.item(-1)
        longest_s = 1.5 * period_s or _LONGEST_BEAT_S
        if first - self.last > longest_s:
            self.gaps, self.lost_s = self.gaps + 1, self.lost_s + first - self.last - period_s
        if last - first > (len(times) - 0.5) * period_s:
            steps_s = np.diff(times)
            missing_s = steps_s[steps_s > longest_s] - period_s
            self.gaps, self.lost_s = self.gaps + len(missing_s), self.lost_s + float(missing_s.sum())
        if not math.isfinite(chunk.values.sum()):
            self.unreadable += int((~np.isfinite(chunk.values)).any(1).sum())
        self.samples += len(times)
        self.last = last

    def end(self, time: float) -> None:
        """A stream that fell silent before the run ended has lost the rest. The last burst may be on its way."""
        if time - self.last > SILENCE_S:
            self.gaps, self.lost_s = self.gaps + 1, self.lost_s + time - self.last - self._period_s

    @property
    def lost(self) -> int | None:
        """In samples. Nobody knows how many beats a gap held."""
        return round(self.lost_s * self.stream.rate_hz) if self.stream.rate_hz else None

    @property
    def _period_s(self) -> float:
        return 1 / self.stream.rate_hz if self.stream.rate_hz else 0.0

    def __str__(self) -> str:
        gaps = f"{self.lost_s:,.1f} s in {self.gaps} gap{'s' * (self.gaps > 1)}"
        lost = "none lost" if not self.gaps else f"{self.lost:,} lost ({gaps})" if self.lost else f"lost {gaps}"
        unreadable = f", {self.unreadable:,} unreadable" if self.unreadable else ""
        kept = "" if self.stored else "; only their features are stored"
        return f"{self.stream.device}, {self.stream.kind}: {self.samples:,} samples, {lost}{unreadable}{kept}"


class Tallies(dict[Stream, Tally]):
    def add(self, chunk: Chunk, stored: bool = True) -> Tally:
        if (tally := self.get(chunk.stream)) is None:
            tally = self[chunk.stream] = Tally(chunk.stream, stored)
        tally.add(chunk)
        return tally

    def end(self, time: float) -> None:
        for tally in self.values():
            tally.end(time)

    def __str__(self) -> str:
        return "".join(f"\n  {tally}" for tally in self.values())
