"""The folder that holds what the monitor keeps between runs."""

import os
from pathlib import Path

import platformdirs

_CONFIRMED = "confirmed-devices.txt"


def home() -> Path:
    return Path(os.environ.get("WER_MONITOR_HOME") or platformdirs.user_data_dir("wer-monitor", appauthor=False))


def confirmed_devices() -> set[str]:
    file = home() / _CONFIRMED
    return set(file.read_text("utf-8-sig", errors="replace").upper().split()) if file.is_file() else set()


def confirm_device(address: str) -> None:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home() / _CONFIRMED).open("a", encoding="utf-8") as file:
        file.write(f"\n{address.upper()}")
