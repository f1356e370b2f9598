"""Turns markers into spans."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from glob import escape
from typing import NamedTuple

from ...devices.errors import MonitorError
from ...devices.events import Mark
from ...devices.session.conditions import Condition
from ...devices.table import as_number
from ...models.feelings import standard_label
from ..recording import Span


class Applied(NamedTuple):
    spans: list[Span]
    unmatched: Counter[str]
    """The markers that neither start nor end a condition."""
    notes: list[str]


def apply(conditions: Sequence[Condition], marks: Sequence[Mark], end_s: float) -> Applied:
    """`marks` are in order, and their times count from the first sample."""
    starts = [matching(condition.marker, marks, condition.stream) for condition in conditions]
    ends = [matching(condition.until, marks, condition.stream) if condition.until else [] for condition in conditions]
    every_start = sorted({at for some in starts for at in some})
    spans: list[Span] = []
    notes: list[str] = []
    for condition, begun, ended in zip(conditions, starts, ends, strict=True):
        if not begun:
            notes.append(f"No marker fits {condition.marker!r}, which starts {condition.name or condition.label}.")
        closed = -1
        for at in begun:
            # One marker may both start and end a condition, as a button does.
            if at == closed:
                continue
            start_s = marks[at].time
            if condition.until:
                closed = next((end for end in ended if end > at), -1)
                if closed < 0 or any(at < again < closed for again in begun):
                    notes.append(f"{marks[at].text!r} at {start_s:.0f} s has no {condition.until!r}, and is left out.")
                    closed = -1
                    continue
                stop_s = marks[closed].time
            elif condition.seconds:
                stop_s = start_s + condition.seconds
            else:
                stop_s = next((marks[other].time for other in every_start if other > at), end_s)
            label = standard_label(condition.label)
            spans.append(Span(start_s, stop_s, label, name=condition.name or condition.label, origin="condition"))
    used = {at for some in (*starts, *ends) for at in some}
    return Applied(spans, Counter(mark.text for at, mark in enumerate(marks) if at not in used), notes)


def matching(pattern: str, marks: Sequence[Mark], stream: str | None = None) -> list[int]:
    """In any letter case, with * for any text. `button#2` is the second marker that fits `button`."""
    found = [
        at
        for at, mark in enumerate(marks)
        if _fits(pattern, mark.text)
        and (not stream or _fits(stream, mark.source) or _fits(stream, mark.source.rpartition("@")[0]))
    ]
    if not found and (counted := re.fullmatch(r"(.+?)\s*#([1-9]\d{0,5})", pattern, re.DOTALL)):
        return matching(counted[1], marks, stream)[int(counted[2]) - 1 :][:1]
    if len(sources := sorted({marks[at].source for at in found} - {""})) > 1 and not stream:
        raise MonitorError(
            f"The marker {pattern!r} came from {' and from '.join(sources)}, and one may be another experiment's. "
            "Give the condition a 'stream' with the name of yours, or * for all."
        )
    return found


@cache
def _fits(pattern: str, text: str) -> bool:
    if (number := as_number(pattern)) is not None and number == as_number(text):
        return True
    first, *rest = " ".join(pattern.casefold().split()).split("*")
    text = " ".join(text.casefold().split())
    return text == first if not rest else fnmatchcase(text, "*".join(map(escape, (first, *rest))))
