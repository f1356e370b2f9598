"""The pages' files. They hold no data, and load nothing from elsewhere."""

from pathlib import Path
from typing import NamedTuple

_FILES = {file.name.removesuffix(".html"): file for file in Path(__file__).with_name("static").iterdir()}
# Not from `mimetypes`, which on Windows takes them from the registry.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class Page(NamedTuple):
    text: str
    type: str


def named(name: str, token: str) -> Page | None:
    """`token` is one of the monitor's own, with which a page asks for its parts."""
    if (file := _FILES.get(name)) and file.suffix in _TYPES:
        return Page(file.read_text("utf-8").replace("{token}", token), _TYPES[file.suffix])
    return None
