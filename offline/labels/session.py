"""All of a session's labels. Whatever trains on, scores or reports a session takes its spans from here."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from ...devices.errors import MonitorError
from ...devices.events import Mark, Rating, Tick
from ...devices.home import private_folder, write_private
from ...devices.session.conditions import Condition
from ...devices.session.layout import LABELS, PROMPT
from ...devices.session.reader import Session
from ...devices.table import as_number
from ...models.ratings import Scale
from ..recording import Span
from . import conditions, facereader, spans
from .tables import LabelFile

VIDEO_START = "video start"
_PLACED = ".placed.json"
_MOST_LISTED = 20
_CORRECTION_S = 30.0


class Placing(BaseModel):
    """What a label file does not say itself."""

    at: str | None = None
    """The marker, or the second, at which its time 0 lies."""
    scale: Scale | None = None


@dataclass(frozen=True)
class Sources:
    """Those beside the session's own."""

    files: Sequence[Path] = ()
    placing: Placing = field(default_factory=Placing)
    conditions: Sequence[Condition] = ()
    """The config's."""


@dataclass(frozen=True)
class Labels:
    spans: list[Span]
    """From the session's first sample. Where two overlap, the earlier in this list holds."""
    unmatched: Counter[str]
    notes: list[str]
    ruled: bool
    """Whether any conditions were defined, whether or not they fit."""

    def remarks(self) -> list[str]:
        listed = [f"{text!r}{f' ({count} times)' * (count > 1)}" for text, count in self.unmatched.items()]
        more = f", and {len(listed) - _MOST_LISTED} more" * (len(listed) > _MOST_LISTED)
        unmatched = f"These markers match no condition: {', '.join(listed[:_MOST_LISTED])}{more}."
        return [unmatched] * bool(listed) + self.notes


def labels_of(session: Session, events: Iterable[object], sources: Sources) -> Labels:
    """Files come before ratings, and ratings before conditions.

    The conditions are those of a table, else the config's, else those that the session was recorded with.
    """
    marks, ratings, origin, end_s = list[Mark](), list[Rating](), 0.0, 0.0
    corrected: list[float] = []
    for event in events:
        if isinstance(event, Tick) and event.origin is not None:
            origin, end_s = event.origin, float(event.times[-1]) - event.origin
        elif isinstance(event, Mark) and (event.source or not event.text.startswith(PROMPT)):
            marks.append(event)
        elif isinstance(event, Rating):
            if ratings and _corrects(event, ratings[-1]):
                corrected.append(ratings.pop().time)
            ratings.append(event)
    marks = sorted((replace(mark, time=mark.time - origin) for mark in marks), key=lambda mark: mark.time)
    given = [(LabelFile.open(path), sources.placing) for path in sources.files]
    kept = [
        (LabelFile.open(path), placing)
        for path, placing in _kept(session)
        if path.name not in {*map(_kept_name, sources.files)}
    ]
    tables = [[file for file, _ in files if file.kind == "conditions"] for files in (given, kept)]
    rules = [condition for file in tables[0] or tables[1] for condition in file.conditions()]
    rules = rules or sources.conditions or session.manifest.conditions
    applied = conditions.apply(rules, marks, end_s)
    applied.notes.extend(f"The rating at {time - origin:.0f} s is replaced by the next one." for time in corrected)
    found: list[Span] = []
    for file, placing in given + kept:
        if file.kind == "conditions":
            continue
        zero_s, anchor = _zero_s(file, placing.at, marks)
        applied.unmatched.pop(anchor, None)
        if file.kind == "facereader":
            own = list(facereader.spans_in(file, zero_s))
        else:
            own = list(spans.spans_in(file, session, origin, zero_s, placing.scale))
        outside = sum(span.end_s <= 0 or span.start_s >= end_s for span in own)
        if own and outside == len(own):
            raise MonitorError(
                f"All the spans of {file.path} lie outside {session.folder}, which has {end_s:.0f} s. "
                "Times count from its first sample, unless they are dates."
            )
        if outside or not own:
            applied.notes.append(f"{file.path.name} has {outside or 'no'} spans {'outside' if own else 'for'} it.")
        found += own
    found += (
        Span(r.since - origin, r.time - origin, r.emotion or "", arousal=r.arousal, valence=r.valence, origin="rating")
        for r in ratings
    )
    cut = (
        replace(span, start_s=max(0.0, span.start_s), end_s=min(end_s, span.end_s)) for span in found + applied.spans
    )
    return Labels([span for span in cut if span.length_s > 0], applied.unmatched, applied.notes, bool(rules))


def _corrects(new: Rating, old: Rating) -> bool:
    """It comes at once, is about much the same time, and answers all that the old one did."""
    answers = all(
        getattr(new, name) is not None for name in ("valence", "arousal", "emotion") if getattr(old, name) is not None
    )
    return answers and new.time - old.time <= _CORRECTION_S and old.time - new.since >= 0.75 * (old.time - old.since)


def refuse_shared(files: Sequence[Path], sessions: Sequence[Session]) -> None:
    """Spans belong to one session. Given to several, they would label the others wrongly."""
    people = [session.manifest.person for session in sessions]
    for file in map(LabelFile.open, files if len(sessions) > 1 else ()):
        told_apart = "session" in file.columns or ("person" in file.columns and len({*people}) == len(people))
        if file.kind != "conditions" and not told_apart:
            raise MonitorError(
                f"{file.path} does not say which of the {len(sessions)} sessions it is of. Give it a column 'session' "
                "with the folder's name, or keep it with its session: wer-monitor label SESSION --labels FILE"
            )


def keep(session: Session, path: Path, placing: Placing) -> str:
    """Copies a label file into the session, without other sessions' rows, and says what it has done."""
    file, said = LabelFile.open(path), ""
    content = spans.own_part(file, session) if file.kind == "spans" else path.read_bytes()
    target = private_folder(session.folder / LABELS) / _kept_name(path)
    if target.exists() and target.read_bytes() != content:
        aside = target.replace(target.with_name(f".{target.name}.{secrets.token_hex(3)}.replaced"))
        said = f" It replaces one of that name, which is now {aside.name}."
    write_private(target.with_name(target.name + _PLACED), placing.model_dump_json().encode())
    write_private(target, content)
    return f"Kept {target}.{said} To take it back, delete it."


def _kept_name(path: Path) -> str:
    return path.name.lstrip(".~") or "labels"


def _kept(session: Session) -> Iterator[tuple[Path, Placing]]:
    for path in sorted((session.folder / LABELS).glob("[!.~]*")):
        if path.is_file() and not path.name.endswith(_PLACED):
            placed = path.with_name(path.name + _PLACED)
            try:
                yield path, Placing.model_validate_json(placed.read_bytes()) if placed.exists() else Placing()
            except ValueError as error:
                raise MonitorError(f"{placed} is damaged. Add {path.name} again with `wer-monitor label`.") from error


def _zero_s(file: LabelFile, at: str | None, marks: Sequence[Mark]) -> tuple[float, str]:
    """And the marker that says so. FaceReader's own start time may be that of the analysis, so it is not used."""
    at = at or (VIDEO_START if file.kind == "facereader" else "0s")
    if at.endswith("s") and (seconds := as_number(at[:-1])) is not None:
        return seconds, ""
    if len(found := conditions.matching(at, marks)) != 1:
        raise MonitorError(
            f"{file.path} counts from the marker {at!r}, of which the session has {len(found) or 'none'}. "
            "Say where its time 0 lies with --at: a marker, such as 'button#2', or seconds after the first sample, "
            "such as 12.5s."
        )
    return marks[found[0]].time, marks[found[0]].text
