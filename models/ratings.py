"""Self-reports, and the scales on which they are given."""

import re

from ..devices.errors import MonitorError

Scale = tuple[float, float]
USUAL_SCALE = "1:9"
"""That of the Self-Assessment Manikin."""
_NUMBER = r"([-+]?\d{1,6}(?:\.\d+)?)"


def scale_of(text: str) -> Scale:
    match = re.fullmatch(rf"\s*{_NUMBER}\s*(?::|\.\.|-|to)\s*{_NUMBER}\s*", text.replace("−", "-"))
    if not match or float(match[1]) >= float(match[2]):
        raise MonitorError(f"The scale {text!r} is not LOW:HIGH, such as 1:9, 1:5, -3:3 or 0:100.")
    return float(match[1]), float(match[2])


def on_axis(name: str, value: float | None, scale: Scale) -> float | None:
    """From -1 to 1."""
    low, high = scale
    if value is not None and not low <= value <= high:
        raise MonitorError(
            f"The {name} {value:g} is not on the scale from {low:g} to {high:g}. Name yours with --scale."
        )
    return None if value is None else round(2 * (value - low) / (high - low) - 1, 9)
