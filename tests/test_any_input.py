"""Whatever a parser is given, it gives what is right or a message. `make fuzz` runs these for much longer."""

import contextlib
import datetime
import math
import re
import shutil
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import formats, signals
from rigs.damage import CELLS, SEEDS, bounded, damaged
from rigs.signals import START
from wer_monitor.devices import e4, e4_server, files, lines
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Mark, Tick
from wer_monitor.devices.formats.plain import Plain
from wer_monitor.devices.formats.recorded import LATEST_UNIX, Hints
from wer_monitor.devices.formats.sheet import Sheet
from wer_monitor.devices.limits import MAX_GAP_S, MAX_RATE_HZ
from wer_monitor.devices.session.reader import Session
from wer_monitor.models.ratings import scale_of
from wer_monitor.monitor import config
from wer_monitor.offline.labels.session import Placing, Sources, labels_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests/stored/format-1/session"


def old_openbci(path, seconds):
    rows = (f"{at % 256}, {'12.5, ' * 7}12:00:{at / 200:06.3f}\n" for at in range(200 * seconds))
    path.write_text("%OpenBCI Raw EEG Data\n%Number of channels = 4\n%Sample Rate = 200.0 Hz\n" + "".join(rows))
    return path


def untimed(path, seconds):
    path.write_text("Sample rate: 100\nCz;O1 (mV);ECG\n" + "".join(f"{at},5;0,{at};7\n" for at in range(100 * seconds)))
    return path


WRITERS = {
    **{name: write for name, write in formats.WRITERS.items() if name not in ("AIFF", "FLAC", "Ogg", "Opus", "MP3")},
    "WAV": partial(formats.sound, form="WAV", subtype="FLOAT", rate_hz=8000),
    **{name: partial(formats.WRITERS[name], electrodes=("Cz", "Status", "ECG"), rate_hz=64) for name in ("EDF", "BDF")},
    "Polar RR": lambda path, _: formats.polar_rr(path, 60),
    "XDF of many streams": lambda path, _: formats.many_streams(path, 6),
    "OpenBCI 4": old_openbci,
    "table": untimed,
}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """Gives a format's recording, and the content of each of its files. Tests overwrite those."""

    @cache
    def written(name):
        path = WRITERS[name](tmp_path_factory.mktemp("sample") / "recording", 2)
        return Path(path), {file: file.read_bytes() for file in sorted(Path(path).glob("*")) or [Path(path)]}

    def restored(name):
        path, contents = written(name)
        for file, content in contents.items():
            file.write_bytes(content)
        return path, contents

    return restored


@contextlib.contextmanager
def right_or_refused(path):
    with bounded():
        try:
            yield
        except MonitorError as error:
            message = str(error)
        else:
            return
    assert path.name in message
    assert len(message) < 20_000


def events_of(path):
    return list(files.read_together([path], Hints(zone=datetime.UTC)).events)


@cache
def whole_of(path):
    return signals.joined(events_of(path))


def check_chunk(chunk):
    assert chunk.values.shape == (len(chunk.times), chunk.stream.channels)
    assert 0 <= chunk.stream.rate_hz <= MAX_RATE_HZ
    assert np.abs(chunk.times).max() < 2 * LATEST_UNIX
    assert not np.isinf(chunk.values).any()


@pytest.mark.parametrize("name", WRITERS)
@given(chance=SEEDS)
def test_a_damaged_recording_gives_events_in_order(sample, name, chance):
    path, contents = sample(name)
    file = chance.choice(list(contents))
    file.write_bytes(damaged(contents[file], chance))
    with right_or_refused(path):
        events, ends = events_of(path), {}
        assert [event.time for event in events] == sorted(event.time for event in events)
        for event in events:
            # A replay ticks through every gap.
            assert event.time <= max(ends.values(), default=event.time) + MAX_GAP_S
            if isinstance(event, Chunk):
                check_chunk(event)
                assert (np.diff(event.times, prepend=ends.get(event.stream, -math.inf)) > 0).all()
                ends[event.stream] = event.times[-1]


