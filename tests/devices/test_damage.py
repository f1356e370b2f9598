"""Damage that once gave a traceback, a hang or a wrong number, each in its smallest form."""

import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rigs import formats, signals, xdf
from rigs.lsl_publishers import Outlet
from rigs.signals import START
from wer_monitor.devices import e4, e4_server, files
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Mark, Tick
from wer_monitor.devices.session.reader import Session

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FILE = Path("a")
EEG = Outlet("amp", "EEG", "a", 100, "Cz")


def read():
    return signals.joined(files.read(FILE))


def change(old, new, path=FILE):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new, 1))


def test_a_zip_whose_index_points_before_its_start():
    formats.e4_zip(FILE, 1)
    FILE.write_bytes(FILE.read_bytes()[:-6] + struct.pack("<IH", 10**6, 0))
    with pytest.raises(MonitorError, match="damaged zip"):
        read()


def test_a_changed_digit_in_a_zip_is_refused_before_the_first_sample():
    with zipfile.ZipFile(FILE, "w") as archive:
        archive.writestr("EDA.csv", f"{START}\n4\n" + "0.5\n" * 99_999)
    change(b"0.5", b"9.5")
    with pytest.raises(MonitorError, match="damaged zip"):
        files.read(FILE)


def test_a_zip_that_would_be_unpacked_without_a_bound():
    with zipfile.ZipFile(FILE, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("EDA.csv", f"{START}\n4\n0.5\n")
    with pytest.raises(MonitorError, match="Unpack it"):
        read()


def test_an_avro_schema_without_a_type():
    formats.avro(FILE, START, seconds=1)
    change(b'"samplingFrequency", "type"', b'"samplingFrequency", "tyre"')
    with pytest.raises(MonitorError, match="is damaged"):
        read()


@pytest.mark.parametrize("cell", ["2023-11-14 22:13:20 CST", "99:" + "9" * 30])
def test_an_abbreviated_time_zone_or_endless_minutes(cell):
    signals.write_export(FILE, signals.simulated(1), stamp=lambda _: cell)
    with pytest.raises(MonitorError, match=f"BVP.csv, line 1: '{cell}' is not a start time"):
        read()


def test_a_value_that_would_overflow_is_a_missing_sample():
    FILE.write_text("Sample rate: 100\nCz,O1 (mV)\n1,1e308\n1,2\n")
    assert np.array_equal(read()[Kind.EEG].values, [[1, np.nan], [1, 2000]], equal_nan=True)
    xdf.write(FILE, (EEG, [1.0, 1.01], [[7], [2]], 0.0))
    change(struct.pack("<f", 7), b"\x01\x00\x80\x7f")
    assert np.array_equal(read()[Kind.EEG].values, [[np.nan], [2]], equal_nan=True)
    soundfile.write(FILE, [[1e38, 1e38], [0.5, 0.5]], 16_000, "FLOAT", format="WAV")
    assert read()[Kind.AUDIO].values.tolist() == [[0], [0.5]]


def test_an_only_row_without_an_end_may_have_lost_digits():
    FILE.write_text("Phone timestamp;RR-interval [ms]\n2023-11-14T22:13:21.000;80")
    with pytest.raises(MonitorError, match="holds no samples"):
        read()


def test_a_marker_years_ahead_does_not_keep_a_replay_going(caplog):
    markers = Outlet("m", "Markers", "m", 0, format="string")
    xdf.write(FILE, (EEG, [1.0, 1.01], [[1], [2]], 0.0), (markers, [1.5, 1e8], ["near", "far"], 0.0))
    assert [mark.text for mark in read()[Mark]] == ["near"]
    assert "1 marker(s) lie over a day after" in caplog.text


def test_server_lines_without_a_time_are_left_out():
    streams, presses = e4_server.decode(["E4_Gsr x 1", "E4_Tag inf", "E4_Gsr 5 1e999"])
    assert (repr(streams[e4.EDA].tolist()), presses) == ("[[5.0, nan]]", [])


@pytest.mark.parametrize(("kind", "error_s"), [(Chunk, 1e129), (Tick, 2**30)])
def test_an_impossible_time_in_a_session(kind, error_s):
    session = Session.at(shutil.copytree(Path(__file__).parents[1] / "stored/format-1/session", FILE))
    stamp = [event for event in session.events() if isinstance(event, kind)][5].times[-1]
    log = FILE / "session.xdf"
    log.write_bytes(log.read_bytes().replace(struct.pack("<d", stamp), struct.pack("<d", stamp + error_s)))
    with pytest.raises(MonitorError, match="damaged samples"):
        list(session.events())


def test_tags_with_an_abbreviated_time_zone_do_not_pass_for_a_title():
    signals.write_export(FILE, signals.simulated(1))
    (FILE / "tags.csv").write_text("2023-11-14 22:13:20 BST\n")
    with pytest.raises(MonitorError, match=r"tags.csv, line 1: .* is not a time"):
        read()
