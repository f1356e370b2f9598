"""Leads a person through their baseline: a rest, and a passage to read aloud."""

import logging
import math
import threading
from typing import Any, NamedTuple

from ...devices.errors import MonitorError
from ...devices.events import SetBaseline
from ...models.modalities import SHORTEST_BASELINE_S, Modality
from ...models.wearable.baseline import EVERY_S
from ..running import Running

log = logging.getLogger(__name__)

_NEVER_S = 1e12
_REST = (
    "Rest: sit comfortably, keep your hands still, breathe as usual, and do not talk. "
    "With a headset, keep your eyes open or closed as they will be afterwards."
)
_READING = """Read this aloud in your everyday voice, and start again if time is left.
Any plain text in your own language will do.

    The library opens at nine on weekdays. It stands on the corner, between a bakery
    and the post office. Maps are kept on the ground floor, in wide wooden drawers,
    and newspapers lie on a table by the window. A staircase leads up to the reading
    room, which has twelve desks and a clock. Books may be borrowed for three weeks.
    The bus to the station stops outside every twenty minutes, and the journey takes
    about a quarter of an hour.
"""


class Phase(NamedTuple):
    instruction: str
    seconds: float
    modalities: tuple[Modality, ...]


class Guide:
    """It runs to its end on a thread of its own, whatever becomes of the page or command that started it."""

    def __init__(self, running: Running, rest_s: float, reading_s: float) -> None:
        body = tuple(modality for modality in running.models if modality is not Modality.VOICE)
        phases = [Phase(_REST, rest_s, body)] * bool(body)
        phases += [Phase(_READING, reading_s, (Modality.VOICE,))] * bool(reading_s and Modality.VOICE in running.models)
        if not phases:
            raise MonitorError("This monitor has only a voice, whose baseline is the reading. Leave out --reading 0.")
        for _, seconds, modalities in phases:
            if seconds < (shortest_s := max(SHORTEST_BASELINE_S[modality] for modality in modalities)):
                raise MonitorError(f"A baseline for {' and '.join(modalities)} takes at least {shortest_s} s.")
        self._running, self._phases, self._cancelled = running, phases, False
        self._begun: list[dict[str, Any]] = []
        self._good: dict[str, bool] = {}
        self._problem: str | None = None
        self.over = False
        self._thread = threading.Thread(target=self._lead, args=(self._begin(phases[0]),), name="guide", daemon=True)
        self._thread.start()

    @property
    def state(self) -> dict[str, Any]:
        """`phases` are those that have begun, and `good` says for each modality that is done if it has a baseline."""
        return {
            "over": self.over,
            "cancelled": self._cancelled,
            "phases": [*self._begun],
            "good": {**self._good},
            "kept": bool(self._running.baselines),
            "problem": self._problem,
        }

    def cancel(self) -> None:
        with self._running.turn:
            self._cancelled = not self.over
            self._running.turn.notify_all()
        self._thread.join()

    def _begin(self, phase: Phase) -> SetBaseline:
        with self._running.turn:
            from_s, step_s = math.ceil(self._elapsed_s()), EVERY_S if Modality.WEARABLE in phase.modalities else 1
            rest = SetBaseline(from_s, math.ceil((from_s + phase.seconds) / step_s) * step_s, phase.modalities)
            self._running.handle(rest)
            self._begun.append({"instruction": phase.instruction, "from_s": rest.from_s, "to_s": rest.to_s})
        return rest

    def _lead(self, rest: SetBaseline) -> None:
        try:
            for following in (*self._phases[1:], None):
                if not self._seen_through(rest) or following is None:
                    break
                rest = self._begin(following)
        except OSError as error:
            self._problem = f"The baseline holds for this run, but cannot be kept: {error.filename}: {error.strerror}."
            log.warning("%s", self._problem)
        finally:
            self.over = True

    def _seen_through(self, rest: SetBaseline) -> bool:
        running = self._running
        with running.turn:
            running.turn.wait_for(lambda: self._cancelled or self._elapsed_s() >= rest.to_s)
            if self._elapsed_s() < rest.to_s:
                running.handle(SetBaseline(_NEVER_S, _NEVER_S, rest.modalities))
                return False
            found = {str(name): running.engine.tracks[Modality(name)].extractor.rested() for name in rest.modalities}
        for baseline in filter(None, found.values()):
            if running.baselines:
                running.baselines.keep(baseline)
        self._good |= {name: bool(baseline) for name, baseline in found.items()}
        return True

    def _elapsed_s(self) -> float:
        return self._running.latest.elapsed if self._running.latest else 0.0
