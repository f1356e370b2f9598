"""Trains GraphEmotionNet with nodes dropped at random, so that one network serves any montage."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...devices.events import Floats
from ...models.eeg import nodes
from ...models.eeg.network import GraphEmotionNet
from .. import calibration
from ..optimising import seed_torch
from ..tasks import Task
from .scaler import FEATURES, Scaler
from .settings import Settings
from .variations import MONTAGES
from .windows import Windows

_INNER_FOLDS = 3
_PREDICTED_AT_ONCE = 512


@dataclass(frozen=True)
class Fitted:
    """All that goes into a model file."""

    task: Task
    scaler: Scaler
    network: GraphEmotionNet
    memory: float
    temperature: float = 1.0

    def logits(self, values: np.typing.NDArray[np.floating], rng: np.random.Generator | None = None) -> Floats:
        """From (windows, nodes.NAMES). With `rng`, nodes are dropped as in training."""
        parts: list[Tensor] = []
        with torch.no_grad():
            for at in range(0, len(values), _PREDICTED_AT_ONCE):
                x, mask = self.scaler(torch.as_tensor(values[at : at + _PREDICTED_AT_ONCE]).double(), self.memory)
                parts.append(self.network(x, dropped(mask, self.scaler, rng) if rng else mask)[0])
        return torch.cat(parts).numpy()

    def predict(self, values: Floats) -> Floats:
        return np.exp(calibration.log_softmax(self.logits(values) / self.temperature))


def fit(windows: Windows, task: Task, settings: Settings, seed: int = 0, device: str = "cpu") -> Fitted:
    """A network, with its temperature from a few more that are each scored on people they did not see."""
    fitted = train(windows, task, settings, seed, device)
    if not settings.calibrated:
        return fitted
    people, rng = np.unique(windows.people), np.random.default_rng(seed)
    logits = np.zeros(windows.targets.shape)
    for fold in range(min(_INNER_FOLDS, len(people))):
        held_out = np.isin(windows.people, people[fold::_INNER_FOLDS])
        inner = train(windows.rows(~held_out), task, settings, seed, device)
        logits[held_out] = inner.logits(windows.values[held_out], rng)
    return replace(fitted, temperature=calibration.temperature(logits, *windows.weighted(task, settings)))


def train(windows: Windows, task: Task, settings: Settings, seed: int = 0, device: str = "cpu") -> Fitted:
    seed_torch(seed)
    rng, scaler = np.random.default_rng(seed), Scaler.fit(windows.values)
    further = len(scaler.nodes) - scaler.sites
    network = GraphEmotionNet(scaler.sites, further, FEATURES, len(task.classes), settings.dropout).to(device)
    targets, weights = windows.weighted(task, settings)
    steps = math.ceil((settings.epochs or 0) * len(weights) / settings.batch) or settings.steps * len(task.classes)
    noise = torch.tensor([settings.absolute_noise, 1.0], device=device).repeat_interleave(nodes.QUANTITIES)
    values, batches = (
        torch.as_tensor(windows.values, device=device),
        rng.choice(len(weights), (steps, settings.batch), p=weights),
    )

    def memory() -> Tensor:
        return (0.5 + network.memory).clamp(0, 1) * settings.earlier_window

    def loss(step: int) -> Tensor:
        x, mask = scaler(values[torch.as_tensor(batches[step])], memory())
        x[..., :-1] += settings.feature_noise * noise * torch.randn_like(x[:, :1, :, :-1])
        x[:, :, : scaler.sites, :-1] += settings.person_noise * noise * torch.randn_like(x[:, :1, :1, :-1])
        logits, _, graph_loss = network(x, dropped(mask, scaler, rng) if settings.drop_nodes else mask)
        return (
            functional.cross_entropy(logits, logits.new_tensor(targets[batches[step]]))
            + settings.graph_weight * graph_loss
        )

    for _ in settings.descend(network, loss, steps):
        pass
    return Fitted(task, scaler, network.cpu().double().eval(), memory().item())


def dropped(mask: Tensor, scaler: Scaler, rng: np.random.Generator) -> Tensor:
    """`mask` (windows, nodes) as a cap, a headset or any few electrodes would leave it, with or without the body."""
    count, sites = len(mask), scaler.sites
    montages = np.array([np.isin(nodes.SITES, montage) for montage in MONTAGES.values()])[:, scaler.nodes[:sites]]
    choice = rng.choice(len(montages) + 1, count, p=(0.35, 0.15, 0.2, 0.3))[:, None]
    shares = np.where(choice == len(montages), rng.uniform(0.1, 1, (count, 1)), 0.97)
    scalp = np.vstack((montages, np.ones(sites, bool)))[choice[:, 0]] & (rng.random((count, sites)) < shares)
    kept = mask * mask.new_tensor(np.hstack((scalp, rng.random((count, mask.shape[1] - sites)) < 0.5)))
    return torch.where(kept[:, :sites].any(1, keepdim=True), kept, mask)
