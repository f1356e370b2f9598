"""Keeps features on disk, under a hash of the samples and of the code that they came from."""

import contextlib
import hashlib
import logging
import os
import pickle
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from ..devices.home import home, private_folder, write_private
from ..models.wearable.baseline import RULE_FILE

log = logging.getLogger(__name__)

MOST_BYTES, MOST_DAYS = 4 * 10**9, 30
_DIGEST_BYTES = hashlib.sha256().digest_size


@cache
def code_digest() -> str:
    """Of all that a result can depend on. No version number can then be forgotten."""
    digest, bundled = hashlib.sha256(), RULE_FILE.parent
    packages = (bundled.parent.with_name("devices"), bundled.parent, Path(__file__).parent)
    sources = [file for package in packages for file in sorted(package.rglob("*.py"), key=Path.as_posix)]
    for file in (*sources, RULE_FILE, bundled / "speech-detector.onnx", bundled / "whisper-encoder.onnx"):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def place_of(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Path:
    lib: Any = joblib
    return _folder() / lib.hash((code_digest(), np.__version__, work.__module__, work.__name__, arguments), "sha1")


def read(place: Path) -> Any | None:
    """None where it is missing or damaged."""
    with contextlib.suppress(OSError):
        content = memoryview(place.read_bytes())
        if hashlib.sha256(content[_DIGEST_BYTES:]).digest() == bytes(content[:_DIGEST_BYTES]):
            os.utime(place)
            return pickle.loads(content[_DIGEST_BYTES:])
    return None


def write(place: Path, value: object) -> None:
    content = pickle.dumps(value)
    try:
        private_folder(place.parent)
        write_private(place, hashlib.sha256(content).digest() + content)
    except OSError as error:
        _warn(f"Features cannot be kept in {place.parent} ({error.strerror}), and will be computed again next time.")


def trim() -> None:
    """Removes what has not been used for MOST_DAYS, and the least recently used past MOST_BYTES."""
    total, oldest = 0, time.time() - MOST_DAYS * 86_400
    with contextlib.suppress(OSError):  # Another run may be trimming too.
        entries = [(file, file.stat()) for file in _folder().iterdir()]
        for file, facts in sorted(entries, key=lambda entry: -entry[1].st_mtime):
            if (total := total + facts.st_size) > MOST_BYTES or facts.st_mtime < oldest:
                file.unlink()


def _folder() -> Path:
    return home() / "features"


@cache
def _warn(text: str) -> None:
    log.warning(text)
