"""What an open page is told, a few times a second."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...devices.events import Stream
from ...models.estimate import Estimate, Reading
from ...models.features import Status
from ...models.modalities import Modality
from ...models.model import Model
from ..control.desk import Desk
from .traces import Traces, drawn

_SILENT_S = 3.0
_MOST_SCORES = 12


class News:
    """For a dashboard: everybody in brief, and what is new about the one who is `shown`."""

    def __init__(self, desks: Sequence[Desk], shown: Desk | None) -> None:
        self._desks, self._shown, self._traces = desks, shown, Traces()
        self._rows = self._events = 0
        self._described: dict[Modality, str] = {}
        if shown:
            shown.running.watchers += (self._traces,)

    def close(self) -> None:
        if self._shown:
            running = self._shown.running
            running.watchers = tuple(one for one in running.watchers if one is not self._traces)

    def __call__(self) -> dict[str, Any]:
        people, shown = [_in_brief(desk) for desk in self._desks], self._shown
        measured = shown and shown.running.latest and not shown.running.ended
        return {"people": people, **(self._in_full(shown) if shown and measured else {})}

    def _in_full(self, desk: Desk) -> dict[str, Any]:
        running, history = desk.running, desk.history
        with running.turn:
            status, origin, models = desk.status(), running.origin, running.models
            wearable = running.engine.tracks.get(Modality.WEARABLE)
            news = {
                "status": status,
                "rows": history.rows.after(self._rows),
                "events": history.events.after(self._events),
                "electrodes": _electrodes(status["estimate"], history.heard.items()),
                "neighbours": wearable and wearable.neighbours(),
            }
            self._rows, self._events, chunks = history.rows.count, history.events.count, self._traces.take()
        fresh = {name: model for name, model in models.items() if self._described.get(name) != model.id}
        self._described |= {name: model.id for name, model in fresh.items()}
        traces = [drawn(stream, some, origin) for stream, some in chunks.items()] if origin else []
        return news | {"origin": origin, "traces": traces, "cards": {name.value: _card(fresh[name]) for name in fresh}}


def for_participant(desk: Desk) -> dict[str, Any]:
    """Nothing here is an estimate, or comes from one."""
    status = desk.status() if desk.running.latest else {}
    guide = status.get("baseline")
    shown = {key: status.get(key) for key in ("person", "elapsed", "prompt", "rating_scale")}
    return shown | {"phase": guide["phases"][-1] if guide and not guide["over"] else None}


def _in_brief(desk: Desk) -> dict[str, Any]:
    ended, recorder = desk.running.ended, desk.running.recorder
    latest = None if ended else desk.running.latest
    readings = latest.modalities if latest else {}
    return {
        "person": desk.person,
        **{key: getattr(latest, key, None) for key in ("arousal", "valence", "confidence")},
        "modalities": {name: (one.status, one.reason, one.caveat) for name, one in readings.items()},
        "ended": ended,
        "recording_stopped": recorder and recorder.problem,
    }


def _electrodes(estimate: Estimate, heard: Iterable[tuple[Stream, float]]) -> dict[str, str | None]:
    """Each one's fault: "" if it is good, and None if it has not been judged."""
    reading: Reading | None = estimate.modalities.get(Modality.EEG)
    judged = reading and reading.status in (Status.OK, Status.POOR_SIGNAL)
    if not (reading and judged and reading.measures["good_electrodes"] is not None):
        return {name: None for stream, _ in heard for name in stream.electrodes}
    groups = (part.rpartition(": ") for part in str(reading.measures["bad_electrodes"] or "").split("; "))
    faults = {name: fault for fault, _, names in groups for name in names.split()}
    return {
        name: faults.get(name, "") if estimate.time - last < _SILENT_S else "no samples"
        for stream, last in heard
        for name in stream.electrodes
    }


def _card(model: Model) -> dict[str, Any]:
    """With each dataset's first scores. `wer-monitor models` has the rest."""
    card, reference = model.header.card, None
    if model.modality is Modality.WEARABLE:
        from .reference import laid_out

        reference = laid_out(model)
    datasets = dict.fromkeys(score.dataset for score in card.scores)
    each = max(1, _MOST_SCORES // max(1, len(datasets)))
    scores = [score for name in datasets for score in [one for one in card.scores if one.dataset == name][:each]]
    return {
        "id": model.id,
        "provider": model.device,
        **card.model_dump(include={"caveat", "limits", "terms", "sources", "method"}),
        "scores": [score.model_dump() for score in scores],
        "reference": reference,
    }
