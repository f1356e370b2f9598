"""The folder that holds what the monitor keeps between runs, and files that are for their owner alone."""

import hashlib
import io
import os
import secrets
from pathlib import Path

import platformdirs

_CONFIRMED = "confirmed-devices.txt"


def home() -> Path:
    return Path(os.environ.get("WER_MONITOR_HOME") or platformdirs.user_data_dir("wer-monitor", appauthor=False))


def private_folder(path: Path) -> Path:
    """Makes it, and whichever folders above it are missing, for their owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def create_private(path: Path) -> io.FileIO:
    """A new, unbuffered file that only its owner can read."""
    return open(path, "xb", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def write_private(path: Path, content: bytes) -> None:
    """Puts the whole of a file that only its owner can read in the place of `path`, or nothing."""
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with io.BufferedWriter(create_private(partial)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def alias(text: str) -> str:
    """Stands for a person's id or a device in a file's name, where no text of a user's may lead elsewhere."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def confirmed_devices() -> set[str]:
    file = home() / _CONFIRMED
    return set(file.read_text("utf-8-sig", errors="replace").upper().split()) if file.is_file() else set()


def confirm_device(address: str) -> None:
    with (private_folder(home()) / _CONFIRMED).open("a", encoding="utf-8") as file:
        file.write(f"\n{address.upper()}")
