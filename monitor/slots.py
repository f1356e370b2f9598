"""A place for each profile's device, and the rules on which of those in reach may fill it."""

import difflib
from collections.abc import Mapping, Sequence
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

_ALIKE = 0.8


@dataclass(eq=False)
class Slot:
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

    @property
    def only_headsets(self) -> bool:
        return all(sought(route).modalities == sought(Route.MUSE_BLE).modalities for route in self.routes)

    def has_rivals(self, senders: Sequence[Sender]) -> bool:
        """Whether it has to choose between some of them."""
        return any(
            not (self.takes_several and one.route == other.route == finder.ROUTE) or one.kinds & other.kinds
            for one, other in combinations(senders, 2)
        )


class Slots:
    """One person's. With `only_named`, as among several people, nothing is taken that `sources` does not name."""

    def __init__(self, profiles: Mapping[str, Profile], sources: Sequence[str], only_named: bool) -> None:
        slots = [Slot(name, profile.routes) for name, profile in profiles.items()]
        # A Polar is a heart-rate strap too, and a Muse an LSL stream: the narrower profile chooses first.
        self._slots = sorted(slots, key=lambda slot: (slot.takes_several, Route.HEART_RATE in slot.routes))
        self.pending = list(dict.fromkeys(source for source in sources if source.strip()))
        """The sources that have matched nothing yet."""
        if len(self.pending) > len(slots) and not any(slot.takes_several for slot in slots):
            raise MonitorError(
                f"Each profile takes one device, but --source names {len(self.pending)} for {', '.join(profiles)}. "
                "Add a --profile for each."
            )
        self._only_named = only_named
        self.declined: set[str] = set()
        """The addresses of those that the user has turned down."""

    def open(self) -> list[Slot]:
        return [slot for slot in self._slots if slot.open and (self.pending or not slot.named)]

    def taken(self) -> list[Sender]:
        return [sender for slot in self._slots for sender in slot.taken]

    def in_reach(self, slot: Slot, survey: Survey) -> list[Sender]:
        """Without what another profile has taken or looks for by its make."""
        others = {route for other in self._slots if other is not slot for route in other.routes} - {Route.LSL}
        reserved = {make for route in others for make in MAKES.get(route, ())}
        taken = {sender.address.upper() for sender in self.taken()}
        found: dict[str, Sender] = {}
        for route in slot.routes:
            for sender in survey.senders[route]:
                if sender.address.upper() not in taken and not (route is Route.LSL and sender.make in reserved):
                    found.setdefault(sender.address.upper(), sender)
        return list(found.values())

    def candidates(self, slot: Slot, survey: Survey) -> list[Sender]:
        have = {kind for sender in slot.taken for kind in sender.kinds}
        # A person wears one headset.
        have |= {Kind.EEG} & {kind for sender in self.taken() for kind in sender.kinds}
        return [
            sender
            for sender in self.in_reach(slot, survey)
            if not sender.refusal and sender.address not in self.declined and not sender.kinds & have
        ]

    def unnamed(self, slot: Slot, survey: Survey) -> list[Sender]:
        return _without_echo(self.candidates(slot, survey))

    def trusted(self, slot: Slot, candidates: Sequence[Sender]) -> list[Sender]:
        confirmed = home.confirmed_devices()

        def is_trusted(sender: Sender) -> bool:
            if sender.route == microphone.ROUTE:
                return sender.address == microphone.DEFAULT
            if sender.needs_confirming:
                return sender.address.upper() in confirmed
            # A stream that turns up in mid-measurement may be from the lab next door.
            return not slot.taken or (sender.local and not slot.wary)

        return list(filter(is_trusted, candidates))

    def may_go_unnamed(self, slot: Slot, survey: Survey) -> bool:
        """A source that matches nothing may be mistyped, unless it is for a profile that has nothing in reach."""
        if slot.named or self._only_named:
            return False
        if not self.pending:
            return True
        waiting = [
            other for other in self.open() if other is not slot and not self.trusted(other, self.unnamed(other, survey))
        ]
        return len(waiting) >= len(self.pending) and not self.near_misses(slot, survey)

    def near_misses(self, slot: Slot, survey: Survey) -> list[Sender]:
        def is_near(source: str, text: str) -> bool:
            return source in text or difflib.SequenceMatcher(None, source, text).ratio() > _ALIKE

        return [
            sender
            for sender in self.in_reach(slot, survey)
            if any(
                is_near(source.lower(), text.lower())
                for source in self.pending
                for text in (sender.name, sender.address)
            )
        ]


def _without_echo(senders: list[Sender]) -> list[Sender]:
    """A bridge is a client of the server. If this computer has one of each, they are the same band."""
    bridges = [sender for sender in senders if sender.local and sender.make == Make.E4]
    servers = [sender for sender in senders if sender.route == e4_server.ROUTE]
    return [sender for sender in senders if sender not in bridges or not len(bridges) == len(servers) == 1]
