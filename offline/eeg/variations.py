"""The same recording as other circumstances would have given it: another start, fewer electrodes, another headset."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ...devices.events import Chunk, Floats, Kind, SetBaseline
from ...models.eeg.nodes import SITE_OF, SITES
from ..excerpts import without
from ..recording import Recording, Span

MONTAGES = {
    19: SITES,
    12: ("Fp1", "Fp2", "F7", "F8", "F3", "F4", "T7", "T8", "P7", "P8", "O1", "O2"),
    4: ("Fp1", "Fp2", "T7", "T8"),
}
"""The sites of a clinical cap, those on the rim of Emotiv's headset, and the Muse's."""
REFERENCES = {"Fpz": ("Fp1", "Fp2"), "Cz": ("Cz",), "P3": ("P3",), "the average": SITES}
"""The sites whose mean stands in for the Muse's reference, for that of many caps, for Emotiv's, and for analysts'."""
HEADSETS = {"Muse": (4, "Fpz"), "Emotiv": (12, "P3")}
"""Each one's montage and reference."""
_BLINK_REACH = {"Fp1": 1.0, "Fp2": 1.0, "F7": 0.4, "F8": 0.4, "F3": 0.35, "F4": 0.35, "Fz": 0.35}


def rotated(recording: Recording, from_s: float, baseline: SetBaseline | None = None) -> Recording:
    """As if it had started at `from_s`, and gone on from its end to its beginning."""
    origin, length_s = recording.origin, np.ceil(recording.duration_s)
    from_s = round(from_s)
    chunks: list[Chunk] = []
    spans: list[Span] = []
    for start_s, end_s, shift_s in ((from_s, length_s + 1, -from_s), (0, from_s, length_s - from_s)):
        parts = (chunk.between(origin + start_s, origin + end_s) for chunk in recording.chunks)
        chunks += [replace(part, times=part.times + shift_s) for part in parts if part]
        cut = [(span, max(span.start_s, start_s), min(span.end_s, end_s)) for span in recording.spans]
        spans += [replace(span, start_s=a + shift_s, end_s=b + shift_s) for span, a, b in cut if a < b]
    chunks.sort(key=lambda chunk: chunk.time)
    return (
        replace(recording, chunks=tuple(chunks), spans=tuple(spans))
        .shifted(chunks[0].time - origin)
        .with_baseline(baseline)
    )


def alone(recording: Recording) -> Recording:
    """Without heart and skin."""
    return without(recording, *(kind for kind in Kind if kind is not Kind.EEG))


def at_sites(recording: Recording, sites: Collection[str]) -> Recording:
    """With only the electrodes that belong to `sites`, of which there must be one."""

    def pick(chunk: Chunk) -> Chunk:
        kept = np.flatnonzero(np.isin(sites_in(chunk), list(sites)))
        stream = replace(chunk.stream, electrodes=tuple(chunk.stream.electrodes[at] for at in kept))
        return Chunk(stream, chunk.times, chunk.values[:, kept])

    return _each(recording, pick)


def referred_to(recording: Recording, sites: Collection[str]) -> Recording:
    """Against the mean of the electrodes at `sites`, where it has any."""

    def subtract(chunk: Chunk) -> Chunk:
        chosen = np.isin(sites_in(chunk), list(sites))
        if not chosen.any() or chunk.stream.channels <= 2:
            return chunk
        return replace(chunk, values=chunk.values - np.nan_to_num(chunk.values[:, chosen]).mean(1, keepdims=True))

    return _each(recording, subtract)


def with_blinks_and_noise(recording: Recording, rng: np.random.Generator) -> Recording:
    """As a dry headset sees a person with open eyes: a floor of amplifier noise, and a blink every few seconds."""
    density_uv, every_s, blink_uv = rng.uniform(0.05, 0.35), rng.uniform(3, 12), rng.uniform(50, 250)

    def spoil(chunk: Chunk) -> Chunk:
        rate_hz, count = chunk.stream.rate_hz, len(chunk.times)
        onsets = (rng.random(count) < 1 / (every_s * rate_hz)) * rng.uniform(0.6, 1.4, count)
        blinks: Floats = np.convolve(onsets, np.hanning(round(0.35 * rate_hz)))[:count]
        reach = [_BLINK_REACH.get(site, 0.1) for site in sites_in(chunk)]
        noise = rng.normal(0, density_uv * np.sqrt(rate_hz / 2), chunk.values.shape)
        return replace(chunk, values=chunk.values + noise + blink_uv * np.outer(blinks, reach))

    return _each(recording, spoil)


def sites_in(chunk: Chunk) -> list[str]:
    return [SITES[SITE_OF[name]] for name in chunk.stream.electrodes]


def _each(recording: Recording, change: Callable[[Chunk], Chunk]) -> Recording:
    chunks = (change(chunk) if chunk.stream.kind is Kind.EEG else chunk for chunk in recording.chunks)
    return replace(recording, chunks=tuple(chunks))
