import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from rigs.formats import avro, e4, german
from rigs.signals import START, joined, simulated, write_export
from wer_monitor.devices import files
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Mark

SHORT = simulated(20)


def contents(*paths):
    return [
        (event.stream, event.times.tolist(), event.values.tolist()) if isinstance(event, Chunk) else event
        for event in files.read_together(paths).events
    ]


@pytest.fixture
def clean(tmp_path):
    return write_export(tmp_path / "clean", SHORT, [START + 3])


def test_an_export_gives_standard_units_and_marks(clean):
    *chunks, mark = files.read(clean)
    assert mark == Mark(START + 3, "button")
    assert len(chunks) == 4
    for chunk in chunks:
        assert chunk.times.tolist() == SHORT[chunk.stream.kind].times.tolist()
        assert chunk.values == pytest.approx(SHORT[chunk.stream.kind].values, abs=1e-6)


@pytest.mark.parametrize("inside", [".", "clean"])
def test_a_zip_reads_like_its_folder(clean, inside):
    archive = shutil.make_archive("export", "zip", clean if inside == "." else clean.parent, inside)
    assert contents(Path(archive)) == contents(clean)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates_in_the_header(clean, tmp_path, form):
    dated = write_export(
        tmp_path / "dated", SHORT, [START + 3], lambda time: datetime.fromtimestamp(time, UTC).strftime(form)
    )
    assert contents(dated) == contents(clean)


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "semicolons and decimal commas": german,
    "tabs": lambda text: text.replace(",", "\t"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "empty rows and columns": lambda text: text.replace("\n", ",,\n,,\n"),
    "quotes": lambda text: re.sub(r"[-\d.]+", lambda cell: f'"{cell[0].replace(".", ",")}"', text),
    "title": lambda text: "Participant 7, left wrist\n2023-11-20 10:00:00\n" * ("\n" in text.strip()) + text,
    "all at once": lambda text: "\ufeff" + german(text).replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("change", RESAVED)
def test_an_export_that_was_saved_again_reads_the_same(clean, tmp_path, change):
    (tmp_path / "again").mkdir()
    for file in clean.iterdir():
        (tmp_path / "again" / file.name.swapcase()).write_bytes(RESAVED[change](file.read_text()).encode())
    assert contents(tmp_path / "again") == contents(clean)


@pytest.mark.parametrize(
    ("name", "line", "text", "message"),
    [
        ("EDA.csv", 9, "1.007.454", "line 9: '1.007.454' has thousands separators"),
        ("EDA.csv", 9, "1,007", "line 9: this has a comma where line 3 has a point"),
        ("BVP.csv", 5, "#VALUE!", "line 5: '#VALUE!' is not a number"),
        ("ACC.csv", 7, "3,4", "line 7: expected 3 value(s) but found 2"),
        ("ACC.csv", 1, "1,700,000,000.00", "line 1: thousands separators have split the start time"),
        ("BVP.csv", 1, "", "line 2: expected the start time"),
        ("BVP.csv", 2, "", "line 3: expected the rate 64"),
        ("TEMP.csv", 1, "1.7E+09", "line 1: the time '1.7E+09' has been rounded"),
        ("TEMP.csv", 1, "03/04/2023 10:00:00", "line 1: in '03/04/2023 10:00:00' day and month could be"),
        ("TEMP.csv", 1, "11/14/2023 22:13", "line 1: the time '11/14/2023 22:13' has lost its seconds"),
        ("TEMP.csv", 1, "45244.9259", "line 1: the time '45244.9259' has become a spreadsheet's day number"),
        ("TEMP.csv", 1, "#####", "line 1: '#####' is not a start time"),
        ("TEMP.csv", 1, "1800000000", "line 1: it starts after"),
    ],
)
def test_damage_is_named_by_file_line_and_cause(clean, name, line, text, message):
    lines = (clean / name).read_text().splitlines()
    lines[line - 1] = text
    (clean / name).write_text("\n".join(lines))
    with pytest.raises(MonitorError, match=re.escape(f"{name}, {message}")):
        contents(clean)


def test_emptied_cells_never_shift_the_samples_after_them(clean):
    lines = (clean / "EDA.csv").read_text().splitlines()
    (clean / "EDA.csv").write_text("\n".join([*lines[:10], *['""'] * 60, *lines[70:]]))
    eda = next(event for event in files.read(clean) if event.stream.kind is Kind.EDA)
    assert np.flatnonzero(np.isnan(eda.values)).tolist() == list(range(8, 68))
    (clean / "EDA.csv").write_text("\n".join([*lines[:10], *[""] * 60, *lines[70:]]))
    with pytest.raises(MonitorError, match=r"EDA\.csv, line 11: its 60 empty rows seem to be lost samples"):
        contents(clean)


def test_lost_rows_are_refused_before_a_sample_that_they_shift(tmp_path):
    export = e4(tmp_path / "long", 1200)
    lines = (export / "BVP.csv").read_text().splitlines()
    (export / "BVP.csv").write_text("\n".join([*lines[:70_000], *[""] * 1000, *lines[71_000:]]))
    given = []
    with pytest.raises(MonitorError, match="line 70001: its 1000 empty rows"):
        given.extend(files.read(export))
    assert 0 < sum(len(one.times) for one in given if isinstance(one, Chunk) and one.stream.kind is Kind.PULSE) < 70_000


def test_a_long_export_comes_in_pieces_without_a_seam(tmp_path):
    export = e4(tmp_path / "long", 1100)
    events = list(files.read(export))
    assert max(np.ptp(event.times) for event in events if isinstance(event, Chunk)) < 600
    motion = joined(events)[Kind.ACCELERATION]
    assert np.array_equal(motion.values, np.loadtxt(export / "ACC.csv", delimiter=",", skiprows=2) / 64)
    assert np.array_equal(motion.times, START + np.arange(1100 * 32) / 32)


def test_a_real_export_that_went_through_a_spreadsheet_is_refused(data):
    with pytest.raises(MonitorError, match=r"BVP\.csv, line 1: .* header rows are missing"):
        contents(data / "formats/e4-resaved/subject_04")


def test_two_recordings_of_the_same_time_are_refused(clean, tmp_path):
    with pytest.raises(MonitorError, match="overlap"):
        contents(clean, write_export(tmp_path / "other", simulated(20, seed=1)))


@pytest.mark.parametrize(("minor", "g"), [(4, 1.0), (5, 2.048)])
def test_embraceplus_motion_is_scaled_by_the_schemas_version(tmp_path, minor, g):
    *chunks, mark = files.read(avro(tmp_path / "one", START, minor=minor))
    assert [chunk.stream.kind for chunk in chunks] == [Kind.PULSE, Kind.EDA, Kind.ACCELERATION]
    assert chunks[2].values[0].tolist() == [0, 0, g]
    assert mark.time == START + 5


def test_an_embraceplus_folder_is_read_in_time_order_and_for_one_person(tmp_path):
    avro(tmp_path / "a.AVRO", START + 90)
    avro(tmp_path / f"p1_{START:.0f}.avro", START)
    assert [event.time - START for event in files.read(tmp_path) if isinstance(event, Mark)] == [5, 95]
    other = avro(tmp_path / "b.avro", START + 200, "p2")
    with pytest.raises(MonitorError, match="participant p2"):
        contents(tmp_path)
    other.write_bytes(other.read_bytes()[:-500])
    with pytest.raises(MonitorError, match=r"b\.avro is damaged"):
        contents(tmp_path)


def test_a_real_embraceplus_file(data):
    chunks = {chunk.stream.kind: chunk for chunk in files.read(data / "formats/embraceplus")}
    assert np.median(np.linalg.norm(chunks[Kind.ACCELERATION].values, axis=1)) == pytest.approx(1, abs=0.03)
    assert chunks[Kind.PULSE].time == pytest.approx(1764153713.255728, abs=1e-5)
    assert [len(chunks[kind].times) for kind in (Kind.PULSE, Kind.EDA, Kind.TEMPERATURE)] == [115904, 7244, 1811]
