"""Trains the subgraph GCN with the paper's three losses, the way it is later served."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...devices.events import Floats, Ints
from ...models import gcn
from .augmentations import AUGMENTATIONS
from .labels import AXES, CLASSES
from .linear import PRIORS, Scaler, balance, select_features
from .sampling import Sampler
from .windows import Windows


@dataclass(frozen=True)
class Settings:
    steps: int = 300
    seed: int = 0
    device: str = "cpu"
    labelled_people: int = 11
    unlabelled_people: int = 6
    labelled_nodes: int = 256
    unlabelled_nodes: int = 64
    attached: int = 512
    learning_rate: float = 0.0055
    weight_decay: float = 1.0
    dropout: float = 0.3
    feature_noise: float = 0.3
    label_smoothing: float = 0.1
    entropy_weight: float = 0.3
    self_weight: float = 0.2
    selection_strength: float = 0.005
    augmentations: dict[str, float] = field(
        default_factory=lambda: {"node_masking": 0.1, "attribute_masking": 0.25, "noise": 0.15, "edge_removal": 0.15}
    )
    """Each one's probability. They take turns, one in each step."""


@dataclass(frozen=True)
class Fitted:
    """All that goes into a model file."""

    classes: Ints
    """The indices into CLASSES of those that the data had."""
    scaler: Scaler
    selected: Ints
    network: gcn.SubgraphGCN
    reference: Tensor
    """The nodes of the reference subgraph: (nodes, selected + classes)."""
    adjacency: Tensor
    temperatures: Floats
    """One for the classes, then one for each axis."""

    def logits(self, values: Floats) -> Tensor:
        """By torch-geometric, over the reference subgraph with `values` appended: (windows, classes + axes)."""
        features = torch.as_tensor(self.scaler(values)[:, self.selected])
        with torch.no_grad():
            embedded = self.network(gcn.attach(gcn.subgraph(self.reference, self.adjacency), features))
            return self.network.head(embedded[len(self.reference) :]) / torch.as_tensor(self.output_temperatures)

    @property
    def output_temperatures(self) -> Floats:
        return np.repeat(self.temperatures, [len(self.classes)] + [1] * len(AXES))


def fit(windows: Windows, settings: Settings) -> Fitted:
    """A network and its reference subgraph, with temperatures from two more, each scored on the other's people."""
    classes = np.unique(windows.labels[windows.labels >= 0])
    halves = np.isin(windows.people, np.unique(windows.people[windows.labels >= 0])[::2])
    logits = torch.zeros((len(halves), len(classes) + len(AXES)), dtype=torch.float64)
    for half in (halves, ~halves):
        scored = ~half & (windows.labels >= 0)
        logits[torch.as_tensor(scored)] = (
            _Training(windows.of(half), classes, settings).run().logits(windows.values[scored])
        )
    temperatures = _temperatures(logits, windows, classes)
    return replace(_Training(windows, classes, settings).run(), temperatures=temperatures)


def _losses(logits: Tensor, labels: Tensor, classes: Ints, smoothing: float) -> Tensor:
    """Cross-entropy of each window for the classes and for each axis, whose ends get equal priors: (windows, 3)."""
    count = len(classes)
    position = labels.new_tensor([np.searchsorted(classes, index) for index in range(len(CLASSES))])
    # Smoothing towards a uniform distribution would inflate the rare classes.
    priors = logits.new_tensor(PRIORS[classes] / PRIORS[classes].sum())
    soft = functional.one_hot(position[labels], count) * (1 - smoothing) + smoothing * priors
    columns = [functional.cross_entropy(logits[:, :count], soft, reduction="none")]
    for column, ends in enumerate(AXES.values(), count):
        end_of = np.array([ends.get(name, -1) if index in classes else -1 for index, name in enumerate(CLASSES)])
        weight_of = [0.5 / PRIORS[end_of == end].sum() if end >= 0 else 0.0 for end in end_of]
        target = logits.new_tensor(end_of.clip(0))[labels] * (1 - smoothing) + smoothing / 2
        loss = functional.binary_cross_entropy_with_logits(logits[:, column], target, reduction="none")
        columns.append(loss * logits.new_tensor(weight_of)[labels])
    return torch.stack(columns, 1)


