"""The electrodes of the 10-10 system, under the names that amplifiers and files give them."""

import re

_ROWS = {
    "Fp": "1 z 2",
    "AF": "9 7 5 3 1 z 2 4 6 8 10",
    "F": "9 7 5 3 1 z 2 4 6 8 10",
    "FT": "9 7 8 10",
    "FC": "5 3 1 z 2 4 6",
    "T": "9 7 8 10",
    "C": "5 3 1 z 2 4 6",
    "TP": "9 7 8 10",
    "CP": "5 3 1 z 2 4 6",
    "P": "9 7 5 3 1 z 2 4 6 8 10",
    "PO": "9 7 5 3 1 z 2 4 6 8 10",
    "O": "9 1 z 2 10",
    "I": "z",
}
NAMES = tuple(row + place for row, places in _ROWS.items() for place in places.split())
ULTRACORTEX = ("Fp1", "Fp2", "C3", "C4", "P7", "P8", "O1", "O2", "F7", "F8", "F3", "F4", "T7", "T8", "P3", "P4")
"""Where OpenBCI's GUI expects the channels of a board, which names none."""
_STANDARD = {name.lower(): name for name in NAMES} | {"t3": "T7", "t4": "T8", "t5": "P7", "t6": "P8"}
# A second electrode after the dash would make it a bipolar derivation, which is no one electrode's signal.
_LABEL = re.compile(r"(?:(?:eeg|raw)[\s._:-]*)?([a-z]+\d*)(?:\s*-\s*(?:ref|le|ar|avg|a1|a2|m1|m2))?[\s.]*")


def standard_name(label: str) -> str | None:
    """`EEG T3-REF`, `RAW_T7` and `t7.` are all T7. None for a channel that is no scalp electrode."""
    match = _LABEL.fullmatch(label.strip().lower())
    return _STANDARD.get(match[1]) if match else None
