"""Trains the subgraph GCN with the paper's three losses, the way it is later served."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...devices.events import Floats, Ints
from ...models import gcn
from ..optimising import seed_torch
from ..tasks import Task
from .augmentations import AUGMENTATIONS
from .linear import Scaler, balance, fit_direct, select_features
from .sampling import Sampler
from .settings import Settings
from .windows import Windows

_VALIDATE_EVERY, _PREDICTED_AT_ONCE, _CALIBRATED_ON = 10, 2048, 10_000
_DIRECT_SHARES = (0.25, 0.5, 0.75)
"""The network always keeps a part, through which a person's own reference nodes act."""


@dataclass(frozen=True)
class Fitted:
    """All that goes into a model file."""

    task: Task
    scaler: Scaler
    selected: Ints
    network: gcn.SubgraphGCN
    reference: Tensor
    """The nodes of the reference subgraph: (nodes, selected + classes)."""
    adjacency: Tensor
    temperatures: Floats
    """One for the classes, then one for each axis."""
    direct: Floats
    """From all scaled features and a constant to logits: (features + 1, classes + axes)."""
    direct_share: float = 0.0

    def parts(self, values: Floats) -> Tensor:
        """The logits of torch-geometric, over the subgraph with `values` appended, and those of the direct links."""
        scaled = self.scaler(values)
        graph = gcn.attach(gcn.subgraph(self.reference, self.adjacency), torch.as_tensor(scaled[:, self.selected]))
        with torch.no_grad():
            own = self.network.head(self.network(graph)[len(self.reference) :])
        return torch.stack((own, torch.as_tensor(scaled @ self.direct[:-1] + self.direct[-1])))

    def logits(self, values: Floats) -> Tensor:
        """(windows, classes + axes)"""
        own, direct = self.parts(values)
        return own.lerp(direct, self.direct_share) / torch.as_tensor(self.output_temperatures)

    def predict(self, values: Floats) -> Floats:
        """The classes' probabilities, then the axes."""
        logits, count = self.logits(values), len(self.task.classes)
        return torch.cat((logits[:, :count].softmax(1), torch.tanh(logits[:, count:] / 2)), 1).numpy()

    @property
    def output_temperatures(self) -> Floats:
        return np.repeat(self.temperatures, [len(self.task.classes)] + [1] * len(self.task.axes))


