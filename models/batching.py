"""Lets many people share each array computation, whose cost is mostly that of calling it.

Work is written for one person, as a generator that yields a `Call` wherever rows can be computed together with
anybody else's, and is sent the result.
"""

import itertools
import math
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..devices.events import Floats

Batched = Callable[[Floats], Sequence[Any]]
"""Its result's parts are arrays or lists with an entry for each row. No entry depends on another row."""
_GROUP = 64
"""So many people share a call of stage 0. Their arrays stay in the processor's cache from one call to the next."""


class Call(NamedTuple):
    function: Batched
    rows: Floats
    stage: int = 0
    """From 1 on, it waits for everybody who has yet to make a call of an earlier stage or of its own."""


type Work[T] = Generator[Call, Any, T]


def alone[T](work: Work[T]) -> T:
    try:
        call = next(work)
        while True:
            call = work.send(call.function(call.rows))
    except StopIteration as stop:
        return stop.value
    finally:
        work.close()


def together[T](works: Sequence[Work[T]]) -> list[T]:
    """What each gives alone."""
    if len(works) == 1:
        return [alone(works[0])]
    results: list[Any] = [None] * len(works)
    waiting: dict[tuple[int, Batched], list[tuple[int, Floats]]] = {}

    def advance(at: int, answer: object) -> None:
        try:
            function, rows, stage = works[at].send(answer)
        except StopIteration as stop:
            results[at] = stop.value
        else:
            waiting.setdefault((stage, function), []).append((at, rows))

    def serve(up_to_stage: float) -> None:
        while waiting and (key := min(waiting, key=lambda key: key[0]))[0] <= up_to_stage:
            callers, end = waiting.pop(key), 0
            parts = key[1](np.concatenate([rows for _, rows in callers]))
            for at, rows in callers:
                start, end = end, end + len(rows)
                advance(at, [part[start:end] for part in parts])

    try:
        for group in itertools.batched(range(len(works)), _GROUP, strict=False):
            for at in group:
                advance(at, None)
            serve(0)
        serve(math.inf)
    finally:
        for work in works:
            work.close()
    return results
