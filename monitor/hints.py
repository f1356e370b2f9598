"""What a user says of files that do not describe themselves."""

import re
from datetime import timedelta, timezone, tzinfo

from ..devices.electrodes import standard_name
from ..devices.errors import MonitorError
from ..devices.formats.recorded import Hints
from ..devices.limits import MAX_RATE_HZ
from ..devices.lsl.custom import SKIP


def hints_of(electrodes: str | None, sample_rate: float | None, zone: str | None) -> Hints:
    if sample_rate is not None and not 1 <= sample_rate <= MAX_RATE_HZ:
        raise MonitorError(f"--sample-rate {sample_rate:g} is no rate from 1 to {MAX_RATE_HZ} Hz, such as 128.")
    places = () if electrodes is None else _electrodes(electrodes)
    return Hints(places, sample_rate, None if zone is None else _zone(zone))


def _electrodes(text: str) -> tuple[str, ...]:
    others = {SKIP: "", "ecg": "ECG", "eda": "EDA", "ppg": "PPG"}
    names: list[str] = []
    for word in re.split(r"\s*[,;]\s*|\s+", text.strip(" ,;")):
        name = standard_name(word) or others.get(word.lower())
        if name is None:
            raise MonitorError(
                f"--electrodes has {word!r}, which is no electrode of the 10-10 system such as Fp1 or Cz. "
                f"Write ECG, EDA or PPG for those, and {SKIP} for any other channel."
            )
        if name and name in names:
            raise MonitorError(f"--electrodes has {name} twice. Write {SKIP} for one of them.")
        names.append(name)
    return tuple(names)


def _zone(text: str) -> tzinfo:
    from dateutil import tz

    if match := re.fullmatch(r"(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", text.strip().lower()):
        return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
    if re.fullmatch(r"[A-Za-z]+(/[\w+-]+)*", text) and (zone := tz.gettz(text)):
        return zone
    raise MonitorError(
        f"--timezone {text} is not known. Give a name such as Europe/Berlin, or an offset such as +02:00."
    )
