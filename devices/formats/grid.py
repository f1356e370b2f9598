"""Turns stamps that jitter or come in bursts into the times at which the samples were taken. Gaps stay gaps."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from ..errors import MonitorError
from ..events import Floats
from ..limits import MAX_GAP_S
from .recorded import check_rate

log = logging.getLogger(__name__)

Stamped = tuple[Floats, Floats]
"""Stamps or times (n,), and values (n, channels)."""

_MAX_BACK_S = 3.0
_BLOCK, _AHEAD = 2**14, 2**11
_KNOT_S = 4.0
_LEAST_GAP_S = 0.02
_RATE_SLACK = 0.002
_SAME_RATE = 0.02
_BEATS_AROUND = 15


def evened(
    name: str, blocks: Iterable[Stamped], declared_hz: float | None, usual_hz: Sequence[float] = ()
) -> tuple[float, Iterator[Stamped]]:
    """The rate, and the samples at their true times. Stamps overrule a rate that they contradict.

    The result does not depend on how `blocks` are cut.
    """
    windows = _windows(name, blocks, _MAX_BACK_S)
    first = next(windows, None)
    if first is None:
        raise MonitorError(f"{name} holds no samples.")
    stamps = first[0]
    if declared_hz and len(stamps) < 4 * declared_hz:
        check_rate(name, declared_hz)
        return declared_hz, _even_blocks(chain([first], windows), declared_hz)
    rough_hz = _rough_rate(name, stamps)
    nearest_hz = min(usual_hz, key=lambda rate_hz: abs(math.log(rate_hz / rough_hz)), default=rough_hz)
    expected_hz = declared_hz or nearest_hz
    # Lost packets lower the rough rate. Among the samples between them, the true one shows.
    fastest_hz = max(rough_hz, expected_hz) if expected_hz < 1.5 * rough_hz else rough_hz
    rate_hz = 1 / float(np.median(np.diff(_even(stamps, fastest_hz, -math.inf))))
    if abs(rate_hz / expected_hz - 1) < _SAME_RATE:
        rate_hz = expected_hz
    elif declared_hz:
        log.warning("%s declares %g Hz, but its times show %.4g Hz, which is taken.", name, declared_hz, rate_hz)
    check_rate(name, rate_hz)
    return rate_hz, _even_blocks(chain([first], windows), max(rate_hz, rough_hz))


def beats(name: str, blocks: Iterable[Stamped]) -> Iterator[Stamped]:
    """When beats happened that were stamped as their packets arrived. The first channel is the interval in seconds."""
    total_s, latest, before = 0.0, -math.inf, None
    for stamps, values in _windows(name, blocks, 5 * _MAX_BACK_S):
        count = min(len(stamps), _BLOCK)
        elapsed_s = np.nancumsum(np.concatenate(([total_s], values[:, 0])))[1:]
        lags_s = np.pad(stamps - elapsed_s, _BEATS_AROUND, "edge")
        if before is not None:
            lags_s[:_BEATS_AROUND] = before
        around = np.lib.stride_tricks.sliding_window_view(lags_s, 2 * _BEATS_AROUND + 1)[:count]
        times = elapsed_s[:count] + np.sort(around)[:, _BEATS_AROUND]
        rising = np.maximum.accumulate(np.concatenate(([latest], times)))
        total_s, latest, before = elapsed_s[count - 1], rising[-1], lags_s[count : count + _BEATS_AROUND]
        if (kept := np.diff(rising) > 0).any():
            yield times[kept], values[:count][kept]


def _check(name: str, stamps: Floats, max_back_s: float) -> None:
    steps_s = stamps[1:] - np.maximum.accumulate(stamps)[:-1]
    for at in np.flatnonzero((steps_s < -max_back_s) | (steps_s > MAX_GAP_S))[:1]:
        raise MonitorError(
            f"{name}: the time jumps {'back' if steps_s[at] < 0 else 'ahead'} by {abs(steps_s[at]):.6g} s after the "
            f"stamp {stamps[at]:.3f}. If the clock was set or recordings were joined there, split the file."
        )


def _windows(name: str, blocks: Iterable[Stamped], max_back_s: float) -> Iterator[Stamped]:
    """A block at a time, each with the start of the next."""
    held: list[Stamped] = []
    count = 0
    for block in chain(blocks, [None]):
        if block is not None:
            known = np.isfinite(block[0])
            held.append(block if known.all() else (block[0][known], block[1][known]))
            count += len(held[-1][0])
        least = 1 if block is None else _BLOCK + _AHEAD
        if count >= least:
            stamps, values = (np.concatenate(parts) for parts in zip(*held, strict=True))
            while len(stamps) >= least:
                _check(name, stamps[: _BLOCK + _AHEAD], max_back_s)
                yield stamps[: _BLOCK + _AHEAD], values[: _BLOCK + _AHEAD]
                stamps, values = stamps[_BLOCK:], values[_BLOCK:]
            held, count = [(stamps, values)], len(stamps)


def _rough_rate(name: str, stamps: Floats) -> float:
    """Measured from the end of one burst to the end of a later one."""
    lag = min(max(1, len(stamps) // 4), 1024)
    period_s = float(np.median(stamps[lag:] - stamps[:-lag])) / lag if len(stamps) > 1 else 0.0
    ends = np.flatnonzero(np.diff(stamps) > period_s / 2)
    if period_s > 1e-6 and len(ends) > 1:
        apart = max(1, len(ends) * lag // len(stamps))
        period_s = float(np.median((stamps[ends[apart:]] - stamps[ends[:-apart]]) / (ends[apart:] - ends[:-apart])))
    if period_s <= 1e-6:
        raise MonitorError(
            f"{name} has too few different times to show its rate: it is very short, or they have been rounded. "
            "Use the file as it was exported."
        )
    return 1 / period_s


def _even_blocks(windows: Iterable[Stamped], rate_hz: float) -> Iterator[Stamped]:
    last = -math.inf
    for stamps, values in windows:
        times = _even(stamps, rate_hz, last)[:_BLOCK]
        last = float(times[-1])
        yield times, values[:_BLOCK]


def _even(stamps: Floats, rate_hz: float, last: float) -> Floats:
    """Times that follow on from `last`.

    Stamps are late, never early, so no sample was taken later than any later stamp allows at this rate. Where that
    bound rises at once by more than the stamps jitter, samples are missing.
    """
    period_s = 1 / rate_hz
    ramp = np.arange(1, len(stamps) + 1) * period_s * (1 - _RATE_SLACK)
    bound = np.maximum(np.minimum.accumulate((stamps - ramp)[::-1])[::-1] + ramp, last + ramp / 2)
    burst_ends = np.diff(stamps, append=np.inf) > period_s / 2
    tolerance_s = max(0.75 * period_s, _LEAST_GAP_S) + 2 * max(0.0, np.quantile((stamps - bound)[burst_ends], 0.9))
    times = np.concatenate(([last], bound))
    gaps = np.flatnonzero(np.diff(times) > period_s + tolerance_s) + 1
    for start, stop in pairwise([0, *gaps.tolist(), len(times)]):
        if stop - start > 2:
            knots = np.linspace(start, stop - 1, 2 + int((stop - start) / max(4, _KNOT_S * rate_hz))).astype(int)
            times[start:stop] = np.interp(np.arange(start, stop), knots, times[knots])
    return times[1:]
