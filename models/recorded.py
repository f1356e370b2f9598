"""The estimates and the models that a session holds."""

from collections.abc import Iterator

import orjson

from ..devices.errors import MonitorError
from ..devices.session.layout import model_file
from ..devices.session.reader import Session
from .estimate import Estimate, Reading
from .model import Model
from .runtime import Device


def given(session: Session, quiet: bool = False) -> Iterator[list[Estimate]]:
    """Those of each tick, as they were given live."""
    try:
        for texts in session.given(quiet):
            yield [*map(_estimate, texts)]
    except (ValueError, LookupError, TypeError) as error:
        raise MonitorError(f"{session.folder} has damaged estimates. Copy the session again.") from error


def model_of(session: Session, model_id: str, device: Device = Device.CPU) -> Model:
    path = model_file(session.folder, model_id)
    if not path.is_file() or (model := Model(path, device)).id != model_id:
        raise MonitorError(f"{path} is missing or not the model that ran. Put it back, or replay with --model.")
    return model


def _estimate(text: bytes) -> Estimate:
    fields = orjson.loads(text)
    return Estimate(**fields | {"modalities": {name: Reading(**one) for name, one in fields["modalities"].items()}})
