"""The units that streams and files declare, as factors to those of each kind of stream."""

import unicodedata

from .events import Kind


def _factors(*spellings_and_factors: tuple[str, float]) -> dict[str, float]:
    return {spelling: factor for spellings, factor in spellings_and_factors for spelling in spellings.split()}


_VOLTAGE = _factors(("v volt", 1e6), ("mv millivolt", 1e3), ("uv microvolt", 1.0), ("nv nanovolt", 1e-3))
_FACTORS = {
    Kind.EEG: _VOLTAGE,
    Kind.ECG: _VOLTAGE,
    Kind.EDA: _factors(("s siemen", 1e6), ("us microsiemen umho", 1.0), ("ns nanosiemen", 1e-3)),
    Kind.BEATS: _factors(("s sec second", 1.0), ("ms msec millisecond", 1e-3)),
    Kind.TEMPERATURE: _factors(("c °c degc celsius degreescelsius", 1.0)),
    Kind.ACCELERATION: _factors(("g", 1.0), ("mg", 1e-3), ("m/s2 m/s^2", 1 / 9.80665)),
}


def factor(kind: Kind, unit: str) -> float | None:
    """What brings values in `unit` to the kind's own. None where `unit` is not one of that kind's."""
    spelled = "".join(unicodedata.normalize("NFKC", unit).lower().split()).replace("\N{GREEK SMALL LETTER MU}", "u")
    known = _FACTORS.get(kind, {})
    return known.get(spelled) or known.get(spelled.removesuffix("s"))
