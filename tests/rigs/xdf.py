"""Writes XDF as LabRecorder does: a header for each stream, then their samples in turns of a second."""

import struct
from xml.sax.saxutils import escape

import numpy as np


def _chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def _header(outlet):
    fields = {
        "name": outlet.name,
        "type": outlet.type,
        "source_id": outlet.source_id,
        "nominal_srate": outlet.rate_hz,
        "channel_count": outlet.description.channels,
        "channel_format": outlet.format,
    }
    channels = "".join(f"<channel><label>{one}</label><unit>{outlet.unit}</unit></channel>" for one in outlet.labels)
    own = "".join(f"<{key}>{escape(str(value))}</{key}>" for key, value in fields.items())
    return f"<info>{own}<desc><channels>{channels}</channels></desc></info>".encode()


def _sample(stamp, row):
    if isinstance(row, str):
        return struct.pack("<BdBB", 8, stamp, 1, len(row.encode())) + row.encode()
    return struct.pack("<Bd", 8, stamp) + np.asarray(row, "<f4").tobytes()


def write(path, *streams):
    """Each is an outlet, its stamps, its rows, and what leads from its clock to the recorder's."""
    parts = [b"XDF:", _chunk(1, b"<info><version>1.0</version></info>")]
    timed = []
    for number, (outlet, stamps, rows, offset_s) in enumerate(streams, 1):
        lead = struct.pack("<I", number)
        parts.append(_chunk(2, lead + _header(outlet)))
        seconds = np.floor(np.asarray(stamps) + offset_s)
        for second in np.unique(seconds):
            chosen = np.flatnonzero(seconds == second)
            samples = b"".join(_sample(stamps[at], rows[at]) for at in chosen)
            timed.append((second, _chunk(3, lead + struct.pack("<BI", 4, len(chosen)) + samples)))
            timed.append((second, _chunk(4, lead + struct.pack("<dd", second - offset_s, offset_s))))
    path.write_bytes(b"".join(parts + [content for _, content in sorted(timed, key=lambda pair: pair[0])]))
    return path
