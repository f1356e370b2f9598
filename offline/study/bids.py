"""A study in the Brain Imaging Data Structure: raw signals and events, with the estimates as a derivative."""

import gzip
import itertools
import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas
import pybv

from ...devices.events import Chunk, Floats, Kind, Stream
from ...devices.home import private_folder
from ..recording import unbroken
from . import flags, methods, tidy
from .visit import Visit

_lib: Any = pandas
_BIDS, _TASK = "1.10.1", "monitor"
_PHYSIO = {
    Kind.PULSE: ("pulse", ("cardiac",), "arbitrary"),
    Kind.ECG: ("ecg", ("cardiac",), "uV"),
    Kind.EDA: ("eda", ("eda",), "uS"),
    Kind.EDA_CHANGE: ("edachange", ("eda_change",), "arbitrary"),
    Kind.TEMPERATURE: ("temperature", ("temperature",), "oC"),
    Kind.ACCELERATION: ("acceleration", ("acceleration_x", "acceleration_y", "acceleration_z"), "g_n"),
}
"""Each kind's label, columns and unit."""
_STAMP = {"timestamp": {"Description": "When the sample was taken, on the clock of the events", "Units": "s"}}
_EVENTS = {
    "trial_type": "The name of a condition, or the text of a marker or prompt",
    "kind": "condition, marker, prompt, rating, baseline, swap (of a model), or gap (in the EEG)",
    "valence": "A self-report, from -1 to 1",
    "arousal": "A self-report, from -1 to 1",
}
_README = """Sessions that wer-monitor recorded. Each has its raw signals, without sound, and its events.

Times count from the first sample of the EEG where there is one, and otherwise from the first sample of any stream.
No sample is filtered or resampled. A lost one is n/a, or NaN in the EEG, whose gaps are also events (BAD_gap).
SamplingFrequency is the rate at which the device's clock really ran, measured over the session.

derivatives/wer-monitor has the estimates that were given, and names their models.

Before you share this, add its authors and licence, and the EEG's reference and mains frequency. Note that
participants.tsv holds each person's id, and each sessions.tsv the dates."""


def write(study: Sequence[Visit], out: Path) -> None:
    """The folder appears whole, or not at all."""
    with tempfile.TemporaryDirectory(".partial", ".", private_folder(out.absolute().parent)) as scratch:
        _dataset(study, root := private_folder(Path(scratch, "bids")))
        if out.is_dir():
            for child in root.iterdir():
                child.rename(out / child.name)
        else:
            root.rename(out)


def _dataset(study: Sequence[Visit], root: Path) -> None:
    derived, labels = root / "derivatives" / "wer-monitor", _labels(visit.person for visit in study)
    about = {"BIDSVersion": _BIDS, "GeneratedBy": [{"Name": "wer-monitor", "Version": version("wer-monitor")}]}
    _json(root / "dataset_description.json", Name="wer-monitor sessions", DatasetType="raw", **about)
    _json(derived / "dataset_description.json", Name="wer-monitor estimates", DatasetType="derivative", **about)
    for folder, text in ((root, _README), (derived, "\n\n".join((methods.paragraph(study), *flags.of(study))))):
        (folder / "README").write_text(f"{text}\n", "utf-8", "replace")
    people = {"participant_id": [f"sub-{label}" for label in labels.values()], "person": [*labels]}
    _table(root / "participants.tsv", _lib.DataFrame(people, dtype="string"))
    _json(root / "participants.json", person={"Description": "The id under which the sessions were recorded"})
    for person, visits in itertools.groupby(study, lambda visit: visit.person):
        subject, rows = f"sub-{labels[person]}", list[tuple[str, str]]()
        for number, visit in enumerate(visits, 1):
            rows.append((f"ses-{number:02}", f"{datetime.fromtimestamp(visit.origin, UTC):%Y-%m-%dT%H:%M:%S}Z"))
            _session(visit, root, derived, subject, rows[-1][0])
        _table(root / subject / f"{subject}_sessions.tsv", _lib.DataFrame(rows, columns=["session_id", "acq_time"]))


def _session(visit: Visit, root: Path, derived: Path, subject: str, session: str) -> None:
    """Times count from the first sample of the EEG, if there is one, and otherwise of any stream."""
    chunks = defaultdict[Stream, list[Chunk]](list)
    for event in visit.session.events(quiet=True):
        if isinstance(event, Chunk) and event.stream.kind is not Kind.AUDIO:
            chunks[event.stream].append(event)
    headsets = [stream for stream in chunks if stream.kind is Kind.EEG]
    folder, zero = Path(subject, session, "eeg" if headsets else "beh"), visit.origin
    start = f"{subject}_{session}_task-{_TASK}"
    events = tidy.events_of(visit).rename(columns={"elapsed": "onset", "text": "trial_type"})
    (root / folder).mkdir(parents=True)
    for number, stream in enumerate(headsets, 1):
        name = start + f"_acq-{number}" * (len(headsets) > 1)
        first, gaps = _eeg(stream, chunks[stream], root / folder, name)
        zero = first if number == 1 else zero
        _events(root / folder / f"{name}_events", events.assign(onset=events["onset"] + visit.origin - first), gaps)
    if not headsets:
        _events(root / folder / f"{start}_events", events, [])
    for kind in (*_PHYSIO, Kind.BEATS):
        for number, stream in enumerate((stream for stream in chunks if stream.kind is kind), 1):
            again = str(number) * (number > 1)
            if kind is Kind.BEATS:
                _beats(stream, chunks[stream], root / subject / session / "beh" / f"{start}_acq-beats{again}_beh", zero)
                continue
            label, columns, unit = _PHYSIO[kind]
            times, values, rate_hz = _on_grid(stream, chunks[stream])
            frame = _lib.DataFrame(values, columns=columns).assign(timestamp=(times - zero).round(4))
            described = {name: {"Description": f"{label} from {stream.device}", "Units": unit} for name in columns}
            target = root / folder / f"{start}_recording-{label}{again}_physio"
            _physio(target, frame, rate_hz, times[0] - zero, Manufacturer=stream.device, **described, **_STAMP)
    estimates = _lib.DataFrame(visit.series)[1:]
    target = derived / folder / f"{start}_recording-estimates_physio"
    _physio(target, estimates, 1.0, visit.origin + 1 - zero, Description="The estimates", Models=[*visit.models])


