"""Looks for each profile's device on all of its routes side by side, and never takes a stranger's."""

import difflib
import logging
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from ..devices import e4_server, home, microphone
from ..devices.errors import MonitorError
from ..devices.events import Kind
from ..devices.link import Sender
from ..devices.lsl import finder
from ..devices.lsl.publishers import Make
from .config import Profile
from .routes import MAKES, Route, sought
from .survey import Survey
from .terminal import one_line, quoted

log = logging.getLogger(__name__)

_PAUSE_S, _IDLE_PAUSE_S = 1.0, 8.0
_ALIKE = 0.8

Ask = Callable[[str, Sequence[Sender]], Sender | None]
"""Lets the user pick their device of the named sort, or none."""
Look = Callable[[Collection[str]], Survey]


@dataclass(eq=False)
class _Slot:
    """A profile's place for a device. With the route `lsl`, there is one for each kind of signal."""

    name: str
    routes: Sequence[str]
    taken: list[Sender] = field(default_factory=list[Sender])
    named: bool = False
    """`--source` has spoken for it."""
    wary: bool = False
    """Other people's devices are about."""
    given_up: bool = False

    @property
    def open(self) -> bool:
        return not self.given_up and (not self.taken or (self.taken[0].route == finder.ROUTE and self.takes_several))

    @property
    def takes_several(self) -> bool:
        return Route.LSL in self.routes

    @property
    def noun(self) -> str:
        return " or ".join(dict.fromkeys(sought(route).noun for route in self.routes))