def _temperatures(logits: Tensor, windows: Windows, classes: Ints) -> Floats:
    """Those that make held-out `logits` most likely."""
    labelled = windows.labels >= 0
    logits = logits[torch.as_tensor(labelled)]
    weights, labels = torch.as_tensor(balance(windows)[labelled]), torch.as_tensor(windows.labels[labelled])
    candidates = np.geomspace(0.7, 20, 60)
    losses = torch.stack([weights @ _losses(logits / value, labels, classes, 0.0) for value in candidates])
    return candidates[losses.argmin(0).numpy()]


class _Training:
    def __init__(self, windows: Windows, classes: Ints, settings: Settings) -> None:
        torch.manual_seed(settings.seed)  # pyright: ignore[reportUnknownMemberType]
        # The matrices are small, and one thread makes the result the same on any number of cores.
        torch.set_num_threads(1)
        self._settings, self._classes = settings, classes
        weights = balance(windows)
        self._scaler = Scaler.fit(windows.values, weights)
        scaled = self._scaler(windows.values)
        self._selected = select_features(scaled, windows, weights, settings.selection_strength, settings.seed)
        self._sampler = Sampler(windows, weights, np.random.default_rng(settings.seed))
        self._features = torch.tensor(scaled[:, self._selected], dtype=torch.float32, device=settings.device)
        self._labels = torch.tensor(windows.labels, device=settings.device)
        self._positions = torch.tensor(np.searchsorted(classes, windows.labels), device=settings.device)
        self._votes = torch.zeros((len(self._sampler.pool), len(classes)), device=settings.device)
        inputs, outputs = len(self._selected) + len(classes), len(classes) + len(AXES)
        self._network = gcn.SubgraphGCN(inputs, outputs, settings.dropout).to(settings.device)

    def run(self) -> Fitted:
        settings, sampler = self._settings, self._sampler
        optimiser: torch.optim.Optimizer = torch.optim.AdamW(
            self._network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.steps)
        for step in range(settings.steps):
            optimiser.zero_grad()
            torch.autograd.backward(self._loss(step))
            optimiser.step()  # pyright: ignore[reportUnknownMemberType]
            schedule.step()
        labelled = np.unique(sampler.labelled(sampler.people, settings.labelled_nodes))
        unlabelled = np.arange(len(sampler.pool))[: settings.unlabelled_nodes]
        # Views of one recording share windows. Between two equal nodes, torch and ONNX would choose differently.
        features = self._features[np.concatenate((labelled, sampler.pool[unlabelled]))].cpu().numpy()
        first = np.isin(np.arange(len(features)), np.unique(features, axis=0, return_index=True)[1])
        labelled, unlabelled = labelled[first[: len(labelled)]], unlabelled[first[len(labelled) :]]
        nodes, adjacency = self._subgraph(labelled, unlabelled, len(unlabelled))
        # In another order than that of the recordings, so that the file tells nothing of who or when.
        order = torch.randperm(len(nodes))
        reference, adjacency = nodes.cpu().double()[order], adjacency.cpu().double()[order][:, order]
        network = self._network.cpu().double().eval()
        return Fitted(
            self._classes, self._scaler, self._selected, network, reference, adjacency, np.ones(1 + len(AXES))
        )

    def _subgraph(self, labelled: Ints, unlabelled: Ints, pseudo_labelled: int) -> tuple[Tensor, Tensor]:
        """Nodes and adjacency. The first `pseudo_labelled` unlabelled nodes carry their most frequent prediction."""
        count = len(self._classes)
        rows = np.concatenate((labelled, self._sampler.pool[unlabelled]))
        votes = self._votes[unlabelled]
        guessed = functional.one_hot(votes.argmax(1), count) * votes.any(1, keepdim=True)
        guessed[pseudo_labelled:] = 0
        known = torch.cat((functional.one_hot(self._positions[labelled], count), guessed))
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
        loss = _losses(logits[size:], self._labels[rows], self._classes, settings.label_smoothing).mean(0).sum()

        if len(unlabelled):
            log_p = logits[len(labelled) + shown : size, : len(self._classes)].log_softmax(1)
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
            loss = loss + settings.self_weight * (changed - original)[scored].square().mean(
                1
            ).sum() / scored.sum().clamp(1)
        return loss
