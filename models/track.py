"""One modality of one person: from their samples to a reading and its votes, second by second."""

import math
from functools import cache, partial
from typing import NamedTuple, Protocol, runtime_checkable

from ..devices.events import Chunk
from ..devices.simulator import script
from . import fusion
from .batching import Work, alone
from .estimate import DIGITS, EMOTIONS, QUADRANTS, Reading
from .features import Extractor, Features, Signal, Status
from .modalities import NEEDS
from .model import Model

_EXERCISING = "exercise dominates, and hides arousal and valence; they return at rest"
_WAITING = Signal(Status.NO_SIGNAL, "no samples have arrived; check that the device is on and in reach")
_STARTING = Signal(Status.WARMING_UP, "collecting enough signal")
_NO_NUMBER = Signal(Status.POOR_SIGNAL, "the model gives no number for this signal; check the sensors and their units")


class Window(NamedTuple):
    reading: Reading
    votes: list[fusion.Vote]


@runtime_checkable
class _Bound(Protocol):
    """An extractor, some of whose features depend on the model."""

    def names_for(self, model: Model) -> tuple[str, ...]: ...

    def adopt(self, model: Model) -> None: ...

    def again(self, features: Features) -> Features: ...


@runtime_checkable
class _Batched(Protocol):
    """An extractor that shares some of its work with other people's."""

    def work_at(self, origin: float, seconds: range) -> Work[Features]: ...


class Track:
    def __init__(self, model: Model, extractor: Extractor) -> None:
        self.extractor = extractor
        self._work_at = extractor.work_at if isinstance(extractor, _Batched) else None
        self._needs = NEEDS[model.modality]
        self._met: dict[str, float] = {}
        """When each make gave its first sample."""
        self._latest: tuple[float, Features] | None = None
        self._take(model)

    def _take(self, model: Model) -> None:
        model.columns_in(self.extractor.names)
        self.model, header = model, model.header
        self._classes, self._axes, self._card = header.classes, header.axes, header.card
        self._skill = cache(partial(fusion.skill, header.card))
        self._vectors = {
            output: names
            for output, names in (("emotions", EMOTIONS), ("quadrants", QUADRANTS))
            if set(names).issuperset(header.classes)
        }
        self._untested = {device: since for device, since in self._met.items() if device not in header.card.devices}
        self._doubted, self._caveat, self._trust = 0, header.card.caveat, 1.0

    def check(self, model: Model) -> None:
        """Raises MonitorError if the model needs features that are not there. It changes nothing here."""
        model.columns_in(
            self.extractor.names_for(model) if isinstance(self.extractor, _Bound) else self.extractor.names
        )

    def swap(self, model: Model) -> Window | None:
        """Gives the latest window as the new model sees it, for the ticks that are left in its second."""
        if isinstance(self.extractor, _Bound):
            self.extractor.adopt(model)
        self._take(model)
        if self._latest is None:
            return None
        origin, features = self._latest
        features = features.rows([len(features.signals) - 1])
        features = self.extractor.again(features) if isinstance(self.extractor, _Bound) else features
        return alone(self._judge(origin, features))[0]

    def neighbours(self) -> list[int] | None:
        """For a wearable: the reference nodes that the latest window attached to, if that gave an estimate."""
        if self._latest is None or (features := self._latest[1]).signals[-1].status is not Status.OK:
            return None
        return self.model.inspect(features.rows([len(features.signals) - 1]), "neighbours")[0].tolist()

    def meet(self, chunk: Chunk) -> None:
        if chunk.stream.kind in self._needs:
            since = self._met.setdefault(chunk.stream.device, chunk.time)
            if chunk.stream.device not in self._card.devices:
                self._untested[chunk.stream.device] = since

    def waiting(self, time: float) -> Window:
        """Before the first whole second."""
        heard = any(since < time for since in self._met.values())
        return Window(self._reading(_STARTING if heard else _WAITING), [])

    def windows(self, origin: float, seconds: range) -> Work[list[Window]]:
        features = (yield from self._work_at(origin, seconds)) if self._work_at else self.extractor.at(origin, seconds)
        self._latest = origin, features
        return (yield from self._judge(origin, features))

    def _judge(self, origin: float, features: Features) -> Work[list[Window]]:
        seconds: list[float] = features.elapsed_s.tolist()
        good = [index for index, signal in enumerate(features.signals) if signal.status is Status.OK]
        rows: dict[int, list[float]] = {}
        if good:
            (outputs,) = yield self.model.call(features if len(good) == len(seconds) else features.rows(good))
            rows = dict(zip(good, outputs.round(DIGITS).tolist(), strict=True))
        windows: list[Window] = []
        for index, (second, signal) in enumerate(zip(seconds, features.signals, strict=True)):
            if self._doubted < len(self._untested):
                self._doubt([device for device, since in self._untested.items() if since <= origin + second])
            row = rows.get(index)
            if row and math.isfinite(sum(row)):
                windows.append(self._window(signal, row))
            else:
                windows.append(Window(self._reading(_NO_NUMBER if row else signal), []))
        return windows

    def _doubt(self, devices: list[str]) -> None:
        """Untested makes go into the caveat, and lower the weight, for the rest of the run."""
        if devices:
            doubt = "simulated signals" if script.DEVICE in devices else f"not tested on {', '.join(devices)}"
            self._caveat, self._trust = f"{doubt}; {self._card.caveat}", fusion.UNTESTED_DEVICE
            self._doubted = len(devices)

    def _reading(self, signal: Signal) -> Reading:
        measures = dict(signal.measures or self.extractor.no_measures)
        return Reading(
            signal.status, signal.reason, round(signal.quality, 3), self.model.id, self._caveat, None, None, None,
            measures,
        )  # fmt: skip

    def _window(self, signal: Signal, row: list[float]) -> Window:
        """`row` holds the model's classes, and then its axes."""
        reading = self._reading(signal)
        classes = reading.classes = dict(zip(self._classes, row, strict=False))
        if classes.get("exercise") == max(classes.values()):
            reading.reason = _EXERCISING
            return Window(reading, [])
        trust, modality = signal.quality * self._trust, self.model.modality
        votes: list[fusion.Vote] = []
        for axis, value in zip(self._axes, row[len(classes) :], strict=True):
            setattr(reading, axis, value)
            votes.append(fusion.Vote(axis, [value], trust * self._skill(axis, signal.sensors), modality))
        for output, names in self._vectors.items():
            shares = [classes.get(name, 0.0) for name in names]
            votes.append(fusion.Vote(output, shares, trust * self._skill(output, signal.sensors), modality))
        return Window(reading, votes)
