"""Fits the ELM, and then, from its scores on speakers and corpora that it did not see, its baseline and calibration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...devices.events import Bools, Floats, Ints
from ...models.card import Voices
from ...models.estimate import EMOTIONS
from ...models.features import Status
from ...models.voice.speaker import Speaker
from ..calibration import log_softmax
from ..tasks import Task
from .clips import Clip
from .elm import Layer, Singles, Sums
from .novelty import Novelty, Temperature

FURTHER = ("calm", "boredom")
"""They are learned, so that the baseline can explain such speech, but not emitted.

Added to neutral, they would take most of the sadness of a new corpus with them.
"""
_INNER_FOLDS = 3
_CALIBRATION_CLIPS = 20
_STRANGE_WEIGHT = 0.25


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    width: int = 1024
    gain: float = 0.7
    height: float = 2.0
    penalty: float = 0.6
    """For each column of the layer."""
    varied_weight: float = 0.45
    """Against all the clean windows of a clip."""
    corpus_power: float = 0.55
    """A corpus counts by this power of its size."""


@dataclass(frozen=True)
class Fitted:
    """All that goes into a model file."""

    layer: Layer
    weights: Floats
    """From the layer to scores whose noise has a variance of 1: (columns, acted - 1)."""
    voices: Voices
    novelty: Novelty
    temperature: Temperature = field(default_factory=Temperature)
    axis_gains: Floats | None = None

    @property
    def acted(self) -> tuple[str, ...]:
        return tuple(self.voices.means)

    @property
    def emotions(self) -> tuple[str, ...]:
        return tuple(name for name in self.acted if name in EMOTIONS)

    @property
    def means(self) -> Floats:
        return np.array(list(self.voices.means.values())).T

    def logits(self, scores: Floats, offset: Floats, variance: Floats) -> Floats:
        """The likelihood of each class, which flattens while the speaker's offset is in doubt."""
        trust = 1 / (1 + variance)
        return (scores - offset) * trust @ self.means - trust @ self.means**2 / 2


@dataclass(frozen=True)
class _Windows:
    values: Singles
    clips: Ints
    labels: Ints
    people: Ints
    datasets: Ints
    weights: Floats
    qualities: Floats
    """0 for a varied window, which has a microphone and room of its own."""


def fit(clips: Sequence[Clip], settings: Settings) -> Fitted:
    acted = tuple(name for name in (*EMOTIONS, *FURTHER) if any(clip.label == name for clip in clips))
    windows = _gather(clips, acted, settings)
    layer = Layer.fit(windows.values[::3], settings.width, settings.gain, settings.height, settings.seed)
    folds = windows.people % _INNER_FOLDS
    sums = {
        (fold, dataset): Sums.of(layer, windows.values[rows], windows.labels[rows], windows.weights[rows], len(acted))
        for fold, dataset in set(zip(folds.tolist(), windows.datasets.tolist(), strict=True))
        if len(rows := np.flatnonzero((folds == fold) & (windows.datasets == dataset)))
    }
    penalty = settings.penalty * (windows.values.shape[1] + settings.width)

    def held_out(groups: Ints, place: int) -> Floats:
        scores = np.zeros((len(groups), len(acted)))
        for group in np.unique(groups):
            solved = Sums.total([sums[key] for key in sorted(sums) if key[place] != group]).solve(penalty)
            scores[groups == group] = layer.through(solved, windows.values[groups == group])
        return scores

    scores, clean = held_out(folds, 0), windows.qualities > 0
    basis, voices = _voices(scores, windows, acted)
    weights = Sums.total([sums[key] for key in sorted(sums)]).solve(penalty) @ basis
    fitted = Fitted(layer, weights, voices, Novelty.fit(layer, windows.values))
    heard = [(*_conversations(fitted, scores @ basis, windows, clean, 1.0), fitted.novelty(windows.values)[clean])]
    # Users bring a microphone and a way of speaking that no corpus has. Each corpus, left out, stands in for that.
    if windows.datasets.any():
        usable, novelty = clean.copy(), np.zeros(len(clean))
        for own in (windows.datasets == at for at in np.unique(windows.datasets)):
            others = windows.values[~own]
            novelty[own] = Novelty.fit(Layer.fit(others[::3], 1, 1.0, 1.0, 0), others)(windows.values[own])
            usable[own] &= np.isin(windows.labels[own], windows.labels[~own])
        strange = held_out(windows.datasets, 1) @ basis
        heard.append((*_conversations(fitted, strange, windows, usable, _STRANGE_WEIGHT), novelty[usable]))
    return _calibrated(fitted, *(np.concatenate(column) for column in zip(*heard, strict=True)))


