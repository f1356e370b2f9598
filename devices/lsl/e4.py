"""An E4 through a bridge that publishes one LSL stream for each of its sensors."""

import math
import re
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import partial

from .. import e4
from ..events import Stream
from ..link import Link, RouteError, Sender
from . import inlets as lsl

ROUTE = "LSL"
_WORDS = {
    e4.PULSE: ("bvp",),
    e4.EDA: ("gsr", "eda"),
    e4.TEMPERATURE: ("temperature", "temp", "tmp"),
    e4.ACCELERATION: ("accelerometer", "acc"),
}
_POLL_S = 0.03


def sensor_of(published: lsl.Published) -> Stream | None:
    """Bridges give no labels, and spell names and types as they like: the rate and width tell an E4 from the rest."""
    words = re.split(r"[^a-z]+", f"{published.type} {published.name}".lower())
    for stream, known in _WORDS.items():
        if (published.rate_hz, published.channels) == (stream.rate_hz, stream.channels) and {*known} & {*words}:
            return stream
    return None


def bands(streams: Iterable[lsl.Published]) -> list[Sender]:
    """Sort streams into bands: by their host, and by what their names have in common."""
    by_host: dict[str, dict[str, list[lsl.Published]]] = defaultdict(lambda: defaultdict(list))
    for published in streams:
        if sensor_of(published):
            by_host[published.host][_band_name(published)].append(published)
    found: list[Sender] = []
    for host, groups in by_host.items():
        everything = [published for group in groups.values() for published in group]
        # Made-up source ids have nothing in common, and change with each restart. One of each sensor is still one band.
        made_up = len(groups) == len(everything) == len({sensor_of(published) for published in everything}) > 1
        identity = _label if made_up else _band_name
        for name, group in ({"e4": everything} if made_up else groups).items():
            if any(sensor_of(published) in (e4.PULSE, e4.EDA) for published in group):
                listen = partial(_listen, partial(_belongs, host, identity, {identity(one) for one in group}))
                found.append(Sender(ROUTE, name, f"{name}@{host}", listen, local=host == socket.gethostname()))
    return found


def find(duration_s: float) -> list[Sender]:
    return bands(lsl.look(duration_s))


def _band_name(published: lsl.Published) -> str:
    """What is left of a stream's source id and name without the word for its sensor."""
    sensor = "|".join(word for words in _WORDS.values() for word in words)
    parts = (
        re.sub(rf"(?i)(?<![a-z])({sensor})(?![a-z])", "", text).strip("-_ ")
        for text in (published.source_id, published.name)
    )
    return "/".join(dict.fromkeys(part for part in parts if part)) or "e4"


def _label(published: lsl.Published) -> str:
    return f"{published.name}/{published.type}"


def _belongs(host: str, identity: Callable[[lsl.Published], str], known: set[str], published: lsl.Published) -> bool:
    return published.host == host and identity(published) in known


def _listen(belongs: Callable[[lsl.Published], bool], link: Link) -> None:
    """Each sensor is picked up whenever it appears, so one that comes late or restarts costs the others nothing."""
    directory = lsl.Directory()
    inlets: dict[Stream, lsl.Inlet] = {}
    # The directory goes on listing a stream for a while after its end, and opening it would hold up the others.
    failed_s: dict[str, float] = defaultdict(lambda: -math.inf)
    while link.wanted():
        if len(inlets) < len(_WORDS):
            listed = [one for one in directory.streams() if time.monotonic() - failed_s[one.uid] > lsl.FORGOTTEN_S]
            for stream, published in _offered(filter(belongs, listed), inlets).items():
                try:
                    inlets[stream] = lsl.Inlet(published)
                except RouteError:
                    failed_s[published.uid] = time.monotonic()
        for stream, inlet in list(inlets.items()):
            try:
                stamps, values = inlet.pull()
            except RouteError:
                failed_s[inlets.pop(stream).uid] = time.monotonic()
                if not inlets:
                    raise
            else:
                if len(stamps):
                    link.send(stream, stamps, e4.in_standard_units(stream, values))
        time.sleep(_POLL_S)


def _offered(streams: Iterable[lsl.Published], have: Container[Stream]) -> dict[Stream, lsl.Published]:
    found: dict[Stream, lsl.Published] = {}
    for published in streams:
        stream = sensor_of(published)
        if stream and stream not in have:
            if stream in found:
                raise RouteError(f"two bridges publish {published.name!r} alike; give each its own source_id")
            found[stream] = published
    return found
