"""Looks for each profile's device on all of its routes side by side, and never takes a stranger's."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence

from ..devices import home
from ..devices.errors import MonitorError
from ..devices.events import Kind
from ..devices.link import Sender
from .config import Profile
from .routes import sought
from .slots import Slot, Slots
from .survey import Survey
from .terminal import one_line, quoted

log = logging.getLogger(__name__)

_PERIOD_S, _IDLE_PERIOD_S = 2.5, 10.0
"""From look to look. One that takes no time may still be costly: PortAudio has to start anew to see a microphone."""
_PAUSE_S = 1.0

Ask = Callable[[str, Sequence[Sender]], Sender | None]
"""Lets the user pick their device of the named sort, or none."""
Look = Callable[[Collection[str]], Survey]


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
        self._slots = Slots(profiles, sources, only_named=shared is not None)
        self._look, self._ask, self._shared = look, ask, shared
        self._survey: Survey | None = None
        self._said: set[str] = set()
        self._take: Callable[[Sender], None] = lambda _: None
        self._first_look = True

    def run(self, stop: threading.Event, take: Callable[[Sender], None]) -> None:
        """Look until each profile has its device, or until `stop`."""
        self._take = take
        log.info("Looking for: %s.", ", ".join(f"{one.noun} ({', '.join(one.routes)})" for one in self._slots.open()))
        while slots := self._slots.open():
            began_s = time.monotonic()
            survey = self._survey = self._look(dict.fromkeys(route for slot in slots for route in slot.routes))
            if stop.is_set():
                return
            self._choose(survey)
            self._explain(survey)
            self._first_look = False
            missing = self._slots.pending or any(not slot.taken for slot in self._slots.open())
            if stop.wait(max(_PAUSE_S, began_s + (_PERIOD_S if missing else _IDLE_PERIOD_S) - time.monotonic())):
                return

    def report(self) -> str:
        """Why there has been no sample."""
        lines = [f"{sender} sent no samples. Switch it off and on." for sender in self._slots.taken()]
        if survey := self._survey:
            lines += [self._not_found(slot, survey, slot.routes) for slot in self._slots.open() if not slot.taken]
        return "\n".join(lines) or "The search has not finished. Give a longer --duration."

    def _choose(self, survey: Survey) -> None:
        """First what is named, then what needs no question, so that an open question holds up as little as it can."""
        for slot in self._slots.open():
            for source in list(self._slots.pending):
                named = [sender for sender in self._slots.candidates(slot, survey) if sender.is_called(source)]
                if named and slot.open:
                    self._settle(slot, named, trusted=not slot.has_rivals(named))
                    if any(sender.is_called(source) for sender in slot.taken):
                        slot.named = True
                        self._slots.pending.remove(source)
        for asking in (False, True):
            for slot in self._slots.open():
                candidates = self._slots.unnamed(slot, survey) if self._slots.may_go_unnamed(slot, survey) else []
                trusted = self._slots.trusted(slot, candidates)
                if trusted and not slot.has_rivals(trusted):
                    self._settle(slot, trusted, trusted=True)
                elif candidates and asking:
                    self._settle(slot, candidates, trusted=False)

    def _settle(self, slot: Slot, candidates: Sequence[Sender], trusted: bool) -> None:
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
                self._slots.declined |= {sender.address for sender in candidates}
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
        if self._first_look or not self._slots.taken():
            raise MonitorError(message)
        self._say(message)

    def _explain(self, survey: Survey) -> None:
        empty = [slot for slot in self._slots.open() if not slot.taken]
        routes = dict.fromkeys(route for slot in empty for route in slot.routes)
        broken = [f"Cannot look on {', '.join(some)}: {cause}." for cause, some in survey.broken(routes).items()]
        if self._first_look and not self._slots.taken() and all(map(survey.is_broken, routes)):
            raise MonitorError("\n".join(broken))
        for cause, message in zip(survey.broken(routes), broken, strict=True):
            self._say(message, cause)
        for slot in self._slots.open():
            for sender in self._slots.in_reach(slot, survey):
                named = any(map(sender.is_called, self._slots.pending))
                if sender.refusal and (named or (sender.local and not self._slots.pending and not self._slots.taken())):
                    self._object(sender.refusal)
                elif sender.refusal and not slot.named:
                    self._say(sender.refusal)
        for slot in empty:
            if any(Kind.EEG in sender.kinds for sender in self._slots.taken()) and slot.only_headsets:
                slot.given_up = True
                self._say(f"The profile {slot.name} takes nothing: a person wears one headset, and one is taken.")
            elif working := [route for route in slot.routes if not survey.is_broken(route)]:
                self._say(f"{self._not_found(slot, survey, working)} Still looking.")
        if self._slots.pending and self._slots.taken():
            self._say(
                f"--source {', '.join(map(repr, self._slots.pending))} matches nothing that can be taken so far. "
                "If a device above is not the one you meant, stop and run: wer-monitor devices"
            )

    def _not_found(self, slot: Slot, survey: Survey, routes: Sequence[str]) -> str:
        wanted = f" called {' or '.join(map(repr, self._slots.pending))}" if self._slots.pending else ""
        findings = "; ".join(survey.finding(route) for route in routes)
        near = self._slots.near_misses(slot, survey)
        remedy = f"Did you mean --source {quoted(near[0].address)}?" if near else f"{sought(routes[0]).remedy}."
        return f"No {slot.noun}{wanted} found ({findings}). {remedy}"

    def _say(self, message: str, about: str = "") -> None:
        if (about or message) not in self._said:
            self._said.add(about or message)
            log.warning("%s", message)
