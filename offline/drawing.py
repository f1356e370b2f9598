"""The look of every figure, and its files."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..devices.home import private_folder, write_private

Drawing = Callable[[Any], None]
"""Fills a matplotlib figure."""

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"
_STYLE = {
    # People's ids are text, also with a $ in them.
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "svg.fonttype": "none",
    "svg.hashsalt": "wer-monitor",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, '#009e73', '#cc79a7', GREY]}, marker={[*'os^Dx']})",
}


def rendered(draw: Drawing, suffixes: Sequence[str]) -> dict[str, bytes]:
    lib: Any = matplotlib
    found: dict[str, bytes] = {}
    with lib.rc_context(_STYLE), warnings.catch_warnings():
        # An SVG's text is drawn with its viewer's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure: Any = Figure((5, 4), layout="constrained")
        draw(figure)
        for suffix in suffixes:
            figure.savefig(content := io.BytesIO(), format=suffix[1:], dpi=200)
            found[suffix] = content.getvalue()
    return found


def save(drawings: Mapping[str, Drawing], folder: Path) -> None:
    for name, draw in drawings.items():
        for suffix, content in rendered(draw, (".svg", ".png")).items():
            write_private(private_folder(folder) / f"{name}{suffix}", content)


def shortened(text: str, most: int) -> str:
    """Users' text as one line that an SVG can hold."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
