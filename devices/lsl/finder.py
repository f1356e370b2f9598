"""Sorts what is published into devices."""

import re
import socket
import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ..errors import MonitorError
from ..events import Kind
from ..link import Sender
from ..sharing import shared_call
from . import directory
from . import inlets as lsl
from .channels import Description
from .custom import Custom
from .follow import Follower
from .publishers import E4_WORDS, Make, axis_of, e4_sensor, entries_for, layouts, make_of

ROUTE = "LSL"
_E4_SENSOR = re.compile(rf"(?i)(?<![a-z])({'|'.join(word for words in E4_WORDS.values() for word in words)})(?![a-z])")
_NO_ID = re.compile(r"-?\d{12,}|openbcigui|.*bluemuse.*", re.IGNORECASE)
"""pylsl makes one up in each new process, and these programs give every device the same."""
_HARDWARE_ADDRESS = re.compile(r"(?:[0-9a-f]{2}:){5}[0-9a-f]{2}|(?<=\()[^()]+(?=\))|^muses?-\w+", re.IGNORECASE)
_EMOTIBIT_PARTS = 6

_Identity = tuple[Make, str, str]
"""The make, the host, and what the device's streams have in common there."""


@dataclass(frozen=True)
class Network:
    devices: list[Sender]
    """Those with a refusal included."""
    unused: list[Description]
    """Streams of unknown programs that hold nothing that the monitor knows."""


@shared_call
def find(look_s: float, custom: tuple[Custom, ...] = (), makes: frozenset[Make] = frozenset(Make)) -> Network:
    with directory.opened() as published:
        time.sleep(look_s)
        listed = [one for one in published.streams() if not one.textual and make_of(one.description) in makes]
        return sort(published.described(listed), custom)


def sort(streams: Iterable[lsl.Published], custom: Sequence[Custom] = ()) -> Network:
    groups: dict[_Identity, list[lsl.Published]] = defaultdict(list)
    unused: list[Description] = []
    for published in streams:
        kinds, refusal = _offer(published.description, custom)
        if kinds or refusal:
            groups[_identity(published)].append(published)
        elif make_of(published.description) is Make.OTHER:
            unused.append(published.description)
    devices: list[Sender] = []
    for (make, host, name), group in sorted(_with_nameless_bands(groups).items()):
        offers = [_offer(published.description, custom) for published in group]
        kinds = frozenset(kind for some, _ in offers for kind in some)
        refusal = "" if kinds else offers[0][1]
        first = group[0].description
        # Anybody's thermometer or accelerometer may have the shape of an E4's.
        if make is Make.E4 and not kinds & {Kind.PULSE, Kind.EDA} and not entries_for(first, custom):
            continue
        parts = {Make.E4: len(E4_WORDS), Make.EMOTIBIT: _EMOTIBIT_PARTS}.get(make)
        usable = {_part(published) for published, (some, _) in zip(group, offers, strict=True) if some}
        follower = Follower(partial(_part_of, (make, host, name), {*map(_label, group)}), parts or len(usable), custom)
        shown = {Make.E4: name or "e4", Make.EMOTIBIT: make.value}.get(make, first.name)
        aliases = (name, first.source_id, *_HARDWARE_ADDRESS.findall(f"{first.name} {first.source_id}"))
        address, local = f"{name or shown}@{host}", host == socket.gethostname()
        devices.append(
            Sender(
                ROUTE,
                shown,
                address,
                follower.listen,
                local=local,
                aliases=aliases,
                make=make,
                kinds=kinds,
                refusal=refusal,
            )
        )
    return Network(devices, unused)


def _offer(description: Description, custom: Sequence[Custom]) -> tuple[set[Kind], str]:
    """What the stream gives, or why it cannot."""
    if axis_of(description, custom) is not None:
        return {Kind.ACCELERATION}, ""
    try:
        return {layout.stream.kind for layout in layouts(description, custom)}, ""
    except MonitorError as error:
        return set(), str(error)


def _identity(published: lsl.Published) -> _Identity:
    description = published.description
    make = make_of(description)
    source_id = "" if _NO_ID.fullmatch(description.source_id) else description.source_id
    if make is Make.E4:
        parts = [_E4_SENSOR.sub("", text).strip("-_ ") for text in (description.source_id, description.name)]
    else:
        parts = [description.source_id] if make is Make.EMOTIBIT else [description.name, source_id]
    name = "/".join(dict.fromkeys(part for part in parts if part))
    return make, published.host, name or ("e4" if make is Make.E4 else make.value)


def _with_nameless_bands(groups: dict[_Identity, list[lsl.Published]]) -> dict[_Identity, list[lsl.Published]]:
    """An E4 bridge's made-up source ids have nothing in common. One of each sensor on a host is still one band."""
    merged = dict(groups)
    for host in {host for _, host, _ in groups}:
        identities = [identity for identity in groups if identity[:2] == (Make.E4, host)]
        streams = [published for identity in identities for published in groups[identity]]
        if len(identities) == len(streams) == len({*map(_part, streams)}) > 1:
            merged = {identity: group for identity, group in merged.items() if identity not in identities}
            merged[Make.E4, host, ""] = streams
    return merged


def _label(published: lsl.Published) -> tuple[str, str]:
    return published.description.name, published.description.type


def _part(published: lsl.Published) -> Hashable:
    description = published.description
    return e4_sensor(description) if make_of(description) is Make.E4 else _label(published)


def _part_of(identity: _Identity, labels: set[tuple[str, str]], published: lsl.Published) -> Hashable | None:
    found = _identity(published)
    ours = found == identity if identity[2] else found[:2] == identity[:2] and _label(published) in labels
    return _part(published) if ours and not (published.textual or published.description.too_large) else None
