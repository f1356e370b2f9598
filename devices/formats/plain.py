"""Reads the columns of text without quotes, by whole arrays. Columns that are not asked for cost next to nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..events import Floats, Ints

_WIDEST = 40
_POWERS = np.array([10**places for places in range(23)], np.float64)
"""Those that a float holds exactly."""
_NEWLINE, _SPACE, _COMMA, _MINUS, _POINT, _ZERO = b"\n ,-.0"


class Plain:
    """Where each cell of some lines lies. A cell beyond the end of its line is empty."""

    def __init__(self, text: str, separator: str) -> None:
        self._data = b"%b\n%b\n%b" % (bytes(_WIDEST), text.removesuffix("\n").encode(), bytes(_WIDEST))
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._edges = np.flatnonzero((self._bytes == _NEWLINE) | (self._bytes == ord(separator)))
        breaks = np.flatnonzero(self._bytes.take(self._edges) == _NEWLINE)
        self._firsts = breaks[:-1]
        self.widths = np.diff(breaks)
        """The number of cells in each line."""

    def filled(self, columns: Sequence[int]) -> NDArray[np.bool_]:
        """(lines, columns)."""
        return np.less(*self._spans(columns)).reshape(len(columns), -1).T

    def numbers(self, columns: Sequence[int]) -> Floats:
        """(lines, columns), each as `float` reads it, and NaN if it is empty. Raises ValueError for any other text."""
        starts, ends = self._spans(columns)
        values = self._decimals(starts, ends)
        if len(others := np.flatnonzero(np.isnan(values) & (starts < ends))):
            spans = zip(starts[others].tolist(), ends[others].tolist(), strict=True)
            values[others] = [float(self._data[start:end]) for start, end in spans]
        return np.ascontiguousarray(values.reshape(len(columns), len(self.widths)).T)

    def texts(self, column: int) -> NDArray[np.bytes_]:
        """The start of each cell, as far as a date can reach: (lines,)."""
        starts, ends = self._spans([column])
        width = int(np.clip((ends - starts).max(), 1, _WIDEST))
        chars = np.lib.stride_tricks.sliding_window_view(self._bytes, width)[starts]
        short = np.flatnonzero(ends - starts < width)
        chars[short] *= np.arange(width) < (ends - starts)[short, None]
        return chars.view(f"S{width}")[:, 0]

    def notes(self, column: int) -> list[tuple[int, str]]:
        """The line, from 0, and the text of each cell that is neither empty nor plainly 0."""
        starts, ends = self._spans([column])
        lines = np.flatnonzero((starts < ends) & (self._decimals(starts, ends) != 0))
        return [(line, self._data[starts[line] : ends[line]].decode()) for line in lines.tolist()]

    def _spans(self, columns: Sequence[int]) -> tuple[Ints, Ints]:
        """Column after column, and without a leading space."""
        wanted = np.array(columns, np.int64)[:, None]
        before = (self._firsts + wanted).ravel()
        starts, ends = self._edges.take(before, mode="clip") + 1, self._edges[1:].take(before, mode="clip")
        if b" " in self._data:
            starts += self._bytes.take(starts) == _SPACE
        if max(columns, default=0) >= self.widths.min():
            ends = np.where((wanted < self.widths).ravel(), ends, starts)
        return starts, ends

    def _decimals(self, starts: Ints, ends: Ints) -> Floats:
        """NaN, unless a cell is digits, with a minus before them and a point or comma among them at most.

        The digits make a whole number. That and its power of ten are exact, so their quotient is correctly rounded.
        """
        negative = self._bytes.take(starts) == _MINUS
        lengths = np.minimum(ends - starts, 255).astype(np.uint8) - negative
        width = min(int(lengths.max(initial=1)), len(_POWERS))
        # Row k has each cell's character that lies k places before its last.
        chars = np.zeros((-(-width // 4) * 4, len(ends)), np.uint8)
        places, origins = np.arange(len(chars), dtype=np.uint8)[:, None], ends - _WIDEST
        for place in range(width):
            self._bytes[_WIDEST - 1 - place :].take(origins, out=chars[place], mode="clip")
        chars *= places < lengths
        digits = chars - np.uint8(_ZERO)
        is_digit, is_mark = digits < 10, (chars == _POINT) | (chars == _COMMA)
        count, marks, decimals = (np.add.reduce(part, 0, np.uint8) for part in (is_digit, is_mark, is_mark * places))
        whole = _whole(digits * is_digit, is_digit * np.uint8(9) + np.uint8(1))
        plain = (count + marks == lengths) & (count > decimals) & (marks == (decimals > 0)) & (whole < 2**53)
        values = whole / _POWERS.take(decimals, mode="clip")
        values *= 1 - 2 * negative.view(np.int8)
        values[~plain] = np.nan
        return values


def _whole(digits: NDArray[Any], bases: NDArray[Any]) -> Floats:
    """From (4 k, n), least significant first. Neighbours are joined in the narrowest type that holds them."""
    for kind in (np.uint8, np.uint16):
        digits = digits[::2] + np.multiply(digits[1::2], bases[::2], dtype=kind)
        bases = np.multiply(bases[::2], bases[1::2], dtype=kind)
    whole = digits[-1].astype(np.float64)
    for group, base in zip(digits[-2::-1], bases[-2::-1], strict=True):
        whole *= base
        whole += group
    return whole