def fit(windows: Windows, settings: Settings, seed: int = 0, device: str = "cpu") -> Fitted:
    """A network and its reference subgraph. Two more, each scored on the other's people, choose how it is read out."""
    labelled, task = windows.labels >= 0, windows.task
    halves = np.isin(windows.people, np.unique(windows.people[labelled])[::2])
    parts = torch.zeros((2, len(halves), len(task.classes) + len(task.axes)), dtype=torch.float64)
    # As many passes over half the people as the whole makes over all.
    shorter = settings.model_copy(update={"steps": (settings.steps + 1) // 2})
    for half in (halves, ~halves):
        fitted, scored = Training(windows.of(half), shorter, seed, device).run(), np.flatnonzero(~half & labelled)
        for rows in np.array_split(scored, 1 + len(scored) // _PREDICTED_AT_ONCE):
            parts[:, torch.as_tensor(rows)] = fitted.parts(windows.values[rows])
    own, direct = parts[:, torch.as_tensor(labelled)]
    choices = {
        share: _temperatures(own.lerp(direct, share), windows.of(labelled))
        for share in (_DIRECT_SHARES if settings.direct_links else (0.0,))
    }
    share = min(choices, key=lambda share: choices[share][0])
    return replace(Training(windows, settings, seed, device).run(), direct_share=share, temperatures=choices[share][1])


def _losses(logits: Tensor, labels: Tensor, task: Task, smoothing: float) -> Tensor:
    """Cross-entropy of each window for the classes and for each axis, whose ends get equal priors."""
    count, priors = len(task.classes), task.priors
    # Smoothing towards a uniform distribution would inflate the rare classes.
    soft = functional.one_hot(labels, count) * (1 - smoothing) + smoothing * logits.new_tensor(priors)
    columns = [functional.cross_entropy(logits[:, :count], soft, reduction="none")]
    for column, high in enumerate(task.axes.values(), count):
        weights = [0.5 / priors[high == end].sum() if end in (0, 1) else 0.0 for end in high.tolist()]
        target = logits.new_tensor(np.nan_to_num(high))[labels] * (1 - smoothing) + smoothing / 2
        loss = functional.binary_cross_entropy_with_logits(logits[:, column], target, reduction="none")
        columns.append(loss * logits.new_tensor(weights)[labels])
    return torch.stack(columns, 1)


def _temperatures(logits: Tensor, windows: Windows) -> tuple[float, Floats]:
    """The least loss of held-out `logits`, and the temperatures that give it."""
    candidates, weights = np.geomspace(0.7, 20, 50), balance(windows)
    rows = np.random.default_rng(0).choice(len(weights), _CALIBRATED_ON, p=weights)
    logits, labels = logits[torch.as_tensor(rows)], torch.as_tensor(windows.labels[rows])
    losses = torch.stack([_losses(logits / value, labels, windows.task, 0.0).mean(0) for value in candidates])
    return float(losses.amin(0).sum()), candidates[losses.argmin(0).numpy()]


class Training:
    def __init__(self, windows: Windows, settings: Settings, seed: int, device: str) -> None:
        seed_torch(seed)
        self._settings, self._task = settings, windows.task
        weights, classes = balance(windows), len(windows.task.classes)
        self._scaler = Scaler.fit(windows.values, weights)
        scaled = self._scaler(windows.values)
        self._selected = select_features(scaled, windows, weights, settings.selection_strength, seed)
        self._sampler = Sampler(windows, weights, np.random.default_rng(seed))
        self._features = torch.tensor(scaled[:, self._selected], dtype=torch.float32, device=device)
        self._labels = torch.tensor(windows.labels, device=device)
        self._votes = torch.zeros((len(self._sampler.pool), classes), device=device)
        inputs, outputs = len(self._selected) + classes, classes + len(windows.task.axes)
        self._direct, self._share = np.zeros((scaled.shape[1] + 1, outputs)), 0.5 * settings.direct_links
        if settings.direct_links:
            self._direct = fit_direct(scaled, windows, weights)
        self._network = gcn.SubgraphGCN(inputs, outputs, settings.dropout, settings.edges).to(device)

    def run(self, validation: Windows | None = None) -> Fitted:
        """With labelled `validation` windows, the network is the one whose loss on them was least."""
        best: tuple[float, Fitted] | None = None
        for left in self._settings.descend(self._network, self._loss, self._settings.steps):
            if validation and left % _VALIDATE_EVERY == 0:
                fitted = self._frozen()
                losses = _losses(fitted.logits(validation.values), torch.as_tensor(validation.labels), self._task, 0.0)
                loss = float(balance(validation) @ losses[:, 0].numpy())
                best = best if best and best[0] <= loss else (loss, fitted)
        return best[1] if best else self._frozen()

    def _frozen(self) -> Fitted:
        settings, sampler = self._settings, self._sampler
        labelled = np.unique(sampler.labelled(sampler.people, settings.labelled_nodes))
        unlabelled = np.arange(len(sampler.pool))[: settings.unlabelled_nodes]
        # Views of one recording share windows. Between two equal nodes, torch and ONNX would choose differently.
        features = self._features[torch.as_tensor(np.concatenate((labelled, sampler.pool[unlabelled])))].cpu().numpy()
        first = np.isin(np.arange(len(features)), np.unique(features, axis=0, return_index=True)[1])
        labelled, unlabelled = labelled[first[: len(labelled)]], unlabelled[first[len(labelled) :]]
        nodes, adjacency = self._subgraph(labelled, unlabelled, len(unlabelled))
        # In another order than that of the recordings, so that the file tells nothing of who or when.
        order = torch.randperm(len(nodes))
        reference, adjacency = nodes.cpu().double()[order], adjacency.cpu().double()[order][:, order]
        network, temperatures = copy.deepcopy(self._network).cpu().double().eval(), np.ones(1 + len(self._task.axes))
        return Fitted(
            self._task,
            self._scaler,
            self._selected,
            network,
            reference,
            adjacency,
            temperatures,
            self._direct,
            self._share,
        )

    def _subgraph(self, labelled: Ints, unlabelled: Ints, pseudo_labelled: int) -> tuple[Tensor, Tensor]:
        """Nodes and adjacency. The first `pseudo_labelled` unlabelled nodes carry their most frequent prediction."""
        count = len(self._task.classes)
        rows = np.concatenate((labelled, self._sampler.pool[unlabelled]))
        votes = self._votes[unlabelled]
        guessed = functional.one_hot(votes.argmax(1), count) * votes.any(1, keepdim=True)
        guessed[pseudo_labelled:] = 0
        known = torch.cat((functional.one_hot(self._labels[labelled], count), guessed))
        features = self._features[rows]
        return torch.cat((features, known), 1), gcn.signed_adjacency(features, self._labels[rows])

    def _loss(self, step: int) -> Tensor:
        """Equation 1 of the paper, with the supervised loss on other people's windows, attached without labels."""
        settings, sampler, network = self._settings, self._sampler, self._network
        labelled_people, unlabelled_people, others = sampler.split(settings.labelled_people, settings.unlabelled_people)
        labelled = np.unique(sampler.labelled(labelled_people, settings.labelled_nodes))
        unlabelled = sampler.unlabelled(unlabelled_people, settings.unlabelled_nodes)
        # A node that is shown its pseudo-label would only repeat it, so the other half are the ones that vote.
        shown = len(unlabelled) // 2
        graph = gcn.subgraph(*self._subgraph(labelled, unlabelled, shown))
        size = len(graph.nodes)

        rows = sampler.labelled(others, settings.attached)
        features = self._features[rows]
        embedded = network(gcn.attach(graph, features + settings.feature_noise * torch.randn_like(features)))
        logits = network.head(embedded)
        loss = _losses(logits[size:], self._labels[rows], self._task, settings.label_smoothing).mean(0).sum()

        if len(unlabelled) and settings.entropy_weight:
            log_p = logits[len(labelled) + shown : size, : len(self._task.classes)].log_softmax(1)
            loss = loss - settings.entropy_weight * (log_p.exp() * log_p).sum(1).mean()
            self._votes[unlabelled[shown:], log_p.argmax(1)] += 1

        if settings.augmentations:
            name, probability = list(settings.augmentations.items())[step % len(settings.augmentations)]
            perturbed, scored = AUGMENTATIONS[name](graph, probability)
            # Standardised, or the projector would meet this loss by shrinking to nothing.
            original, changed = (
                functional.batch_norm(network.projector(hidden), None, None, training=True)
                for hidden in (embedded[:size], network(perturbed))
            )
            errors = (changed - original)[scored].square().mean(1)
            loss = loss + settings.self_weight * errors.sum() / scored.sum().clamp(1)
        return loss
