"""The live view in a terminal."""

import contextlib
import itertools
import time
from collections import deque
from collections.abc import Generator, Iterable, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ...devices.session.recorder import Recorder
from ...models.estimate import Estimate, Reading
from ..terminal import before_question, printable, screen
from . import Output

_BAR, _TRAIL, _MOST_PEOPLE = 30, 60, 50
_LEVELS = "▁▂▃▄▅▆▇█"
_REDRAW_S = 0.1
_MEASURES = {
    "heart_rate_bpm": "heart {:.0f} bpm",
    "rmssd_ms": "RMSSD {:.0f} ms",
    "beat_source": "from {}",
    "eda_us": "EDA {:.2f} µS",
    "temperature_c": "skin {:.1f} °C",
    "good_electrodes": "{:.0f} good electrodes",
    "bad_electrodes": "({})",
    "alpha_uv": "alpha {:.1f} µV",
    "level_db": "level {:.0f} dB",
    "snr_db": "SNR {:.0f} dB",
    "speech_share": "speech {:.0%}",
}


@contextlib.contextmanager
def live_view(recorders: Mapping[str, Recorder | None]) -> Generator[Output]:
    """It appears with the first sample, and leaves the screen to the search whenever that has a question."""
    trail: deque[float | None] = deque(maxlen=_TRAIL)
    latest: dict[str, Estimate] = {}
    drawn_s = 0.0
    live: Live | None = None

    def picture() -> RenderableType:
        if len(recorders) > 1:
            return _overview({person: latest.get(person) for person in recorders}, _state(recorders.values()))
        return Group(*(render(estimate, trail, _state(recorders.values())) for estimate in latest.values()))

    def close(erase: bool = True) -> None:
        nonlocal live
        if live:
            live.transient = erase
            live.stop()
            live = None

    def show(estimates: Sequence[Estimate]) -> None:
        nonlocal drawn_s, live
        if not estimates[-1].elapsed:
            return
        latest[estimates[-1].person] = estimates[-1]
        trail.extend(estimate.arousal for estimate in estimates if estimate.elapsed % 5 == 0)
        if time.monotonic() - drawn_s > _REDRAW_S and screen.acquire(blocking=False):
            try:
                drawn_s = time.monotonic()
                live = live or Live(auto_refresh=False, get_renderable=picture)
                live.start()
                live.refresh()
            finally:
                screen.release()

    before_question.append(close)
    try:
        yield show
    finally:
        before_question.remove(close)
        close(erase=False)


def _state(recorders: Iterable[Recorder | None]) -> Text:
    problems = [recorder.problem for recorder in recorders if recorder]
    if problem := next(filter(None, problems), None):
        return Text(f"RECORDING HAS STOPPED: {problem}", "bold white on red")
    return Text("recording; Ctrl-C stops" if problems else "Ctrl-C stops")


def _overview(people: Mapping[str, Estimate | None], state: Text) -> RenderableType:
    table = Table("person", "arousal", "valence", "confidence", "signals", box=None)
    caveats: dict[str, None] = {}
    for person, estimate in itertools.islice(people.items(), _MOST_PEOPLE):
        cells = ["", "", "", "waiting for a device"]
        if estimate:
            readings = estimate.modalities
            caveats |= dict.fromkeys(f"{name}: {reading.caveat}" for name, reading in readings.items())
            signals = ", ".join(f"{name} {reading.status.replace('_', ' ')}" for name, reading in readings.items())
            axes = (_number(value, "+.2f") for value in (estimate.arousal, estimate.valence))
            cells = [*axes, _number(estimate.confidence, ".2f"), signals]
        table.add_row(*(Text(printable(cell)) for cell in (person, *cells)))
    if len(people) > _MOST_PEOPLE:
        table.add_row(f"and {len(people) - _MOST_PEOPLE:,} more")
    return Panel(Group(table, "", Text(printable("\n".join(caveats)), "italic")), subtitle=state, width=78)


def render(estimate: Estimate, trail: Sequence[float | None], state: Text | None = None) -> RenderableType:
    top = _grid()
    top.add_row("arousal", _signed_bar(estimate.arousal), _number(estimate.arousal, "+.2f"))
    top.add_row("valence", _signed_bar(estimate.valence), _number(estimate.valence, "+.2f"))
    top.add_row("confidence", _bar(estimate.confidence), _number(estimate.confidence, ".2f"))
    spark = "".join(" " if value is None else _LEVELS[min(7, int((value + 1) * 4))] for value in trail)
    lines = _grid()
    lines.add_row("quadrants", _shares(estimate.quadrants))
    if estimate.emotions or "voice" in estimate.modalities:
        lines.add_row("emotions", _shares(estimate.emotions))
    lines.add_row("last 5 min", Text(spark, "cyan"))
    minutes, seconds = divmod(int(estimate.elapsed), 60)
    title = Text(f"{printable(estimate.person)}  {minutes}:{seconds:02}", "bold")
    readings = [_reading(name, reading) for name, reading in estimate.modalities.items()]
    return Panel(Group(top, lines, "", *readings), title=title, subtitle=state, width=78)


def _reading(modality: str, reading: Reading) -> RenderableType:
    """Kept to a few lines, so that three modalities fit a terminal of 24."""
    status = Text.assemble(
        (reading.status.replace("_", " "), "bold green" if reading.classes else "bold yellow"),
        f"   quality {reading.quality:.2f}   ",
        (reading.model, "dim"),
    )
    measures = "   ".join(
        _MEASURES.get(name, f"{name.replace('_', ' ')} {{}}").format(value)
        for name, value in reading.measures.items()
        if value not in (None, "")
    )
    lines = [
        Text(printable(reading.reason or ""), "yellow"),
        _shares(reading.classes) if reading.classes else Text(),
        Text(printable(measures)),
        Text(printable(reading.caveat), "italic"),
    ]
    grid = _grid()
    grid.add_row(Text(modality, "bold"), Group(status, *(line for line in lines if line)))
    return grid


def _shares(shares: dict[str, float] | None) -> Text:
    """The four most probable, in that order."""
    top = sorted((shares or {}).items(), key=lambda item: -item[1])[:4]
    parts = [Text(f"{printable(name)} {share:.2f}", "" if rank else "cyan") for rank, (name, share) in enumerate(top)]
    return Text("   ").join(parts) or Text("-")


def _grid() -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(width=10)
    return grid


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _bar(share: float) -> Text:
    filled = round(share * (_BAR + 1))
    return Text.assemble(("█" * filled, "cyan"), ("·" * (_BAR + 1 - filled), "dim"))


def _signed_bar(value: float | None) -> Text:
    half = _BAR // 2
    left, right = (round(max(0.0, side * (value or 0.0)) * half) for side in (-1, 1))
    return Text.assemble(
        ("·" * (half - left), "dim"),
        ("█" * left, "blue"),
        "│",
        ("█" * right, "dark_orange"),
        ("·" * (half - right), "dim"),
    )
