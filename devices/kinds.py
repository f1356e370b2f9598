"""The kinds of stream. The command line reads this before numpy may load."""

from enum import StrEnum


class Kind(StrEnum):
    """What a stream measures, and in which unit."""

    PULSE = "pulse"
    """An optical pulse wave of any scale."""
    BEATS = "beats_s"
    """Beat-to-beat intervals, each stamped at the beat that ends it."""
    EDA = "eda_us"
    EDA_CHANGE = "eda_change_counts"
    """The change in skin conductance since the previous sample, in converter counts. It has no level."""
    TEMPERATURE = "temperature_c"
    ACCELERATION = "acceleration_g"
    """Of the wrist or arm. A head or a chest moves differently, so their motion is left out."""
    ECG = "ecg_uv"
    """One lead, of either polarity."""
    EEG = "eeg_uv"
    """A channel for each of the stream's electrodes, with whatever offset the amplifier has."""
    AUDIO = "audio"
    """Mono at `audio.RATE_HZ`, with full scale at 1."""
