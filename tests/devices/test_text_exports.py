"""The text files of headsets and of Polar Sensor Logger: real ones, and simulated ones in the documented layouts."""

import datetime
import re
from pathlib import Path

import numpy as np
import pytest
from rigs import signals
from rigs.lsl_publishers import EPOC, MUSE
from wer_monitor.devices import files
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Kind, Mark
from wer_monitor.devices.formats.recorded import Hints

MUSELSL = "formats/muselsl/data_2017-09-13-15.55.05.csv"


def read(*paths, **hints):
    return signals.joined(files.read_together(list(map(Path, paths)), Hints(zone=datetime.UTC, **hints)).events)


def first_row(chunk, names):
    return [chunk.values[0, chunk.stream.electrodes.index(name)] for name in names]


@pytest.mark.parametrize(
    ("name", "device", "rate_hz", "channels", "first"),
    [
        (MUSELSL, "Muse", 256, 4, {"TP9": 35.645, "TP10": 33.691}),
        ("formats/openbci/OpenBCI-sampleData-1-old-layout.first2500.txt", "OpenBCI", 250, 8, {"O2": 1740.11}),
        ("formats/openbci/OpenBCI_GUI-v6-blinks-jawClench-alpha.first5000.txt", "OpenBCI", 250, 8, {"Fp1": 61379.36}),
        ("formats/emotiv-gameemo/S13G1AllRawChannels.csv", "Emotiv", 128, 14, {"AF3": -13.5898, "T8": -0.25635}),
    ],
)
def test_real_exports(data, name, device, rate_hz, channels, first):
    eeg = read(data / name)[Kind.EEG]
    assert (eeg.stream.device, eeg.stream.rate_hz, eeg.stream.channels) == (device, rate_hz, channels)
    assert first_row(eeg, first) == list(first.values())
    assert np.median(np.diff(eeg.times)) == pytest.approx(1 / rate_hz, rel=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "Participant 7, second try\n\n" + text.upper() + "\n,,,,,,\n",
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    ],
)
def test_an_export_that_was_saved_again_reads_the_same(data, change):
    text = "".join((data / MUSELSL).read_text().splitlines(keepends=True)[:2000])
    Path("clean.csv").write_text(text)
    Path("saved.txt").write_bytes(change(text).encode())
    clean, saved = read("clean.csv"), read("saved.txt")
    assert np.array_equal(saved[Kind.EEG].values, clean[Kind.EEG].values)
    assert np.array_equal(saved[Kind.EEG].times, clean[Kind.EEG].times)
    assert saved[Mark] == clean[Mark] != []


def mind_monitor(every=1):
    eeg = signals.simulated_eeg(12, rate_hz=256, electrodes=MUSE)
    lines = [f"TimeStamp,Delta_TP9,{','.join(f'RAW_{name}' for name in MUSE)},AUX_RIGHT,Elements"]
    for at in range(0, len(eeg.times), every):
        # Twelve samples arrive at once.
        stamp = datetime.datetime.fromtimestamp(signals.START + (at // 12 * 12 + 11) / 256, datetime.UTC)
        text = stamp.strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
        lines.append(f"{text},0.8,{','.join(f'{value + 800:.3f}' for value in eeg.values[at])},790.1")
        lines += [f"{text},,,,,,,/muse/elements/blink"] * (at == 512)
    Path("mind.csv").write_text("\n".join(lines) + "\n")
    return eeg


def test_mind_monitor_with_its_bursts_and_event_rows():
    eeg, found = mind_monitor(), read("mind.csv")
    assert found[Kind.EEG].stream.rate_hz == 256
    assert first_row(found[Kind.EEG], MUSE) == pytest.approx(eeg.values[0] + 800, abs=1e-3)
    assert found[Kind.EEG].times == pytest.approx(eeg.times, abs=0.02)
    assert [mark.text for mark in found[Mark]] == ["/muse/elements/blink"]


def test_a_row_that_is_no_sample_is_named_and_one_without_a_time_left_out(data):
    mind_monitor()
    Path("mind.csv").write_text(Path("mind.csv").read_text() + "Total,,1,2,3,4,5\n")
    with pytest.raises(MonitorError, match="line 3075: 'Total' is not a time"):
        read("mind.csv")
    Path("muse.csv").write_text((data / MUSELSL).read_text().replace("151462.006", ""))
    assert read("muse.csv")[Kind.EEG].values[0].tolist() == read(data / MUSELSL)[Kind.EEG].values[1].tolist()


def test_mind_monitors_default_of_a_row_a_second_is_refused_with_the_remedy():
    mind_monitor(every=256)
    with pytest.raises(MonitorError, match='Recording Interval to "Constant"'):
        read("mind.csv")


def test_emotivpro_with_its_title_and_a_gap():
    times = signals.START + np.r_[:600, 800:1400] / 128
    values = np.random.default_rng(0).normal(4200, 10, (len(times), 14)).round(2)
    title = "title:p01, start timestamp:1700000000.0, sampling rate:eeg_128;mot_64;pm_0.1;pow_8, samples:1200"
    header = f"Timestamp,EEG.Counter,{','.join(f'EEG.{name}' for name in EPOC)},CQ.AF3"
    table = np.column_stack((times, np.arange(len(times)) % 128, values, np.full(len(times), 4)))
    np.savetxt("emotiv.csv", table, "%.6f", ",", header=f"{title}\n{header}", comments="")
    eeg = read("emotiv.csv")[Kind.EEG]
    assert (eeg.stream.device, eeg.stream.rate_hz, first_row(eeg, EPOC)) == ("Emotiv", 128, values[0].tolist())
    assert eeg.times == pytest.approx(times, abs=2e-3)


def test_a_table_without_times_needs_its_rate():
    np.savetxt("table.csv", signals.simulated_eeg(5).values[:, :3], "%.2f", ",", header="Cz,O1,O2", comments="")
    with pytest.raises(MonitorError, match="--sample-rate"):
        read("table.csv")
    assert read("table.csv", rate_hz=200)[Kind.EEG].stream.rate_hz == 200


def test_a_real_folder_of_polar_sensor_logger(data, caplog):
    found = read(data / "formats/polar_sensor_logger")
    assert (found[Kind.PULSE].stream.rate_hz, found[Kind.ACCELERATION].stream.rate_hz) == (55, 52)
    assert found[Kind.ACCELERATION].time - found[Kind.PULSE].time == pytest.approx(0.95, abs=0.1)
    assert np.median(np.linalg.norm(found[Kind.ACCELERATION].values, axis=1)) == pytest.approx(1, abs=0.05)
    assert 0.5 < np.nanmedian(found[Kind.BEATS].values) < 1.5
    assert [mark.text for mark in found[Mark]] == ["MARKER_START", "MARKER_STOP"]
    assert "Polar_Sense_HR.txt has only an averaged heart rate" in caplog.text


def test_a_straps_intervals_are_laid_end_to_end():
    intervals_ms = np.tile([800, 850, 780], 20)
    arrivals = [
        datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=s) for s in np.ceil(intervals_ms.cumsum() / 1000)
    ]
    rows = (f"{at.isoformat(timespec='milliseconds')};{ms}\n" for at, ms in zip(arrivals, intervals_ms, strict=True))
    Path("Polar_H10_RR.txt").write_text("Phone timestamp;RR-interval [ms]\n" + "".join(rows))
    beats = read("Polar_H10_RR.txt")[Kind.BEATS]
    assert beats.values[:, 0].tolist() == (intervals_ms / 1000).tolist()
    assert np.diff(beats.times) == pytest.approx(intervals_ms[1:] / 1000, abs=0.1)
