"""The figures of `evaluate` and of the papers' experiments."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..devices.events import Floats
from ..models.eeg.nodes import NODES
from .drawing import BLUE, GREY, ORANGE, Drawing, shortened
from .pool import Pool

Line = Sequence[tuple[float, float, Sequence[float] | None]]
"""Points with their intervals."""

# Seen from above with the nose up: degrees from the nose, and distance from the crown.
_PLACES = {
    "Fp2": (18, 1), "F8": (54, 1), "T8": (90, 1), "P8": (126, 1), "O2": (162, 1),
    "Fp1": (-18, 1), "F7": (-54, 1), "T7": (-90, 1), "P7": (-126, 1), "O1": (-162, 1),
    "Fz": (0, 0.5), "F4": (39, 0.66), "C4": (90, 0.5), "P4": (141, 0.66), "Pz": (180, 0.5),
    "F3": (-39, 0.66), "C3": (-90, 0.5), "P3": (-141, 0.66), "Cz": (0, 0), "heart": (-140, 1.6), "gsr": (140, 1.6),
}  # fmt: skip


def of_evaluation(summary: Mapping[str, Any], pool: Pool) -> dict[str, Drawing]:
    graphs = [trial.graph for trial in pool.trials if trial.graph]
    drawings = {
        "confusion": confusion(summary["confusion"]),
        "reliability": _reliability(summary["reliability"], summary["calibration_error"]),
        "people": _people(summary["per_person"], summary["chance"]["balanced_accuracy"]),
    }
    return drawings | ({"graph": _graph(graphs)} if graphs else {})


def confusion(counts: Mapping[str, Mapping[str, int]], title: str = "") -> Drawing:
    def draw(figure: Any) -> None:
        table = np.array([list(row.values()) for row in counts.values()], float)
        shares, answers = 100 * table / table.sum(1, keepdims=True), list(next(iter(counts.values())))
        figure.set_size_inches(2.6 + 0.5 * len(answers), 1.9 + 0.5 * len(counts))
        axes = figure.subplots()
        figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=100), label="% of the labelled class", shrink=0.8)
        axes.set_xticks(range(len(answers)), answers, rotation=35, ha="right")
        axes.set_yticks(range(len(counts)), list(counts))
        axes.set(xlabel="estimated", ylabel="labelled", title=title)
        for (row, column), share in np.ndenumerate(shares):
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="white" if share > 55 else "black")

    return draw


def lines(named: Mapping[str, Line], x: str, y: str, title: str) -> Drawing:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for name, points in named.items():
            xs, ys, intervals = zip(*points, strict=True)
            (line,) = axes.plot(xs, ys, label=name)
            if all(intervals):
                axes.fill_between(xs, *np.array(intervals).T, color=line.get_color(), alpha=0.1, linewidth=0)
        axes.set(xlabel=x, ylabel=y, title=title)
        axes.legend()

    return draw


def _reliability(bins: Sequence[Mapping[str, float]], error: float | None) -> Drawing:
    def draw(figure: Any) -> None:
        above, below = figure.subplots(2, sharex=True, height_ratios=(4, 1))
        sure, right, shares = ([one[key] for one in bins] for key in ("probability", "right", "share"))
        above.plot((0, 1), (0, 1), color=GREY, linestyle="--", marker="", label="perfectly calibrated")
        above.plot(
            sure, right, color=BLUE, marker="o", label=f"model: error {error or 0:.3f}" if bins else "no estimates"
        )
        above.set(xlim=(0, 1), ylim=(0, 1.02), ylabel="share that was right")
        above.legend()
        below.bar(sure, shares, 0.03, color=BLUE)
        below.set(xlabel="probability of the estimated class", ylabel="share")

    return draw


def _people(people: Sequence[Mapping[str, Any]], chance: float | None) -> Drawing:
    def draw(figure: Any) -> None:
        ordered = sorted(people, key=lambda person: person["balanced_accuracy"])
        figure.set_size_inches(5.5, min(100, 1.3 + 0.17 * len(people)))
        axes, places = figure.subplots(), range(len(people))
        for key, label, colour, marker in (("", "model", BLUE, "o"), ("logistic_", "logistic", ORANGE, "x")):
            if None not in (values := [person[f"{key}balanced_accuracy"] for person in ordered]):
                axes.plot(values, places, color=colour, marker=marker, linestyle="", label=label, markersize=5)
        if chance:
            axes.axvline(chance, color=GREY, linestyle="--", marker="", label="chance")
        axes.set_yticks(places, [shortened(person["person"], 40) for person in ordered], fontsize=7)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.7, len(people) - 0.3), xlabel="balanced accuracy")
        axes.grid(axis="y", linewidth=0.3)
        figure.legend(loc="outside upper center", ncols=3)

    return draw


def _graph(graphs: Sequence[tuple[list[str], Floats]]) -> Drawing:
    """The mean over people, beside the strongest edges on the head."""
    names = [name for name in NODES if any(name in own for own, _ in graphs)]
    totals = np.zeros((2, len(names), len(names)))
    for own, weights in graphs:
        places = np.ix_(*[[names.index(name) for name in own]] * 2)
        totals[0][places] += weights
        totals[1][places] += 1
    mean = np.where(np.eye(len(names)), np.nan, totals[0] / totals[1].clip(1))

    def draw(figure: Any) -> None:
        figure.set_size_inches(9.5, 4.4)
        matrix, head = figure.subplots(1, 2)
        figure.colorbar(matrix.imshow(mean, "Blues", vmin=0), label="mean weight, without a node's own", shrink=0.8)
        matrix.set_xticks(range(len(names)), names, rotation=90)
        matrix.set_yticks(range(len(names)), names)
        angles, radii = np.array([_PLACES[name] for name in names]).T
        points = (radii * np.array([np.sin(np.radians(angles)), np.cos(np.radians(angles))])).T
        around = np.linspace(0, 2 * math.pi, 100)
        head.plot(
            1.18 * np.sin(around), 1.18 * np.cos(around), (-0.1, 0, 0.1), (1.17, 1.3, 1.17), color=GREY, marker=""
        )
        pairs, both = np.column_stack(np.triu_indices(len(names), 1)), (mean + mean.T)[np.triu_indices(len(names), 1)]
        strongest = np.argsort(-both)[: 2 * len(names)]
        for at in strongest:
            head.plot(*points[pairs[at]].T, color=BLUE, marker="", linewidth=3 * (both[at] / both.max()) ** 2)
        for name, point in zip(names, points, strict=True):
            head.text(
                *point,
                name,
                ha="center",
                va="center",
                fontsize=7,
                bbox={"boxstyle": "circle", "fc": "white", "ec": GREY},
            )
        head.set(aspect=1, title=f"the {len(strongest)} strongest edges", xlim=(-1.35, 1.35), ylim=(-1.4, 1.35))
        head.axis("off")

    return draw