@pytest.mark.parametrize("name", ["XDF", "XDF of many streams", "BDF", "Polar RR", "muselsl", "table", "E4 folder"])
@given(chance=SEEDS)
def test_a_cut_recording_gives_the_samples_before_the_cut(sample, name, chance):
    path, contents = sample(name)
    whole, file = whole_of(path), chance.choice(list(contents))
    file.write_bytes(contents[file][: chance.randrange(len(contents[file]))])
    with right_or_refused(path):
        for kind, part in signals.joined(events_of(path)).items():
            if kind is not Mark:
                known = ~np.isnan(part.values)
                # Nothing tells an E4's last number from the first digits of a longer one.
                known[-1] &= name != "E4 folder"
                errors = np.abs(part.values - whole[kind].values[: len(part.values)])[known]
                # Separate axes are interpolated, at Unix times that are rounded to 0.2 µs.
                assert errors.max(initial=0) <= (1e-4 if "streams" in name and kind is Kind.ACCELERATION else 0)


NUMBERS = st.one_of(
    st.builds("{:.{}f}".format, st.floats(-1e10, 1e10), st.integers(0, 9)),
    st.builds(
        lambda whole, at: f"{str(whole)[:at]}.{str(whole)[at:]}", st.integers(-(2**54), 2**54), st.integers(2, 9)
    ),
    st.floats().map(repr),
    st.text("0123456789-., ", max_size=26),
)


@given(st.lists(st.lists(NUMBERS, min_size=1, max_size=3), min_size=1, max_size=4))
def test_plain_cells_are_read_exactly_as_python_reads_them(rows):
    plain = Plain("".join(";".join(row) + "\n" for row in rows), ";")
    for column in range(3):
        cells = [row[column].removeprefix(" ") if column < len(row) else "" for row in rows]
        try:
            found = plain.numbers([column])[:, 0].tolist()
        except ValueError:
            assert not all(re.fullmatch(r"(-?\d{1,7}([.,]\d{1,8})?)?", cell) for cell in cells)
        else:
            assert repr(found) == repr([float(cell.replace(",", ".") or "nan") for cell in cells])


@pytest.mark.parametrize("name", ["Mind Monitor", "Polar ECG", "EmotivPRO", "table"])
@given(chance=SEEDS)
def test_a_sheet_reads_the_same_at_once_and_by_rows(sample, name, chance):
    def outcome():
        try:
            return repr([event if isinstance(event, Mark) else event.values.tolist() for event in events_of(path)])
        except MonitorError:
            return None

    path, contents = sample(name)
    path.write_bytes(damaged(contents[path][:12_000], chance))
    at_once = outcome()
    with mock.patch.object(Sheet, "_at_once", return_value=None):
        assert at_once == outcome()


@given(chance=SEEDS, size=st.integers(1, 200), german=st.booleans(), end=st.sampled_from(["\n", "\r\n", "\r", ";\n"]))
def test_an_e4_file_gives_its_samples_whatever_its_form_and_blocks(sample, chance, size, german, end):
    path, _ = sample("E4 folder")
    cells = [f"{chance.uniform(-999, 999):.{chance.randrange(12)}f}" for _ in range(30)]
    cells[chance.randrange(30)] = chance.choice(("nan", "1e-3", "+5", "007"))
    text = end.join([str(START), "4", *cells, ""])
    (path / "EDA.csv").write_bytes((formats.german(text) if german else text).encode())
    with mock.patch.object(lines, "blocks", partial(lines.blocks, size=size)):
        eda = signals.joined(events_of(path))[Kind.EDA]
    assert repr(eda.values[:, 0].tolist()) == repr([float(cell) for cell in cells])
    assert eda.times.tolist() == [START + at / 4 for at in range(30)]