def _on_grid(stream: Stream, chunks: Sequence[Chunk]) -> tuple[Floats, Floats, float]:
    """Every sample once, with NaN for the lost ones, and the rate at which its clock really ran."""
    parts = unbroken(chunks)
    times, values = np.concatenate([part.times for part in parts]), np.concatenate([part.values for part in parts])
    steps = np.diff(times) * stream.rate_hz
    places = np.cumulative_sum(np.where(steps > 1.5, np.rint(steps), 1), include_initial=True).astype(int)
    stamps, rows = np.full(places[-1] + 1, np.nan), np.full((places[-1] + 1, stream.channels), np.nan)
    stamps[places], rows[places] = times, values
    return stamps, rows, round(float(places[-1] / (times[-1] - times[0])), 6) if places[-1] else stream.rate_hz


def _eeg(stream: Stream, chunks: Sequence[Chunk], folder: Path, name: str) -> tuple[float, list[tuple[float, float]]]:
    """Returns the time of its first sample, and the onset and duration of each gap."""
    times, values, rate_hz = _on_grid(stream, chunks)
    writer: Any = pybv
    with warnings.catch_warnings(action="ignore"):
        writer.write_brainvision(
            data=values.T * 1e-6, sfreq=rate_hz, ch_names=[*stream.electrodes], fname_base=f"{name}_eeg",
            folder_out=folder, resolution=1.0, unit="µV", fmt="binary_float32",
        )  # fmt: skip
    channels = _lib.DataFrame({"name": stream.electrodes, "type": "EEG", "units": "uV"})
    _table(folder / f"{name}_channels.tsv", channels)
    _json(
        folder / f"{name}_eeg.json",
        TaskName=_TASK,
        Manufacturer=stream.device,
        SamplingFrequency=rate_hz,
        EEGChannelCount=stream.channels,
        EEGPlacementScheme="10-10",
        RecordingType="continuous",
        **dict.fromkeys(("EEGReference", "PowerLineFrequency", "SoftwareFilters"), "n/a"),
    )
    edges = np.flatnonzero(np.diff(np.isnan(times), prepend=False, append=False)).reshape(-1, 2) / rate_hz
    return float(times[0]), [(start, end - start) for start, end in edges.tolist()]


def _beats(stream: Stream, chunks: Sequence[Chunk], target: Path, zero: float) -> None:
    (chunk,) = unbroken(chunks)
    columns = {"timestamp": (chunk.times - zero).round(4), "interval": chunk.values[:, 0]}
    described = {"Description": f"From the beat before, by {stream.device}", "Units": "s"}
    _json(Path(f"{target}.json"), TaskName=_TASK, interval=described, **_STAMP)
    _table(Path(f"{target}.tsv"), _lib.DataFrame(columns))


def _events(target: Path, events: Any, gaps: Sequence[tuple[float, float]]) -> None:
    lost = _lib.DataFrame(gaps, columns=["onset", "duration"], dtype=float).assign(kind="gap", trial_type="BAD_gap")
    frame = _lib.concat([events, lost]).sort_values("onset", kind="stable").round(4)
    frame = frame.astype({"kind": "string", "trial_type": "string"})[["onset", "duration", *_EVENTS]]
    _table(Path(f"{target}.tsv"), frame)
    _json(Path(f"{target}.json"), TaskName=_TASK, **{name: {"Description": text} for name, text in _EVENTS.items()})


def _physio(target: Path, frame: Any, rate_hz: float, start_s: float, **fields: object) -> None:
    known = {"SamplingFrequency": rate_hz, "StartTime": round(float(start_s), 4), "Columns": [*frame.columns]}
    _json(Path(f"{target}.json"), **known, **fields)
    content = frame.to_csv(sep="\t", na_rep="n/a", header=False, index=False, lineterminator="\n").encode()
    Path(f"{target}.tsv.gz").write_bytes(gzip.compress(content, 3, mtime=0))


def _table(file: Path, frame: Any) -> None:
    """BIDS knows no line break or tab in a cell, and no empty one."""
    spaced = {
        name: frame[name].str.replace(r"\s+", " ", regex=True).str.strip() for name in frame.select_dtypes("string")
    }
    file.write_bytes(tidy.as_text(frame.assign(**spaced).replace("", None), sep="\t", na_rep="n/a"))


def _json(file: Path, **fields: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def _labels(people: Iterable[str]) -> dict[str, str]:
    """Letters and digits, which differ in more than their case."""
    labels: dict[str, str] = {}
    for person in dict.fromkeys(people):
        plain, taken = re.sub(r"[^A-Za-z0-9]", "", person.removeprefix("sub-")), {*map(str.lower, labels.values())}
        candidates = itertools.chain(filter(None, [plain]), (f"{plain}x{number}" for number in itertools.count(2)))
        labels[person] = next(label for label in candidates if label.lower() not in taken)
    return labels
