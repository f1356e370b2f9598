"""The bytes of XDF chunks, with a stamp on every sample and every length in four bytes."""

import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import NDArray

from ..events import Floats
from .xdf_chunks import CLOCK_OFFSET, DTYPES, FILE_HEADER, MAGIC, SAMPLES, STREAM_FOOTER, STREAM_HEADER

Fields = Mapping[str, Any]
"""XML elements. A value is text, a number, further fields, or a list of those for an element that repeats."""
LEAD = struct.Struct("<BIH")
"""Of every chunk: 4, the length of what follows it, and the tag."""
COUNT = struct.Struct("<IBI")
"""Then, before samples: the stream, 4, and how many there are."""
TEXT = struct.Struct("<BdBI")
"""Before each text: 8, its stamp, 4, and its length."""


@cache
def sample_type(form: str, channels: int) -> np.dtype[Any]:
    return np.dtype([("stamped", "u1"), ("time", "<f8"), ("values", DTYPES[form], (channels,))])


def file_header(fields: Fields) -> bytes:
    return MAGIC + _chunk(FILE_HEADER, _xml({"version": "1.0", **fields}))


def stream_header(number: int, fields: Fields, time: float) -> bytes:
    """With one clock offset of 0, since readers expect one and the stamps need none."""
    header = _chunk(STREAM_HEADER, struct.pack("<I", number) + _xml(fields))
    return header + _chunk(CLOCK_OFFSET, struct.pack("<Idd", number, time, 0.0))


def stream_footer(number: int, fields: Fields) -> bytes:
    return _chunk(STREAM_FOOTER, struct.pack("<I", number) + _xml(fields))


def numbers(number: int, form: str, times: Floats, values: NDArray[np.floating]) -> bytes:
    samples = np.empty(len(times), sample_type(form, values.shape[1]))
    samples["stamped"], samples["time"], samples["values"] = 8, times, values
    return _chunk(SAMPLES, COUNT.pack(number, 4, len(times)) + samples.tobytes())


def texts(number: int, times: Sequence[float], values: Sequence[bytes]) -> bytes:
    samples = (TEXT.pack(8, time, 4, len(text)) + text for time, text in zip(times, values, strict=True))
    return _chunk(SAMPLES, COUNT.pack(number, 4, len(times)) + b"".join(samples))


def _chunk(tag: int, content: bytes) -> bytes:
    return LEAD.pack(4, len(content) + 2, tag) + content


def _xml(fields: Fields) -> bytes:
    return b'<?xml version="1.0"?>' + tostring(_filled(Element("info"), fields), "utf-8")


def _filled(element: Element, content: Any) -> Element:
    if not hasattr(content, "items"):
        # XML cannot hold control characters, not even escaped.
        text = str(content)
        element.text = text if text.isprintable() else "".join(one if one.isprintable() else "?" for one in text)
        return element
    for tag, value in content.items():
        for one in value if isinstance(value, list) else [value]:  # pyright: ignore[reportUnknownVariableType]
            _filled(SubElement(element, tag), one)
    return element
