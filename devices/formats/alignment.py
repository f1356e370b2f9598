"""Puts one person's files on one timeline."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain
from pathlib import Path

from ..errors import MonitorError
from ..events import Chunk, Kind, Mark
from .recorded import LATEST_UNIX, Clock, Recorded, merged, shifted

log = logging.getLogger(__name__)

_ZONE_DOUBT_S = 25 * 60
"""Files that start this far apart could be in step under another time zone."""


@dataclass
class _File:
    path: Path
    kinds: frozenset[Kind]
    clock: Clock
    events: Iterator[Chunk | Mark]
    first: float
    """When its first sample was taken, on its own clock."""
    start: float
    """The same on the timeline."""

    @property
    def role(self) -> frozenset[Kind]:
        """Files of one role cannot have been recorded at once."""
        return next((frozenset({kind}) for kind in (Kind.EEG, Kind.AUDIO) if kind in self.kinds), self.kinds)


def aligned(recordings: Sequence[tuple[Path, Recorded]], zone: tzinfo | None) -> Recorded:
    """Files with a clock go by it. One without follows the file of its role before it, or starts with the earliest."""
    unusable = [recorded.unusable for _, recorded in recordings if recorded.unusable]
    if not any(recorded.kinds for _, recorded in recordings):
        raise MonitorError("; ".join(unusable or [f"{recordings[0][0]} has only markers, and no signal"]) + ".")
    if unusable:
        log.warning("Left out: %s.", "; ".join(unusable))
    files = [file for path, recorded in recordings if (file := _opened(path, recorded, zone))]
    roles = dict.fromkeys(file.role for file in files)
    lanes = [lane for role in roles for lane in _lanes([file for file in files if file.role == role])]
    timed = [lane[0] for lane in lanes if lane[0].clock is not Clock.NONE and lane[0].kinds]
    origin = min((file.start for file in timed), default=0.0)
    for first, *_ in lanes:
        if first.clock is Clock.NONE:
            first.start = origin
    if zone is None:
        _check_zone(timed)
    _report([lane for lane in lanes if lane[0].kinds], zone)
    events = merged([(str(lane[0].path), _in_turn(lane)) for lane in lanes], "Replay them one by one.")
    return Recorded(
        frozenset(kind for file in files for kind in file.kinds), Clock.UNIX if timed else Clock.NONE, events
    )


def _opened(path: Path, recorded: Recorded, zone: tzinfo | None) -> _File | None:
    events, early = iter(recorded.events), list[Chunk | Mark]()
    for event in events:
        early.append(event)
        if isinstance(event, Chunk):
            break
    if recorded.kinds and not (early and isinstance(early[-1], Chunk)):
        raise MonitorError(f"{path} holds no samples.")
    if not early:
        return None
    start = first = early[-1].time
    if not abs(first) < LATEST_UNIX or (recorded.clock is Clock.LOCAL and first < 86_400):
        raise MonitorError(f"{path} starts at an impossible time. Use the file as it was exported.")
    if recorded.clock is Clock.LOCAL:
        start -= _offset(first, zone).total_seconds()
    return _File(path, recorded.kinds, recorded.clock, chain(early, events), first, start)


def _offset(local: float, zone: tzinfo | None) -> timedelta:
    wall = datetime.fromtimestamp(local, UTC).replace(tzinfo=zone)
    return (wall if zone else wall.astimezone()).utcoffset() or timedelta()


def _lanes(files: list[_File]) -> list[list[_File]]:
    """The files of one role: in one lane if they must follow each other, else each in its own."""
    # A start that several files share was put there to hide the true one.
    local = [file.start for file in files if file.clock is Clock.LOCAL and file.first % 1 == 0]
    unknown = any(file.clock is Clock.NONE for file in files) or len(set(local)) < len(local)
    return [files] if unknown and files[0].kinds else [[file] for file in files]


def _check_zone(files: list[_File]) -> None:
    local, unix = ([file for file in files if file.clock is clock] for clock in (Clock.LOCAL, Clock.UNIX))
    pairs = [(one, other) for one in local for other in unix]
    if not pairs:
        return
    one, other = min(pairs, key=lambda pair: abs(pair[0].start - pair[1].start))
    apart_s = one.start - other.start
    if abs(apart_s) > _ZONE_DOUBT_S:
        fitting_s = round((one.first - other.start) / 1800) * 1800
        advice = f"; with {_spelled(fitting_s)} they would start together" if abs(fitting_s) <= 14 * 3600 else ""
        raise MonitorError(
            f"{one.path} has local times and names no time zone. In this computer's "
            f"({_spelled(one.first - one.start)}) it starts {_apart(apart_s)} {other.path}. "
            f"Say with --timezone where it was recorded{advice}."
        )


def _spelled(offset_s: float) -> str:
    hours, minutes = divmod(round(abs(offset_s) / 60), 60)
    return f"{'-' if offset_s < 0 else '+'}{hours:02}:{minutes:02}"


def _apart(seconds: float) -> str:
    return f"{timedelta(seconds=round(abs(seconds)))} {'before' if seconds < 0 else 'after'}"


def _report(lanes: list[list[_File]], zone: tzinfo | None) -> None:
    said: list[str] = []
    earliest = min((lane[0] for lane in lanes), key=lambda file: (file.start, file.clock is Clock.NONE))
    timed = [lane[0] for lane in lanes if lane[0] is not earliest and lane[0].clock is not Clock.NONE]
    if timed:
        starts = ", ".join(f"{file.path.name} at {file.start - earliest.start:.1f} s" for file in timed)
        said.append(f"The files are aligned by their clocks: {earliest.path.name} starts at 0 s, {starts}.")
    for first, *later in lanes:
        if first is not earliest and first.clock is Clock.NONE:
            said.append(f"{first.path} has no clock, so it starts together with {earliest.path}.")
        if later:
            names = ", ".join(str(file.path) for file in later[:3]) + (f" and {len(later) - 3} more" * (len(later) > 3))
            said.append(f"No clock tells them apart, so {first.path} is followed at once by {names}.")
    clocks = {lane[0].clock: lane[0] for lane in lanes}
    if Clock.UNIX in clocks and Clock.LOCAL in clocks:
        whose = "the given" if zone else "this computer's"
        offset_s = clocks[Clock.LOCAL].first - clocks[Clock.LOCAL].start
        said.append(f"Local times are read in {whose} time zone ({_spelled(offset_s)}).")
    if said:
        log.info("%s", " ".join(said))


def _in_turn(lane: list[_File]) -> Iterator[Chunk | Mark]:
    start = end = lane[0].start
    for file in lane:
        for event in shifted(file.events, start - file.first):
            if isinstance(event, Chunk):
                end = max(end, float(event.times[-1]) + 1 / (event.stream.rate_hz or 1000))
            yield event
        start = end