@given(chance=SEEDS)
def test_the_e4_servers_lines_give_their_own_samples_whatever_lies_between_them(chance):
    good = "E4_Gsr 1680442025,25 0,5"
    others = damaged(b"E4_Acc 1680442024.5 1 2 3\nE4_Bvp 1680442024 -8.5\nE4_Tag 1680442026", chance)
    streams, presses = e4_server.decode([good, *others.decode(errors="replace").split("\n"), good])
    assert streams[e4.EDA].tolist() == [[1680442025.25, 0.5]] * 2
    assert all(rows.shape[1] == 1 + stream.channels for stream, rows in streams.items())
    assert not any(np.isinf(rows).any() for rows in streams.values())
    assert np.isfinite([*presses, *(stamp for rows in streams.values() for stamp in rows[:, 0])]).all()


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    shutil.copy(STORED / "session.json", folder)
    shutil.copy(STORED / "session.xdf", folder)
    return Session.at(folder)


@given(chance=SEEDS)
def test_a_damaged_session_gives_whole_events(session, chance):
    name = chance.choice(["session.json", *["session.xdf"] * 9])
    for file in session.folder.iterdir():
        content = (STORED / file.name).read_bytes()
        file.write_bytes(damaged(content, chance) if file.name == name else content)
    with right_or_refused(session.folder):
        found = Session.at(session.folder)
        assert all(isinstance(text, str) for text in found.voice_names)
        assert all(found.given())
        for event in found.events():
            if isinstance(event, Chunk):
                check_chunk(event)
            elif isinstance(event, Tick):
                assert np.abs(event.times).max() < LATEST_UNIX


LABELS = (
    "marker,label,until,seconds,stream\nvideo start,calm,go,,\ngo#2,stress,,20,*\n",
    "person;start;end;label;arousal\nsimulated;10,5;0:01:10;calm;3\nsimulated;2023-11-14 22:14:40;1700000090;anger;9\n",
    "Onset (s)\tDuration\tEmotion\n10\t20s\thappy\n" + "40\t5\tsad\n" * 3,
    "Video Time\tNeutral\tHappy\tSad\n" + "".join(f"00:00:{at:02}.000\t0.7\t0.2\t0.1\n" for at in range(0, 50, 9)),
    "Video Time\tDominant Expression\n00:00:01.000\tHappy\n00:00:31.000\tSad\n00:01:00.000\tEND\n",
)


@pytest.mark.parametrize("text", LABELS, ids=["conditions", "ratings", "spans", "faces", "states"])
@given(chance=SEEDS)
def test_a_damaged_label_table_gives_spans_within_the_session(session, text, chance):
    (path := session.folder.parent / "labels.csv").write_bytes(damaged(text.encode(), chance))
    events = [Mark(START + 1, "video start"), Mark(START + 9, "go"), Mark(START + 50, "go")]
    events.append(Tick(np.array([START + 100]), START))
    with right_or_refused(path):
        for span in labels_of(session, events, Sources([path], Placing(scale=scale_of("1:9")))).spans:
            assert 0 <= span.start_s < span.end_s <= 100
            assert all(abs(value or 0) <= 1 for value in (span.arousal, span.valence, *(span.shares or {}).values()))


EXAMPLE = re.sub(r"(?m)^# (?=[ -]*[\w-]+:)", "", (ROOT / "config.yaml").read_text())
SETTINGS = re.split(r"(?m)^(?=\w)", re.sub(r" *#.*\n", "\n", EXAMPLE))


@given(chance=SEEDS)
def test_a_damaged_config_is_loaded_or_explained(tmp_path_factory, chance):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    text = "".join(chance.sample(SETTINGS, 2))
    if chance.random() < 0.5:
        text = re.sub(r"\b\w+:", lambda key: f"{chance.choice(CELLS)}:" if chance.random() < 0.1 else key[0], text)
    path.write_bytes(damaged(text.encode(), chance))
    with right_or_refused(path):
        loaded = config.load(path)
        assert config.Config.model_validate(loaded.model_dump()) == loaded
