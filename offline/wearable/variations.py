"""A wristband's recording as another route or device would have given it."""

import numpy as np

from ...devices import e4
from ...devices.ble import e4_packets
from ...devices.events import Chunk, Kind, Stream
from ...models.batching import alone
from ...models.wearable.pulse import RATE_HZ, Pulse
from ..excerpts import with_chunks
from ..recording import Recording


def over_ble(recording: Recording, rng: np.random.Generator) -> Recording:
    """What direct BLE gives: EDA as changes in counts, and a coarse pulse wave of unknown scale and polarity."""
    chunks: list[Chunk] = []
    for chunk in recording.chunks:
        if chunk.stream.kind is Kind.EDA:
            # A count is thought to be about one step of the vendor's EDA, but nobody has confirmed it.
            counts = np.rint(chunk.values / e4.EDA_STEP_US * 2 ** rng.uniform(-1, 1))
            chunk = Chunk(e4_packets.EDA_CHANGE, chunk.times, np.diff(counts, axis=0, prepend=np.nan))
        elif chunk.stream.kind is Kind.PULSE:
            typical_step = np.nanmedian(np.abs(np.diff(chunk.values, axis=0))) or 1.0
            counts = np.rint(chunk.values / typical_step * 2 ** rng.uniform(0, 3) * rng.choice((-1, 1)))
            steps = np.clip(np.nan_to_num(np.diff(counts, axis=0, prepend=counts[:1])), -64, 63)
            chunk = Chunk(e4_packets.PULSE, chunk.times, steps.cumsum(0))
        chunks.append(chunk)
    return with_chunks(recording, chunks)


def beats_alone(recording: Recording) -> Recording:
    """Only the clean beat intervals of the pulse wave. A chest strap would give more of them, and better ones."""
    chunks: list[Chunk] = []
    for chunk in recording.chunks:
        seconds = len(chunk.times) // RATE_HZ
        if chunk.stream.kind is Kind.PULSE and chunk.stream.rate_hz == RATE_HZ and seconds:
            detector = Pulse()
            samples = chunk.values[: seconds * RATE_HZ].reshape(seconds, RATE_HZ, 1)
            alone(detector.summarise(samples, [True] * seconds))
            if detector.clean_beats:
                beats = np.array(detector.clean_beats)
                chunks.append(
                    Chunk(Stream(Kind.BEATS, 0.0, chunk.stream.device), chunk.time + beats[:, 0], beats[:, 1:])
                )
    return with_chunks(recording, chunks)
