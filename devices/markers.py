"""Which streams hold markers, live or in a file, and what their samples say."""

import re
from collections.abc import Sequence

from . import e4


def holds_markers(type_: str, rate_hz: float, textual: bool) -> bool:
    return bool(re.search(r"(?i)marker|^(event|trigger|tag)s?$", type_.strip())) or (textual and not rate_hz)


def marker_text(type_: str, cells: Sequence[str | float]) -> str:
    """An E4's bridge sends a number for each press of the button, in a stream of tags."""
    if type_.strip().lower() == "tag" and not isinstance(cells[0], str):
        return e4.BUTTON
    return " ".join(cell if isinstance(cell, str) else f"{cell:.15g}" for cell in cells)
