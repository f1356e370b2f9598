"""Follows the streams of one device as they come and go, and hands their samples on."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import MonitorError
from ..events import Floats
from ..link import Link, RouteError
from . import directory
from . import inlets as lsl
from .axes import Axes
from .channels import Layout
from .checks import Checks
from .custom import Custom
from .publishers import axis_of, layouts

log = logging.getLogger(__name__)

POLL_S = 0.2
"""Features leave their newest samples half a second to arrive, and the sender needs the rest of that."""
_TRIAL_S = 1.5

Part = Callable[[lsl.Published], Hashable | None]
"""Which of the device's streams this is. None for anybody else's."""


@dataclass
class _Tap:
    uid: str
    inlet: lsl.Inlet
    layouts: list[Layout]
    axis: int | None
    checks: Checks


@dataclass
class Follower:
    part_of: Part
    parts: int
    """While fewer are followed, the network is searched for the rest."""
    custom: Sequence[Custom]
    _said: set[str] = field(default_factory=set[str])
    _listed: Sequence[lsl.Published] = ()
    _own: Sequence[tuple[Hashable, lsl.Published]] = ()
    _tried_s: dict[str, float] = field(default_factory=dict[str, float])
    """The directory goes on listing a stream for a while after its end, and opening it would hold up the others."""

    def listen(self, link: Link) -> None:
        """Each stream is picked up whenever it appears, so one that comes late or restarts costs the others nothing."""
        taps: dict[Hashable, _Tap] = {}
        axes = Axes()
        self._tried_s.clear()
        with directory.opened() as published:
            while True:
                if len(taps) < self.parts:
                    self._pick_up(published.streams(), taps)
                for part, tap in list(taps.items()):
                    try:
                        self._pass_on(tap, axes, link)
                    except RouteError:
                        self._tried_s[taps.pop(part).uid] = time.monotonic()
                        if not taps:
                            raise
                # Only after pulling: if this process was held up, what seems a silence is a backlog.
                if not link.wanted():
                    return
                time.sleep(POLL_S)

    def _pick_up(self, listed: Sequence[lsl.Published], taps: dict[Hashable, _Tap]) -> None:
        if listed is not self._listed:
            self._listed = listed
            self._own = [(part, one) for one in listed if (part := self.part_of(one)) is not None]
        since_s = time.monotonic() - directory.FORGOTTEN_S
        self._tried_s = {uid: at_s for uid, at_s in self._tried_s.items() if at_s > since_s}
        offered: dict[Hashable, list[_Tap]] = defaultdict(list)
        for part, published in self._own:
            if part not in taps and published.uid not in self._tried_s:
                self._tried_s[published.uid] = time.monotonic()
                if tap := self._open(published):
                    offered[part].append(tap)
        if any(len(twins) > 1 for twins in offered.values()):
            time.sleep(_TRIAL_S)
        for part, twins in offered.items():
            # A stream may outlive its device, and then looks just like the one that replaces it.
            alive = twins if len(twins) == 1 else [tap for tap in twins if tap.inlet.has_samples]
            if len(alive) == 1:
                taps[part] = alive[0]
            elif alive:
                name = alive[0].inlet.description.name
                self._say(f"Two senders publish {name!r} alike, so neither is used. Give each its own source_id.")

    def _open(self, published: lsl.Published) -> _Tap | None:
        try:
            inlet = lsl.Inlet(published)
            found, axis = layouts(inlet.description, self.custom), axis_of(inlet.description, self.custom)
            if not found and axis is None:
                return None
            inlet.open()
        except RouteError:
            return None
        except MonitorError as error:
            self._say(str(error))
            return None
        for layout in found:
            self._say(layout.note)
        return _Tap(published.uid, inlet, found, axis, Checks(inlet.description, found, self._say))

    def _pass_on(self, tap: _Tap, axes: Axes, link: Link) -> None:
        stamps, values = tap.inlet.pull()
        if not len(stamps):
            return
        trusted = tap.checks.allow(stamps, values)
        for layout in tap.layouts:
            converted: Floats = layout.convert(values)
            link.send(layout.stream, stamps, converted if trusted else np.full_like(converted, np.nan))
        if tap.axis is not None and (joined := axes.join(tap.axis, stamps, values[:, 0].astype(float))):
            link.send(Axes.stream(tap.inlet.description.rate_hz), *joined)

    def _say(self, message: str) -> None:
        if message and message not in self._said:
            self._said.add(message)
            log.warning("%s", message)
