"""Follows every marker stream, from whenever it appears."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..link import Marker, RouteError
from ..markers import holds_markers, marker_text
from . import inlets as lsl

log = logging.getLogger(__name__)

_LOOK_S, _WAIT_S, _TIMEOUT_S = 0.5, 0.5, 2.0
_HELD_S = 0.05
"""A number that repeats sooner is a trigger line that is held, and one marker."""
_OLDEST_S = 60.0
_LONGEST = 1000


def follow(names: Sequence[str], stop: threading.Event, deliver: Callable[[Marker], None]) -> None:
    """Until `stop`. With `names`, only the streams that are called so, or name@host."""
    wanted = {name.casefold() for name in names}
    try:
        resolver = lsl.library().ContinuousResolver(forget_after=lsl.FORGOTTEN_S - 1)
    except RouteError as error:
        log.warning("LSL markers are not recorded: %s.", error)
        return
    seen: set[str] = set()
    while not stop.wait(_LOOK_S):
        listed = {info.uid(): info for info in resolver.results()}
        for uid in listed.keys() - seen:
            with contextlib.suppress(UnicodeDecodeError):
                info = listed[uid]
                source, textual = f"{info.name()}@{info.hostname()}", info.channel_format() == lsl.library().cf_string
                named = not wanted or wanted & {info.name().casefold(), source.casefold()}
                if named and holds_markers(info.type(), info.nominal_srate(), textual):
                    arguments = info, source, stop, deliver, lambda uid=uid: seen.discard(uid)
                    threading.Thread(target=_listen, args=arguments, name=source, daemon=True).start()
            seen.add(uid)


def _listen(
    info: Any, source: str, stop: threading.Event, deliver: Callable[[Marker], None], forget: Callable[[], None]
) -> None:
    """It waits in the pull, since liblsl drops what is unread when the sender exits, as after its last marker."""
    pylsl = lsl.library()
    before: tuple[Iterable[Any], float] = (), 0.0
    with contextlib.suppress(RuntimeError):
        inlet = pylsl.StreamInlet(info, recover=False)
        inlet.open_stream(_TIMEOUT_S)
        log.info("Recording the markers of %s.", source)
        _offset_s(inlet)
        while not stop.is_set():
            try:
                cells, stamp = inlet.pull_sample(_WAIT_S)
            except UnicodeDecodeError:
                cells, stamp = ["(not UTF-8)"], 0.0
            if cells is None:
                continue
            arrived_s = time.monotonic()
            if isinstance(cells[0], str) or cells != before[0] or stamp - before[1] > _HELD_S:
                ages_s = pylsl.local_clock() - stamp - _offset_s(inlet), time.time() - stamp
                age_s = next((max(0.0, age_s) for age_s in ages_s if -1 < age_s < _OLDEST_S), 0.0)
                deliver(Marker(marker_text(info.type(), cells)[:_LONGEST], source, arrived_s - age_s, arrived_s))
            before = cells, stamp
    # The directory lists a stream for a while after its end. One that is still there afterwards is tried again.
    stop.wait(lsl.FORGOTTEN_S)
    forget()


def _offset_s(inlet: Any) -> float:
    """From the sender's clock to this computer's. It is measured in the background, and is 0 until that is done."""
    with contextlib.suppress(RuntimeError):
        return inlet.time_correction(0.0)
    return 0.0
