"""Keeps what a guided rest gave, for one person and the devices that they wore, and finds it again."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from ..devices import home
from ..devices.events import Stream, UseBaseline
from ..models.modalities import USES, Modality

log = logging.getLogger(__name__)


class _File(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    person: str
    devices: list[str]
    taken: datetime
    baseline: UseBaseline


class Baselines:
    def __init__(
        self, person: str, modalities: Sequence[Modality], device_of: Callable[[Stream], str], reuse: bool
    ) -> None:
        self._person, self._device_of = person, device_of
        self._folder = home.home() / "baselines" / home.alias(person)
        self._devices = {modality: set[str]() for modality in modalities}
        self._wanted = set(modalities if reuse else ())
        self._used: set[Path] = set()

    def meet(self, stream: Stream) -> Iterator[UseBaseline]:
        """The newest baseline of each modality, once all the devices that it was taken with have delivered."""
        device = self._device_of(stream)
        for modality, devices in self._devices.items():
            if stream.kind not in USES[modality] or device in devices:
                continue
            devices.add(device)
            files = self._folder.glob(f"{modality}.*.json") if modality in self._wanted else ()
            fitting = [(kept, path) for path in files if (kept := _read(path)) and devices >= set(kept.devices)]
            kept, path = max(fitting, key=lambda pair: pair[0].taken, default=(None, None))
            if kept and path and path not in self._used:
                self._used.add(path)
                log.info(
                    "Reusing the %s baseline that %s recorded on %s with %s. Today's is better: wer-monitor baseline",
                    *(modality, self._person, f"{kept.taken:%Y-%m-%d at %H:%M}", " and ".join(kept.devices)),
                )
                yield kept.baseline

    def keep(self, baseline: UseBaseline) -> None:
        """In place of the one before it with these devices."""
        modality = Modality(baseline.modality)
        self._wanted.discard(modality)
        devices = sorted(self._devices[modality])
        kept = _File(person=self._person, devices=devices, taken=datetime.now().astimezone(), baseline=baseline)
        path = home.private_folder(self._folder) / f"{modality}.{home.alias(repr(devices))}.json"
        home.write_private(path, kept.model_dump_json().encode())


def _read(path: Path) -> _File | None:
    try:
        return _File.model_validate_json(path.read_bytes())
    except OSError, ValueError:
        log.warning("The baseline %s is damaged or of a newer format, and is not used.", path)
        return None
