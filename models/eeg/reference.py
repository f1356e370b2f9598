"""The person's own calm values, against which their features are read."""

import math

import numpy as np

from ...devices.events import Floats, SetBaseline
from .nodes import QUANTITIES, WINDOW_S

BLOCK_S, SLOTS = 30, 120
_FEWEST_AGREEING, _ONE_IN = 3, 8
"""So many blocks, and this share more, must be as calm as the anchor. A spell with closed eyes then moves nothing."""


class _Mean:
    """Of each of (channels, QUANTITIES), over the seconds at which it is known."""

    def __init__(self, channels: int) -> None:
        self.totals = np.zeros((2, channels, QUANTITIES))

    def add(self, values: Floats) -> None:
        known = values == values
        self.totals += np.add.reduce((np.where(known, values, 0.0), known), 1)

    def value(self, fewest: float) -> Floats:
        return np.where(self.totals[1] >= fewest, self.totals[0] / self.totals[1], np.nan)


class Reference:
    """The mean of the blocks that are about as calm as the calmest few, until a recorded rest takes over.

    Each channel has its own, so one that fails or joins moves no other. Arousal that lasts stays out, since it is less
    calm than what came before; arousal at the start drops out once there are calmer blocks. The rule is not fitted.
    """

    def __init__(self) -> None:
        self._calmness = np.zeros((0, QUANTITIES))
        self._slots = np.zeros((0, SLOTS, QUANTITIES))
        self._admitted = np.zeros(0, dtype=np.int64)
        self._block, self._resting = _Mean(0), _Mean(0)
        self._running = self._recorded = np.zeros((0, QUANTITIES))
        self._current = np.zeros((0, QUANTITIES + 1))
        self._rest: SetBaseline | None = None
        self.missed: SetBaseline | None = None
        """A rest that has ended without a good signal."""
        self.rested: Floats | None = None
        """What the latest rest gave, for the channels that there were: (channels, QUANTITIES)."""
        self.restored_until_s = 0.0
        """Up to this second, the recorded values are those of an earlier run."""

    def add_channel(self, calmness: Floats) -> None:
        """`calmness` weighs the channel's features into a score, in which 1 is how far a block may fall short."""
        unknown = np.full((1, QUANTITIES), np.nan)
        self._calmness = np.vstack((self._calmness, calmness))
        self._slots = np.concatenate((self._slots, np.full((1, SLOTS, QUANTITIES), np.nan)))
        self._admitted = np.pad(self._admitted, (0, 1))
        self._running, self._recorded = np.vstack((self._running, unknown)), np.vstack((self._recorded, unknown))
        for mean in (self._block, self._resting):
            mean.totals = np.pad(mean.totals, ((0, 0), (0, 1), (0, 0)))
        self._choose()

    def expect_rest(self, rest: SetBaseline) -> None:
        self._rest, self._resting, self.rested = rest, _Mean(len(self._admitted)), None

    def restore(self, recorded: Floats) -> None:
        self._recorded, self.restored_until_s = recorded, math.inf
        self._choose()

    def follow(self, first_s: int, values: Floats) -> Floats:
        """Takes `values` (seconds, channels, QUANTITIES) from `first_s` on, NaN where they are bad.

        Gives the reference at each second, NaN before there is one, with a further column: 1 where it was recorded.
        """
        references = np.empty((*values.shape[:2], QUANTITIES + 1))
        done = 0
        while done < len(values):
            second, rest = first_s + done, self._rest
            block_end = math.ceil(second / BLOCK_S) * BLOCK_S
            rest_end = max(second, math.ceil(rest.to_s)) if rest else block_end
            stop = min(len(values), min(block_end, rest_end) - first_s + 1)
            references[done:stop] = self._current
            self._block.add(values[done:stop])
            if rest:
                self._resting.add(values[max(done, math.ceil(rest.from_s) + WINDOW_S - first_s) : stop])
            if first_s + stop - 1 == block_end:
                self._close_block()
            if rest and first_s + stop - 1 == rest_end:
                self._close_rest(rest)
            done = stop
        return references

    def _close_block(self) -> None:
        block, self._block = self._block.value(BLOCK_S / 2), _Mean(len(self._admitted))
        score, scores = self._scores(block[:, None])[:, 0], self._scores(self._slots)
        admitted = np.flatnonzero((score > -np.inf) & (score >= _anchors(scores) - 1))
        slots = self._admitted[admitted] % SLOTS
        self._slots[admitted, slots], scores[admitted, slots] = block[admitted], score[admitted]
        self._admitted[admitted] += 1
        calm = (np.abs(scores - _anchors(scores)[:, None]) <= 1)[:, :, None] & (self._slots == self._slots)
        self._running = np.add.reduce(self._slots, 1, where=calm) / calm.sum(1)
        self._choose()

    def _scores(self, blocks: Floats) -> Floats:
        """Of (channels, blocks, QUANTITIES). An empty block is the least calm of all."""
        known = blocks == blocks
        return np.where(known.any(2), np.add.reduce(blocks * self._calmness[:, None], 2, where=known), -np.inf)

    def _close_rest(self, rest: SetBaseline) -> None:
        recorded = self._resting.value(max(1.0, min(10.0, (rest.to_s - rest.from_s - WINDOW_S) / 2)))
        if np.isnan(recorded).all():
            self.missed = rest
        else:
            self._recorded = self.rested = recorded
            self.restored_until_s = min(self.restored_until_s, math.ceil(rest.to_s))
        self._rest = None
        self._choose()

    def _choose(self) -> None:
        recorded = self._recorded == self._recorded
        self._current = np.column_stack((np.where(recorded, self._recorded, self._running), recorded.any(1)))


def _anchors(scores: Floats) -> Floats:
    """Of (channels, SLOTS). Where there are too few blocks, it is the least calm of them."""
    counts = np.isfinite(scores).sum(1)
    places = np.minimum(counts, _FEWEST_AGREEING + counts // _ONE_IN).clip(1)
    return np.sort(scores)[np.arange(len(scores)), -places]
