"""Logistic regression on the network's own inputs, averaged over the epochs, with the same nodes dropped."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from ...devices.events import Floats
from ..logistic import Logistic
from ..tasks import Task
from .fitting import dropped
from .scaler import Scaler
from .settings import Settings
from .windows import Windows

_PENALTY = 0.1


@dataclass(frozen=True)
class Plain:
    scaler: Scaler
    memory: float
    logistic: Logistic

    @classmethod
    def fit(cls, windows: Windows, task: Task, settings: Settings) -> Plain:
        scaler, weights = Scaler.fit(windows.values), windows.weighted(task, settings)[1]
        memory = 0.5 * settings.earlier_window
        inputs = _inputs(scaler, memory, windows.values, np.random.default_rng(0) if settings.drop_nodes else None)
        return cls(scaler, memory, Logistic.fit(task, inputs, windows.targets.argmax(1), weights, _PENALTY))

    def predict(self, values: Floats) -> Floats:
        return self.logistic.predict(_inputs(self.scaler, self.memory, values, None))


def _inputs(
    scaler: Scaler, memory: float, values: NDArray[np.floating], rng: np.random.Generator | None
) -> NDArray[np.floating]:
    x, mask = scaler(torch.as_tensor(values), memory)
    mask = dropped(mask, scaler, rng) if rng else mask
    present = x.mean(1) * mask[:, :, None]
    scalp = present[:, : scaler.sites].sum(1) / mask[:, : scaler.sites].sum(1, keepdim=True).clamp(1)
    return torch.cat((present.flatten(1), scalp), 1).numpy()
