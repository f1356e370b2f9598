"""An E4 through a bridge that publishes one LSL stream for each of its sensors."""

import contextlib
import re
import socket
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from . import e4, lsl
from .events import Kind, Stream
from .link import Band, Link, RouteError

ROUTE = "LSL"
_WORDS = {
    e4.PULSE: ("bvp",),
    e4.EDA: ("gsr", "eda"),
    e4.TEMPERATURE: ("temperature", "temp", "tmp"),
    e4.ACCELERATION: ("accelerometer", "acc"),
}
_POLL_S = 0.03
_RESCAN_S = 0.25


def sensor_of(published: lsl.Published) -> Stream | None:
    """Bridges give no labels, and spell names and types as they like: the rate and width tell an E4 from the rest."""
    words = re.split(r"[^a-z]+", f"{published.type} {published.name}".lower())
    for stream, known in _WORDS.items():
        if (published.rate_hz, published.channels) == (stream.rate_hz, stream.kind.channels) and {*known} & {*words}:
            return stream
    return None


def bands(streams: Iterable[lsl.Published]) -> list[Band]:
    """Sort streams into bands: by their host, and by what their names have in common."""
    by_host: dict[str, dict[str, list[lsl.Published]]] = defaultdict(lambda: defaultdict(list))
    for published in streams:
        if sensor_of(published):
            by_host[published.host][_band_name(published)].append(published)
    found: list[Band] = []
    for host, groups in by_host.items():
        everything = [published for group in groups.values() for published in group]
        # Made-up source ids have nothing in common. One of each sensor, each on its own, is still one band.
        if len(groups) == len(everything) == len({sensor_of(published) for published in everything}) > 1:
            groups = {"e4": everything}
        for name, group in groups.items():
            if any(sensor_of(published) in (e4.PULSE, e4.EDA) for published in group):
                listen = partial(_listen, frozenset(group))
                found.append(Band(ROUTE, name, f"{name}@{host}", listen, local=host == socket.gethostname()))
    return found


def find(duration_s: float) -> list[Band]:
    return bands(lsl.look(duration_s))


def _band_name(published: lsl.Published) -> str:
    """What is left of a stream's source id and name without the word for its sensor."""
    sensor = "|".join(word for words in _WORDS.values() for word in words)
    parts = (
        re.sub(rf"(?i)(?<![a-z])({sensor})(?![a-z])", "", text).strip("-_ ")
        for text in (published.source_id, published.name)
    )
    return "/".join(dict.fromkeys(part for part in parts if part)) or "e4"


def _listen(chosen: frozenset[lsl.Published], link: Link) -> None:
    """Each sensor is picked up whenever it appears, so one that comes late or restarts costs the others nothing."""
    family = {(published.host, _band_name(published)) for published in chosen}
    directory = lsl.Directory()
    inlets: dict[Kind, tuple[Stream, lsl.Inlet]] = {}
    tried: set[str] = set()
    scanned_s = 0.0
    while link.wanted():
        if len(inlets) < len(_WORDS) and time.monotonic() - scanned_s > (_RESCAN_S if inlets else 0):
            scanned_s = time.monotonic()
            offered: dict[Stream, list[lsl.Published]] = defaultdict(list)
            for published in directory.streams():
                stream = sensor_of(published)
                if stream and (published.host, _band_name(published)) in family and published.info.uid() not in tried:
                    offered[stream].append(published)
            for stream, (published, *twins) in offered.items():
                if twins and stream.kind not in inlets:
                    raise RouteError(f"two bridges publish {published.name!r} alike; give each its own source_id")
                if stream.kind not in inlets:
                    with contextlib.suppress(RouteError):
                        inlets[stream.kind] = stream, lsl.Inlet(published)
                    # The directory goes on listing a stream for a while after its end.
                    tried.add(published.info.uid())
        for stream, inlet in list(inlets.values()):
            try:
                stamps, values = inlet.pull()
            except RouteError:
                del inlets[stream.kind]
                if not inlets:
                    raise
                continue
            if len(stamps):
                link.send(stream, stamps, e4.in_standard_units(stream, values))
        time.sleep(_POLL_S)