class Search:
    def __init__(
        self,
        profiles: Mapping[str, Profile],
        sources: Sequence[str],
        look: Look,
        ask: Ask | None,
        shared: dict[str, Search] | None = None,
    ) -> None:
        """`shared` has what the searches of several people have taken, by address. Those take only what is named."""
        slots = [_Slot(name, profile.routes) for name, profile in profiles.items()]
        # A Polar is a heart-rate strap too, and a Muse an LSL stream: the narrower profile chooses first.
        self._slots = sorted(slots, key=lambda slot: (slot.takes_several, Route.HEART_RATE in slot.routes))
        self._pending = list(dict.fromkeys(source for source in sources if source.strip()))
        if len(self._pending) > len(slots) and not any(slot.takes_several for slot in slots):
            raise MonitorError(
                f"Each profile takes one device, but --source names {len(self._pending)} for {', '.join(profiles)}. "
                "Add a --profile for each."
            )
        self._look, self._ask, self._shared = look, ask, shared
        self._survey: Survey | None = None
        self._declined: set[str] = set()
        self._said: set[str] = set()
        self._take: Callable[[Sender], None] = lambda _: None
        self._first_look = True

    def run(self, stop: threading.Event, take: Callable[[Sender], None]) -> None:
        """Look until each profile has its device, or until `stop`."""
        self._take = take
        log.info("Looking for: %s.", ", ".join(f"{slot.noun} ({', '.join(slot.routes)})" for slot in self._slots))
        while slots := self._open():
            survey = self._survey = self._look(dict.fromkeys(route for slot in slots for route in slot.routes))
            if stop.is_set():
                return
            self._choose(survey)
            self._explain(survey)
            self._first_look = False
            missing = self._pending or any(not slot.taken for slot in self._open())
            if stop.wait(_PAUSE_S if missing else _IDLE_PAUSE_S):
                return

    def report(self) -> str:
        """Why there has been no sample."""
        lines = [f"{sender} sent no samples. Switch it off and on." for sender in self._taken()]
        if survey := self._survey:
            lines += [self._not_found(slot, survey, slot.routes) for slot in self._open() if not slot.taken]
        return "\n".join(lines) or "The search has not finished. Give a longer --duration."

    def _open(self) -> list[_Slot]:
        return [slot for slot in self._slots if slot.open and (self._pending or not slot.named)]

    def _taken(self) -> list[Sender]:
        return [sender for slot in self._slots for sender in slot.taken]

    def _choose(self, survey: Survey) -> None:
        """First what is named, then what needs no question, so that an open question holds up as little as it can."""
        for slot in self._open():
            for source in list(self._pending):
                named = [sender for sender in self._candidates(slot, survey) if sender.is_called(source)]
                if named and slot.open:
                    self._settle(slot, named, trusted=not _rivals(slot, named))
                    if any(sender.is_called(source) for sender in slot.taken):
                        slot.named = True
                        self._pending.remove(source)
        for asking in (False, True):
            for slot in self._open():
                candidates = self._unnamed(slot, survey) if self._may_go_unnamed(slot, survey) else []
                trusted = self._trusted(slot, candidates)
                if trusted and not _rivals(slot, trusted):
                    self._settle(slot, trusted, trusted=True)
                elif candidates and asking:
                    self._settle(slot, candidates, trusted=False)

    def _settle(self, slot: _Slot, candidates: Sequence[Sender], trusted: bool) -> None:
        if not trusted:
            slot.wary = True
            if self._ask is None:
                several = len(candidates) > 1
                cause = "Several devices are in reach" if several else "This device has not been confirmed as yours"
                listed = "".join(
                    f"\n  --source {quoted(one.address)}    {one_line(one.name)}, over {one.route}"
                    for one in candidates
                )
                each = ", once for each of yours" if several and slot.takes_several else ""
                self._object(f"{cause}. For the profile {slot.name}, choose with --source{each}:{listed}")
                return
            chosen = self._ask(slot.noun, candidates)
            if chosen is None:
                self._declined |= {sender.address for sender in candidates}
            candidates = [chosen] if chosen else []
        for sender in candidates:
            if self._shared is not None and self._shared.setdefault(sender.address.upper(), self) is not self:
                self._object(f"{sender} is another person's already. Mend 'source' under 'people' in the config.")
                continue
            if sender.needs_confirming and sender.address.upper() not in home.confirmed_devices():
                home.confirm_device(sender.address)
            slot.taken.append(sender)
            log.info("Took %s.", sender)
            self._take(sender)

    def _object(self, message: str) -> None:
        """Once a measurement is under way, it is worth more than the device that is missing."""
        if self._first_look or not self._taken():
            raise MonitorError(message)
        self._say(message)

    def _in_reach(self, slot: _Slot, survey: Survey) -> list[Sender]:
        """Without what another profile has taken or looks for by its make."""
        others = {route for other in self._slots if other is not slot for route in other.routes} - {Route.LSL}
        reserved = {make for route in others for make in MAKES.get(route, ())}
        taken = {sender.address.upper() for sender in self._taken()}
        found: dict[str, Sender] = {}
        for route in slot.routes:
            for sender in survey.senders[route]:
                if sender.address.upper() not in taken and not (route is Route.LSL and sender.make in reserved):
                    found.setdefault(sender.address.upper(), sender)
        return list(found.values())

    def _candidates(self, slot: _Slot, survey: Survey) -> list[Sender]:
        have = {kind for sender in slot.taken for kind in sender.kinds}
        # A person wears one headset.
        have |= {Kind.EEG} & {kind for sender in self._taken() for kind in sender.kinds}
        return [
            sender
            for sender in self._in_reach(slot, survey)
            if not sender.refusal and sender.address not in self._declined and not sender.kinds & have
        ]

    def _unnamed(self, slot: _Slot, survey: Survey) -> list[Sender]:
        return _without_echo(self._candidates(slot, survey))

    def _trusted(self, slot: _Slot, candidates: Sequence[Sender]) -> list[Sender]:
        confirmed = home.confirmed_devices()

        def is_trusted(sender: Sender) -> bool:
            if sender.route == microphone.ROUTE:
                return sender.address == microphone.DEFAULT
            if sender.needs_confirming:
                return sender.address.upper() in confirmed
            # A stream that turns up in mid-measurement may be from the lab next door.
            return not slot.taken or (sender.local and not slot.wary)

        return list(filter(is_trusted, candidates))

    def _may_go_unnamed(self, slot: _Slot, survey: Survey) -> bool:
        """A source that matches nothing may be mistyped, unless it is for a profile that has nothing in reach."""
        if slot.named or self._shared is not None:
            return False
        if not self._pending:
            return True
        waiting = [
            other
            for other in self._open()
            if other is not slot and not self._trusted(other, self._unnamed(other, survey))
        ]
        return len(waiting) >= len(self._pending) and not self._near_misses(slot, survey)

    def _near_misses(self, slot: _Slot, survey: Survey) -> list[Sender]:
        def is_near(source: str, text: str) -> bool:
            return source in text or difflib.SequenceMatcher(None, source, text).ratio() > _ALIKE

        return [
            sender
            for sender in self._in_reach(slot, survey)
            if any(
                is_near(source.lower(), text.lower())
                for source in self._pending
                for text in (sender.name, sender.address)
            )
        ]

    def _explain(self, survey: Survey) -> None:
        empty = [slot for slot in self._open() if not slot.taken]
        routes = dict.fromkeys(route for slot in empty for route in slot.routes)
        broken = [f"Cannot look on {', '.join(some)}: {cause}." for cause, some in survey.broken(routes).items()]
        if self._first_look and not self._taken() and all(map(survey.is_broken, routes)):
            raise MonitorError("\n".join(broken))
        for cause, message in zip(survey.broken(routes), broken, strict=True):
            self._say(message, cause)
        for slot in self._open():
            for sender in self._in_reach(slot, survey):
                named = any(map(sender.is_called, self._pending))
                if sender.refusal and (named or (sender.local and not self._pending and not self._taken())):
                    self._object(sender.refusal)
                elif sender.refusal and not slot.named:
                    self._say(sender.refusal)
        for slot in empty:
            if any(Kind.EEG in sender.kinds for sender in self._taken()) and _only_headsets(slot):
                slot.given_up = True
                self._say(f"The profile {slot.name} takes nothing: a person wears one headset, and one is taken.")
            elif working := [route for route in slot.routes if not survey.is_broken(route)]:
                self._say(f"{self._not_found(slot, survey, working)} Still looking.")
        if self._pending and self._taken():
            self._say(
                f"--source {', '.join(map(repr, self._pending))} matches nothing that can be taken so far. "
                "If a device above is not the one you meant, stop and run: wer-monitor devices"
            )

    def _not_found(self, slot: _Slot, survey: Survey, routes: Sequence[str]) -> str:
        wanted = f" called {' or '.join(map(repr, self._pending))}" if self._pending else ""
        findings = "; ".join(survey.finding(route) for route in routes)
        near = self._near_misses(slot, survey)
        remedy = f"Did you mean --source {quoted(near[0].address)}?" if near else f"{sought(routes[0]).remedy}."
        return f"No {slot.noun}{wanted} found ({findings}). {remedy}"

    def _say(self, message: str, about: str = "") -> None:
        if (about or message) not in self._said:
            self._said.add(about or message)
            log.warning("%s", message)


def _rivals(slot: _Slot, senders: Sequence[Sender]) -> bool:
    """Whether the slot has to choose between some of them."""
    return any(
        not (slot.takes_several and one.route == other.route == finder.ROUTE) or one.kinds & other.kinds
        for one, other in combinations(senders, 2)
    )


def _only_headsets(slot: _Slot) -> bool:
    return all(sought(route).modalities == sought(Route.MUSE_BLE).modalities for route in slot.routes)


def _without_echo(senders: list[Sender]) -> list[Sender]:
    """A bridge is a client of the server. If this computer has one of each, they are the same band."""
    bridges = [sender for sender in senders if sender.local and sender.make == Make.E4]
    servers = [sender for sender in senders if sender.route == e4_server.ROUTE]
    return [sender for sender in senders if sender not in bridges or not len(bridges) == len(servers) == 1]