def _calibrated(fitted: Fitted, logits: Floats, labels: Ints, weights: Floats, novelty: Floats) -> Fitted:
    temperature, count = Temperature.fit(logits, labels, weights, novelty), len(fitted.emotions)
    probabilities, emitted = np.exp(log_softmax(logits[:, :count] / temperature(novelty)[:, None])), labels < count
    gains = Task(fitted.emotions).axis_gains(probabilities[emitted], labels[emitted], weights[emitted])
    return replace(fitted, temperature=temperature, axis_gains=gains)


def _gather(clips: Sequence[Clip], acted: tuple[str, ...], settings: Settings) -> _Windows:
    """The weights sum to the number of clips. Within a corpus, each emotion counts alike."""
    people, datasets = (sorted({getattr(clip, name) for clip in clips}) for name in ("person", "dataset"))
    sizes, cells = Counter(clip.dataset for clip in clips), Counter((clip.dataset, clip.label) for clip in clips)
    kinds = Counter(dataset for dataset, _ in cells)
    rows: list[tuple[float, ...]] = []
    for index, clip in enumerate(clips):
        share = sizes[clip.dataset] ** settings.corpus_power / (kinds[clip.dataset] * cells[clip.dataset, clip.label])
        place = index, acted.index(clip.label), people.index(clip.person), datasets.index(clip.dataset)
        qualities = [signal.quality for signal in clip.clean.signals if signal.status is Status.OK]
        rows += [(*place, share * quality / sum(qualities), quality) for quality in qualities]
        rows += [(*place, share * settings.varied_weight, 0.0)] * len(clip.varied)
    table = np.array(rows).T
    values = np.concatenate([part for clip in clips for part in (clip.clean.values, clip.varied)])
    index, labels, person, dataset = table[:4].astype(np.int64)
    return _Windows(values, index, labels, person, dataset, table[4] * len(clips) / table[4].sum(), table[5])


def _voices(scores: Floats, windows: _Windows, acted: tuple[str, ...]) -> tuple[Floats, Voices]:
    """A basis in which the noise has a variance of 1 and the speakers' offsets are independent, and what lies where."""

    def means_by(groups: Ints, values: Floats) -> Floats:
        members: Floats = np.eye(int(groups.max()) + 1)[:, groups] * windows.weights
        return members @ values / members.sum(1, keepdims=True).clip(1e-9)

    means = means_by(windows.labels, scores)
    residuals = scores - means[windows.labels]
    offsets = means_by(windows.people, residuals)
    # The scores sum to 1, so one direction is empty.
    variances, directions = np.linalg.eigh(np.cov((residuals - offsets[windows.people]).T, aweights=windows.weights))
    whitening = directions[:, 1:] / np.sqrt(variances[1:].clip(1e-3 * variances[-1]))
    spreads, rotation = np.linalg.eigh((offsets @ whitening).T @ (offsets @ whitening) / len(offsets))
    basis = whitening @ rotation
    named = dict(zip(acted, (means @ basis).tolist(), strict=True))
    return basis, Voices(means=named, spreads=spreads.clip(0.05).tolist())


def _conversations(
    fitted: Fitted, scores: Floats, windows: _Windows, usable: Bools, weight: float
) -> tuple[Floats, Ints, Floats]:
    """Logits, labels and weights, as if each speaker had said their clips in random order, in short sessions."""
    order = np.random.default_rng(0).permutation(windows.clips.max() + 1)
    offsets, variances = np.zeros(scores.shape), np.zeros(scores.shape)
    for person in np.unique(windows.people[usable]):
        rows = np.flatnonzero(usable & (windows.people == person))
        places = np.unique(order[windows.clips[rows]], return_inverse=True)[1]
        for session in range(places.max() // _CALIBRATION_CLIPS + 1):
            speaker, chosen = Speaker(fitted.voices), places // _CALIBRATION_CLIPS == session
            spoken: list[int] = rows[chosen][places[chosen].argsort(kind="stable")].tolist()
            for row in spoken:
                offsets[row], variances[row] = speaker.offset, speaker.variance
                speaker.add(scores[row], float(windows.qualities[row]))
    weights = windows.weights[usable] / windows.qualities[usable]
    return fitted.logits(scores, offsets, variances)[usable], windows.labels[usable], weight * weights / weights.sum()
