"""Trains GraphEmotionNet with nodes dropped at random, so that one network serves any montage."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...devices.events import Floats
from ...models.eeg import nodes
from ...models.eeg.network import GraphEmotionNet
from .. import calibration
from ..tasks import Task
from .scaler import FEATURES, Scaler
from .variations import MONTAGES
from .windows import Windows

_INNER_FOLDS = 3
_PREDICTED_AT_ONCE = 512


@dataclass(frozen=True)
class Settings:
    steps: int = 100
    """For each class."""
    seed: int = 0
    device: str = "cpu"
    batch: int = 128
    learning_rate: float = 0.005
    weight_decay: float = 2.0
    dropout: float = 0.4
    feature_noise: float = 0.5
    person_noise: float = 0.5
    """Noise that all of a window's epochs and sites share, as they do the difference between two people."""
    absolute_noise: float = 3.0
    """The features that are not relative to the person get this many times as much of both."""
    graph_weight: float = 0.05
    class_weights: Mapping[str, float] | None = None
    """How much each class counts, in all. By default they count alike, however rare one is."""


@dataclass(frozen=True)
class Fitted:
    """All that goes into a model file."""

    task: Task
    scaler: Scaler
    network: GraphEmotionNet
    temperature: float = 1.0

    def logits(self, values: np.typing.NDArray[np.floating], rng: np.random.Generator | None = None) -> Floats:
        """From (windows, nodes.NAMES). With `rng`, nodes are dropped as in training."""
        parts: list[Tensor] = []
        with torch.no_grad():
            for at in range(0, len(values), _PREDICTED_AT_ONCE):
                x, mask = self.scaler(torch.as_tensor(values[at : at + _PREDICTED_AT_ONCE]).double())
                parts.append(self.network(x, dropped(mask, self.scaler, rng) if rng else mask)[0])
        return torch.cat(parts).numpy()

    def predict(self, values: Floats) -> Floats:
        return np.exp(calibration.log_softmax(self.logits(values) / self.temperature))


def fit(windows: Windows, task: Task, settings: Settings) -> Fitted:
    """A network, with its temperature from a few more that are each scored on people they did not see."""
    people, rng = np.unique(windows.people), np.random.default_rng(settings.seed)
    logits = np.zeros(windows.targets.shape)
    for fold in range(_INNER_FOLDS):
        held_out = np.isin(windows.people, people[fold::_INNER_FOLDS])
        logits[held_out] = train(windows.rows(~held_out), task, settings).logits(windows.values[held_out], rng)
    found = calibration.temperature(logits, *windows.weighted(_priors(task, settings)))
    return replace(train(windows, task, settings), temperature=found)


def train(windows: Windows, task: Task, settings: Settings) -> Fitted:
    torch.manual_seed(settings.seed)  # pyright: ignore[reportUnknownMemberType]
    # The matrices are small, and one thread makes the result the same on any number of cores.
    torch.set_num_threads(1)
    rng, scaler = np.random.default_rng(settings.seed), Scaler.fit(windows.values)
    further = len(scaler.nodes) - scaler.sites
    network = GraphEmotionNet(scaler.sites, further, FEATURES, len(task.classes), settings.dropout).to(settings.device)
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay)
    steps = settings.steps * len(task.classes)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    targets, weights = windows.weighted(_priors(task, settings))
    noise = torch.tensor([settings.absolute_noise, 1.0], device=settings.device).repeat_interleave(nodes.QUANTITIES)
    for rows in rng.choice(len(weights), (steps, settings.batch), p=weights):
        x, mask = scaler(torch.as_tensor(windows.values[rows], device=settings.device))
        x[..., :-1] += settings.feature_noise * noise * torch.randn_like(x[:, :1, :, :-1])
        x[:, :, : scaler.sites, :-1] += settings.person_noise * noise * torch.randn_like(x[:, :1, :1, :-1])
        logits, _, graph_loss = network(x, dropped(mask, scaler, rng))
        loss = functional.cross_entropy(logits, logits.new_tensor(targets[rows]))
        optimiser.zero_grad()
        torch.autograd.backward(loss + settings.graph_weight * graph_loss)
        optimiser.step()  # pyright: ignore[reportUnknownMemberType]
        schedule.step()
    return Fitted(task, scaler, network.cpu().double().eval())


def dropped(mask: Tensor, scaler: Scaler, rng: np.random.Generator) -> Tensor:
    """`mask` (windows, nodes) as a cap, a headset or any few electrodes would leave it, with or without the body."""
    count, sites = len(mask), scaler.sites
    montages = np.array([np.isin(nodes.SITES, montage) for montage in MONTAGES.values()])[:, scaler.nodes[:sites]]
    choice = rng.choice(len(montages) + 1, count, p=(0.35, 0.15, 0.2, 0.3))[:, None]
    shares = np.where(choice == len(montages), rng.uniform(0.1, 1, (count, 1)), 0.97)
    scalp = np.vstack((montages, np.ones(sites, bool)))[choice[:, 0]] & (rng.random((count, sites)) < shares)
    kept = mask * mask.new_tensor(np.hstack((scalp, rng.random((count, mask.shape[1] - sites)) < 0.5)))
    return torch.where(kept[:, :sites].any(1, keepdim=True), kept, mask)


def _priors(task: Task, settings: Settings) -> Floats:
    return np.array([(settings.class_weights or {}).get(name, 1.0) for name in task.classes])
