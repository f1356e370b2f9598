"""The one path from events to estimates, for live running, replay and evaluation alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ..devices.events import Chunk, Event, SetBaseline, Stream, Swap, Tick, UseBaseline
from . import fusion
from .batching import Work, alone
from .estimate import DIGITS, EMOTIONS, QUADRANTS, SCHEMA, Estimate
from .features import Extractor
from .modalities import USES, Modality
from .model import Model
from .opening import extractor_for
from .track import Track, Window

Shelf = Callable[[str], Model]
"""Gives the model that a swap names."""
NO_SHELF: Shelf = dict[str, Model]().__getitem__
_UNTICKED_S = 64
"""Seconds without a tick, as in a computer's sleep, are taken so many at a time. More would stay in the heap."""


class Engine:
    """Follows one person. It has no threads, sockets or wall clock: the same events give the same estimates."""

    def __init__(
        self,
        models: Sequence[Model],
        person: str,
        extractors: Mapping[Modality, Extractor] | None = None,
        shelf: Shelf = NO_SHELF,
    ) -> None:
        """One model for each modality. A modality that is not in `extractors` gets the default one for its model."""
        self._person, self._shelf = person, shelf
        self.tracks = {
            model.modality: Track(model, (extractors or {}).get(model.modality) or extractor_for(model))
            for model in models
        }
        self._names = [modality.value for modality in self.tracks]
        self._listeners: dict[Stream, list[Extractor]] = {}
        self._fused = fusion.Fused()
        self._second = 0
        self._windows: list[Window] = []

    def run(self, events: Iterable[Event]) -> Iterator[Estimate]:
        for event in events:
            if isinstance(event, Tick):
                yield from alone(self.tick(event))
            else:
                self.take(event)

    def take(self, event: Event) -> None:
        """Any event but a tick."""
        if isinstance(event, Chunk):
            listeners = self._listeners.get(event.stream)
            for extractor in self._meet(event) if listeners is None else listeners:
                extractor.push(event)
        elif isinstance(event, SetBaseline):
            for modality, track in self.tracks.items():
                if not event.modalities or modality in event.modalities:
                    track.extractor.expect_rest(event)
        elif isinstance(event, UseBaseline):
            self.tracks[Modality(event.modality)].extractor.restore(event)
        elif isinstance(event, Swap):
            self._swap(self._shelf(event.model))

    def _swap(self, model: Model) -> None:
        """Smoothing starts afresh, or the old model's values would linger under the new one's name."""
        if window := self.tracks[model.modality].swap(model):
            self._windows[self._names.index(model.modality)] = window
        self._fused = fusion.without(self._fused, model.modality)

    def _meet(self, chunk: Chunk) -> list[Extractor]:
        stream = chunk.stream
        tracks = [track for modality, track in self.tracks.items() if stream.kind in USES[modality]]
        for track in tracks:
            track.meet(chunk)
        self._listeners[stream] = [track.extractor for track in tracks]
        return self._listeners[stream]

    def tick(self, tick: Tick) -> Work[list[Estimate]]:
        """`batching.together` does this for several people at once, with one call of each model."""
        times: list[float] = tick.times.tolist()
        if tick.origin is None:
            return [self._estimate(time, 0.0) for time in times]
        elapsed_s = [round(time - tick.origin, 3) for time in times]
        # Every second is worked through, ticked or not, so that the baseline does not depend on the tick rate.
        while elapsed_s[0] > self._second + _UNTICKED_S + 1:
            yield from self._work_through(tick.origin, range(self._second + 1, self._second + _UNTICKED_S + 1))
            self._second += _UNTICKED_S
        first = self._second + 1
        seconds = range(first, int(elapsed_s[-1]) + 1)
        by_track = (yield from self._work_through(tick.origin, seconds)) if seconds else []
        estimates: list[Estimate] = []
        for time, elapsed in zip(times, elapsed_s, strict=True):
            if int(elapsed) > self._second:
                self._second = int(elapsed)
                self._windows = [windows[self._second - first] for windows in by_track]
            estimates.append(self._estimate(time, elapsed))
        return estimates

    def _work_through(self, origin: float, seconds: range) -> Work[list[list[Window]]]:
        by_track: list[list[Window]] = []
        for track in self.tracks.values():
            by_track.append((yield from track.windows(origin, seconds)))
        return by_track

    def _estimate(self, time: float, elapsed: float) -> Estimate:
        if not self._second:
            self._windows = [track.waiting(time) for track in self.tracks.values()]
        votes = [vote for window in self._windows for vote in window.votes]
        _, outputs, confidence, _ = self._fused = fusion.fuse(self._fused, time, votes)
        return Estimate(
            schema=SCHEMA,
            person=self._person,
            time=round(time, 3),
            elapsed=elapsed,
            arousal=round(outputs["arousal"][0], DIGITS) if "arousal" in outputs else None,
            valence=round(outputs["valence"][0], DIGITS) if "valence" in outputs else None,
            confidence=round(confidence, 3),
            quadrants=_named(QUADRANTS, fusion.quadrants(outputs)),
            emotions=_named(EMOTIONS, outputs.get("emotions")),
            modalities={name: window.reading for name, window in zip(self._names, self._windows, strict=True)},
        )


def _named(names: Sequence[str], shares: list[float] | None) -> dict[str, float] | None:
    return None if shares is None else {name: round(share, DIGITS) for name, share in zip(names, shares, strict=True)}
