"""Refuses, before any work is done, a file or folder that cannot or should not be written."""

from collections.abc import Sequence
from pathlib import Path

from ..devices.errors import MonitorError

LOCKED = "If a spreadsheet or another program has it open, close that."


def check_file(path: Path, suffixes: Sequence[str], overwrite: bool) -> None:
    if path.suffix.lower() not in suffixes:
        raise MonitorError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise MonitorError(f"{path} is not a file in an existing folder. Make the folder, or choose another name.")
    if path.exists() and not overwrite:
        raise MonitorError(f"{path} exists. Choose another name, or add --overwrite.")
    try:
        if path.is_file():
            path.open("r+b").close()
    except OSError as error:
        raise MonitorError(f"{path} cannot be replaced: {error.strerror}. {LOCKED}") from error


def check_figures(folder: Path | None, overwrite: bool) -> None:
    if folder is None:
        return
    check_folder(folder)
    if not overwrite and any(next(folder.glob(pattern), None) for pattern in ("*.svg", "*.png")):
        raise MonitorError(f"{folder} holds figures already. Choose another folder, or add --overwrite.")


def check_folder(folder: Path) -> None:
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise MonitorError(f"{folder} is not a folder, and cannot be made one. Choose another.")
