"""Several people's estimates as one stream."""

import contextlib
import logging
import queue
import threading
from collections.abc import Generator, Mapping
from itertools import zip_longest

from ..devices.errors import MonitorError
from ..models.estimate import Estimate
from .terminal import whose

log = logging.getLogger(__name__)

Batches = Generator[list[Estimate]]
_FAILED = "Nothing was measured of {}, for the reason above."
_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""


def by_turns(people: Mapping[str, Batches]) -> Batches:
    """For events that are played, whose ticks all fall together."""
    with contextlib.ExitStack() as stack:
        for batches in zip_longest(*(stack.enter_context(contextlib.closing(own)) for own in people.values())):
            yield from filter(None, batches)


def side_by_side(people: Mapping[str, Batches]) -> Batches:
    """For live ones. Nobody waits for another's device, or loses their measurement to its failure."""
    if len(people) == 1:
        yield from by_turns(people)
        return
    arrived, stop = queue.SimpleQueue[list[Estimate] | Exception | None](), threading.Event()
    failed: list[str] = []

    def follow(person: str, batches: Batches) -> None:
        whose.set(person)
        try:
            with contextlib.closing(batches):
                for estimates in batches:
                    arrived.put(estimates)
                    if stop.is_set():
                        break
        except MonitorError as error:
            log.error("%s", error)
            failed.append(person)
        except Exception as error:
            arrived.put(error)
        arrived.put(None)

    threads = [threading.Thread(target=follow, args=item, name=item[0], daemon=True) for item in people.items()]
    left = len(threads)
    for thread in threads:
        thread.start()
    try:
        while left:
            with contextlib.suppress(queue.Empty):
                if isinstance(item := arrived.get(timeout=_WAIT_S), Exception):
                    raise item
                left -= item is None
                yield from filter(None, [item])
    except GeneratorExit, KeyboardInterrupt:
        if failed:
            log.error(_FAILED.format(", ".join(failed)))
        raise
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    if failed:
        raise MonitorError(_FAILED.format(", ".join(failed)))
