"""The Empatica E4's sensors, as the vendor's software delivers them by any route."""

from .events import Floats, Kind, Stream

DEVICE = "Empatica E4"

PULSE = Stream(Kind.PULSE, 64.0, DEVICE)
EDA = Stream(Kind.EDA, 4.0, DEVICE)
TEMPERATURE = Stream(Kind.TEMPERATURE, 4.0, DEVICE)
ACCELERATION = Stream(Kind.ACCELERATION, 32.0, DEVICE)

COUNTS_PER_G = 64.0
EDA_STEP_US = 0.00128
"""The smallest change that the band's EDA shows."""
BUTTON = "button"


def in_standard_units(stream: Stream, values: Floats) -> Floats:
    return values / COUNTS_PER_G if stream.kind is Kind.ACCELERATION else values
