"""From events to the bytes of session.xdf. Their order is kept, so that replay sees what the live run saw."""

import json
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson

from ..events import Chunk, Event, Kind, Mark, Stream, Tick
from ..formats import xdf_writing as xdf
from .layout import EVENTS, FORMAT, OWN, Heard, Manifest, Origin, Role, Sound
from .tally import Tallies

# Each kind's type and unit, as other programs know them.
_DESCRIBED = {
    Kind.PULSE: ("PPG", "arbitrary"),
    Kind.BEATS: ("RR", "s"),
    Kind.EDA: ("EDA", "microsiemens"),
    Kind.EDA_CHANGE: ("EDAChange", "counts"),
    Kind.TEMPERATURE: ("Temperature", "C"),
    Kind.ACCELERATION: ("Accelerometer", "g"),
    Kind.ECG: ("ECG", "microvolts"),
    Kind.EEG: ("EEG", "microvolts"),
    Kind.AUDIO: ("Audio", "normalized"),
}
_KEYS = {kind: key for key, kind in EVENTS.items()}
_UNBROKEN_S = 0.5


class Given(NamedTuple):
    """A tick, and its estimates."""

    tick: Tick
    estimates: Sequence[Any]


Entry = Event | Given | Heard


@dataclass
class _Written:
    number: int
    first: float = 0.0
    last: float = 0.0
    count: int = 0


class Encoder:
    def __init__(self, manifest: Manifest, voice_names: Sequence[str]) -> None:
        self._audio = manifest.audio
        self._streams: dict[Hashable, _Written] = {}
        self._now, self._origin = time.time(), None
        self._out = [xdf.file_header({"datetime": manifest.started, OWN: FORMAT})]
        self.tallies = Tallies()
        self.marks = 0
        if voice_names:
            channels = [{"label": name} for name in voice_names]
            self._declare(Role.VOICE_FEATURES, Role.VOICE_FEATURES, "Features", "float32", 0.0, channels)

    def encode(self, entries: Iterable[Entry]) -> bytes:
        """Between two other events, a stream's chunks are joined where they are unbroken. The engine cannot tell."""
        runs: list[list[Chunk]] = []
        latest: dict[Stream, list[Chunk]] = {}
        for entry in entries:
            if not isinstance(entry, Chunk):
                self._signals(runs)
                runs, latest = [], {}
                self._other(entry)
            elif (run := latest.get(entry.stream)) and 0 < entry.times[0] - run[-1].times[-1] < _UNBROKEN_S:
                run.append(entry)
            else:
                runs.append([entry])
                latest[entry.stream] = runs[-1]
        self._signals(runs)
        out, self._out = self._out, []
        return b"".join(out)

    def footers(self) -> bytes:
        out: list[bytes] = []
        if self._origin is not None:
            self.tallies.end(self._now)
        for key, written in self._streams.items():
            fields = {"first_timestamp": written.first, "last_timestamp": written.last, "sample_count": written.count}
            if isinstance(key, Stream):
                tally = self.tallies[key]
                fields |= {"gaps": tally.gaps, "lost_s": round(tally.lost_s, 3), "unreadable": tally.unreadable}
            out.append(xdf.stream_footer(written.number, fields))
        return b"".join(out)

    def _signals(self, runs: list[list[Chunk]]) -> None:
        for run in runs:
            chunk, stream = run[0], run[0].stream
            if len(run) > 1:
                times, values = np.concatenate([one.times for one in run]), np.concatenate([one.values for one in run])
                chunk = Chunk(stream, times, values)
            # Sound is heard in single precision anyway.
            form = "float32" if stream.kind is Kind.AUDIO else "double64"
            stored = self._audio or stream.kind is not Kind.AUDIO
            if stream not in self.tallies:
                if stored:
                    self._declare_signal(stream, form)
                else:
                    self._other(Sound(chunk.time, stream.device))
            tally = self.tallies.add(chunk, stored)
            if stored:
                number = self._count(stream, chunk.time, tally.last, len(chunk.times))
                self._out.append(xdf.numbers(number, form, chunk.times, chunk.values))

    def _other(self, entry: Entry | Origin | Sound) -> None:
        if isinstance(entry, Given):
            if self._origin is None and entry.tick.origin is not None:
                self._origin = entry.tick.origin
                self._other(Origin(self._origin))
            times: list[float] = entry.tick.times.tolist()
            self._texts(Role.ESTIMATES, times, [orjson.dumps(estimate) for estimate in entry.estimates])
            self._now = times[-1]
        elif isinstance(entry, Heard):
            if entry.values is not None:
                number = self._count(Role.VOICE_FEATURES, entry.time, entry.time, 1)
                self._out.append(xdf.numbers(number, "float32", np.array([entry.time]), entry.values[None]))
            self._texts(Role.VOICE_STATES, [entry.time], [orjson.dumps({"second": entry.second, **entry.state})])
        elif isinstance(entry, Mark):
            self.marks += 1
            self._texts(Role.MARKERS, [entry.time], [entry.text.encode(errors="replace")], entry.source)
        else:
            text = orjson.dumps({_KEYS[type(entry)]: entry})
            self._texts(Role.EVENTS, [getattr(entry, "time", self._now)], [text])

    def _texts(self, role: Role, times: Sequence[float], texts: Sequence[bytes], source: str = "") -> None:
        key = role, source
        if key not in self._streams:
            type_ = "Markers" if role is Role.MARKERS else "JSON"
            self._declare(key, source or role, type_, "string", 0.0, [{"label": role}], role=role, source=source)
        self._out.append(xdf.texts(self._count(key, times[0], times[-1], len(times)), times, texts))

    def _count(self, key: Hashable, first: float, last: float, count: int) -> int:
        written = self._streams[key]
        written.first = written.first if written.count else first
        written.last, written.count = last, written.count + count
        return written.number

    def _declare_signal(self, stream: Stream, form: str) -> None:
        type_, unit = _DESCRIBED[stream.kind]
        labels = stream.electrodes or ("XYZ" if stream.channels == 3 else (type_,))
        channels = [{"label": label, "unit": unit, "type": type_} for label in labels]
        name = f"{stream.device} {type_}"
        self._declare(stream, name, type_, form, stream.rate_hz, channels, role=Role.SIGNAL, **asdict(stream))

    def _declare(
        self, key: Hashable, name: str, type_: str, form: str, hz: float, channels: list[dict[str, Any]], **own: Any
    ) -> None:
        number = len(self._streams) + 1
        self._streams[key] = _Written(number)
        fields = {
            "name": name,
            "type": type_,
            "channel_count": len(channels),
            "nominal_srate": hz,
            "channel_format": form,
            "source_id": f"wer-monitor-{number}",
            "desc": {
                "channels": {"channel": channels},
                # Or pyxdf would smooth the gaps away.
                "synchronization": {"can_drop_samples": "true"},
                OWN: json.dumps(own or {"role": key}),
            },
        }
        self._out.append(xdf.stream_header(number, fields, self._now))
