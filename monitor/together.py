"""Several people's estimates as one stream. Ticks that fall due together are worked out in one batch."""

import contextlib
import logging
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping

from ..devices.errors import MonitorError
from ..devices.events import Event, Tick
from ..models.batching import Work, together
from ..models.estimate import Estimate
from .running import Running
from .terminal import whose

log = logging.getLogger(__name__)

Batches = Generator[list[Estimate]]
_Arrival = Event | Exception | None
"""A person's last is None, or what went wrong."""
_FAILED = "Nothing was measured of {}, for the reason above."
_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""


def by_turns(people: Mapping[Running, Iterable[Event]], wait: Callable[[Tick], None] | None) -> Batches:
    """For one person, or for several whose ticks all fall together. `wait` returns when a tick is due."""
    with contextlib.ExitStack() as stack:
        each = {running: stack.enter_context(_opened(events)) for running, events in people.items()}
        try:
            while ticks := [(running, tick) for running, own in each.items() if (tick := _up_to_tick(running, own))]:
                if wait:
                    wait(ticks[0][1])
                yield from together([running.tick(tick) for running, tick in ticks])
        except MonitorError as error:
            for running in people:
                running.ended = str(error)
            raise
        for running in people:
            running.finish()


def _up_to_tick(running: Running, events: Iterator[Event]) -> Tick | None:
    for event in events:
        if isinstance(event, Tick):
            return event
        running.handle(event)
    return None


@contextlib.contextmanager
def _opened(events: Iterable[Event]) -> Generator[Iterator[Event]]:
    """Closing live events hangs up on the devices."""
    own = iter(events)
    try:
        yield own
    finally:
        if isinstance(own, Generator):
            own.close()


def side_by_side(people: Mapping[Running, Iterable[Event]]) -> Batches:
    """For live ones. Nobody waits for another's device or tick, or loses their measurement to its failure."""
    arrived, stop = queue.SimpleQueue[tuple[Running, _Arrival]](), threading.Event()
    failed: list[str] = []
    waiting = {running: deque[_Arrival]() for running in people}

    def follow(running: Running, events: Iterable[Event]) -> None:
        whose.set(running.person)
        try:
            with _opened(events) as own:
                for event in own:
                    arrived.put((running, event))
                    if stop.is_set() or running.ended:
                        break
        except Exception as error:
            arrived.put((running, error))
        else:
            arrived.put((running, None))

    threads = [threading.Thread(target=follow, args=item, name=item[0].person, daemon=True) for item in people.items()]
    for thread in threads:
        thread.start()
    try:
        while not all(running.ended for running in people):
            _gather(arrived, waiting, least=1)
            while due := [
                _as(running, _step(running, own), failed)
                for running, own in waiting.items()
                if own and not running.ended
            ]:
                yield from filter(None, together(due))
    except GeneratorExit, KeyboardInterrupt:
        if failed:
            log.error(_FAILED.format(", ".join(failed)))
        raise
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        _gather(arrived, waiting, least=0)
        for running, own in waiting.items():
            running.keep(own)
    if failed:
        raise MonitorError(_FAILED.format(", ".join(failed)))


def _gather(
    arrived: queue.SimpleQueue[tuple[Running, _Arrival]], waiting: Mapping[Running, deque[_Arrival]], least: int
) -> None:
    """All that is there. It waits a moment for the `least`."""
    with contextlib.suppress(queue.Empty):
        for _ in range(max(least, arrived.qsize())):
            running, arrival = arrived.get(timeout=_WAIT_S)
            waiting[running].append(arrival)


def _step(running: Running, waiting: deque[_Arrival]) -> Work[list[Estimate]]:
    """Up to and with their next tick."""
    while waiting:
        if isinstance(arrival := waiting.popleft(), Tick):
            return (yield from running.tick(arrival))
        if isinstance(arrival, Exception):
            raise arrival
        if arrival is None:
            running.finish()
        else:
            running.handle(arrival)
    return []


def _as(running: Running, work: Work[list[Estimate]], failed: list[str]) -> Work[list[Estimate]]:
    """What the work says carries the person's name, and its failure is theirs alone."""
    answer = None
    with contextlib.closing(work):
        while True:
            with whose.set(running.person):
                try:
                    call = work.send(answer)
                except StopIteration as stop:
                    return stop.value
                except MonitorError as error:
                    log.error("%s", error)
                    running.ended = str(error)
                    failed.append(running.person)
                    return []
            answer = yield call
