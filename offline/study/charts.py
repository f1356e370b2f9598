"""A report's figures."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...devices.events import Floats
from ...models.model import AXES
from ..drawing import BLUE, GREY, ORANGE, Drawing, shortened
from .findings import SERIES, Level, Locked
from .visit import Visit

_LINES = {"arousal": {"color": BLUE, "linestyle": "-"}, "valence": {"color": ORANGE, "linestyle": "--"}}
_MOST_POINTS, _MOST_MARKS, _MOST_NAMES = 1500, 500, 24
_SHADES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", GREY)


def timeline(visit: Visit, conditions: Sequence[str]) -> Drawing:
    def draw(figure: Any) -> None:
        figure.set_size_inches(9, 2.7)
        figure.set_layout_engine(None)
        axes, end = figure.add_axes((0.085, 0.16, 0.9, 0.66)), visit.end_s / 60
        for axis in AXES:
            minutes, values = _thinned(visit.series[axis])
            axes.plot(minutes, values, **_LINES[axis], marker="", linewidth=1.1, label=axis)
            if rated := [
                (one.elapsed_s / 60, value) for one in visit.happenings if (value := getattr(one, axis)) is not None
            ]:
                shape = {"color": _LINES[axis]["color"], "marker": "o" if axis == AXES[0] else "s", "mec": "white"}
                axes.plot(*zip(*rated, strict=True), **shape, linestyle="", label=f"rated {axis}", clip_on=False)
        for at, name in enumerate(conditions):
            spans = [(block.start_s / 60, block.length_s / 60) for block in visit.blocks if block.name == name]
            if spans:
                axes.broken_barh(spans, (-1.05, 2.1), color=_SHADES[at % len(_SHADES)], alpha=0.16, linewidth=0)
        for block in (block for block in visit.blocks if block.length_s > visit.end_s / _MOST_NAMES):
            label = shortened(block.name, int(130 * block.length_s / visit.end_s))
            axes.text((block.start_s + block.end_s) / 120, 1.08, label, ha="center", va="bottom", fontsize=8)
        for kind, shape in (("marker", "|"), ("swap", "x")):
            if times := [one.elapsed_s / 60 for one in visit.happenings if one.kind == kind]:
                times = times[:: math.ceil(len(times) / _MOST_MARKS)]
                axes.plot(
                    times, [-1.05] * len(times), color="black", marker=shape, linestyle="", label=kind, clip_on=False
                )
        for row, modality in enumerate(visit.columns.modalities):
            minutes, values = _thinned(visit.series[f"{modality}.arousal"])
            axes.plot(minutes, 0 * values - 1.2 - 0.16 * row, color=GREY, linewidth=3, marker="", solid_capstyle="butt")
        lanes = {-1.2 - 0.16 * row: name for row, name in enumerate(visit.columns.modalities)}
        axes.set_yticks([1, 0, -1, *lanes], ["+1", "0", "−1", *lanes.values()], fontsize=7)
        axes.axhline(0, color=GREY, linewidth=0.5, marker="")
        axes.set(xlim=(0, end), ylim=(min(lanes) - 0.12, 1.05), xlabel="minutes")
        figure.legend(loc="upper center", ncols=6, fontsize=8)

    return draw


def conditions(levels: Sequence[Level], several: bool) -> Drawing:
    """The fused axes. Grey lines join each person's own means."""
    by_axis = {axis: own for axis in AXES if (own := [level for level in levels if level.series == axis])}

    def draw(figure: Any) -> None:
        count = len(next(iter(by_axis.values())))
        figure.set_size_inches(min(9, len(by_axis) * (2.2 + 0.6 * count)), 3.2)
        for axes, (axis, own) in zip(figure.subplots(1, len(by_axis), squeeze=False)[0], by_axis.items(), strict=True):
            for person in dict.fromkeys(name for level in own for name in level.by_person if several):
                values = [level.by_person.get(person, np.nan) for level in own]
                axes.plot(values, color=GREY, linestyle="-", marker=".", alpha=0.35, linewidth=0.7, markersize=3)
            for at, level in enumerate(own):
                if level.mean is not None:
                    ends = level.interval and np.abs(np.array(level.interval)[:, None] - level.mean)
                    axes.errorbar(
                        at, level.mean, ends, color=_LINES[axis]["color"], marker="o", capsize=4, linewidth=1.8
                    )
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if count > 2 else {}
            axes.set_xticks(range(count), [shortened(level.condition, 24) for level in own], **slant)
            axes.axhline(0, color=GREY, linewidth=0.5, marker="")
            axes.set(xlim=(-0.5, count - 0.5), ylim=(-1.05, 1.05), ylabel=SERIES[axis])

    return draw


def markers(locked: Sequence[Locked]) -> Drawing:
    groups = [[*some] for _, some in itertools.groupby(locked, lambda one: one.marker)]
    columns = min(3, len(groups))
    rows = math.ceil(len(groups) / columns)

    def draw(figure: Any) -> None:
        figure.set_size_inches(1.2 + 2.6 * columns, 0.9 + 1.9 * rows)
        panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, own in itertools.zip_longest(panels, groups):
            axes.set_visible(bool(own))
            for one in own or ():
                axes.plot(one.seconds, one.mean, **_LINES[one.series], marker="", label=one.series)
                axes.fill_between(
                    one.seconds, one.low, one.high, color=_LINES[one.series]["color"], alpha=0.15, linewidth=0
                )
                axes.set_title(f"{shortened(one.marker, 28)} (n = {own[0].markers})", fontsize=9)
            axes.axvline(0, color=GREY, linewidth=0.5, marker="")
            axes.axhline(0, color=GREY, linewidth=0.5, marker="")
        panels[0].legend(fontsize=8)
        figure.supxlabel("seconds from the marker", fontsize=9)
        figure.supylabel("change", fontsize=9)

    return draw


def _thinned(values: Floats) -> tuple[Floats, Floats]:
    """Minutes, and every so many values."""
    step = math.ceil(len(values) / _MOST_POINTS)
    return np.arange(0, len(values), step) / 60, values[::step]
