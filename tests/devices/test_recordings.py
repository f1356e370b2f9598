"""XDF, EDF, BDF and audio, against other readers of the same files, and several files on one timeline."""

import datetime
from pathlib import Path

import edfio
import mne
import numpy as np
import pytest
import pyxdf
import soundfile
from rigs import formats, signals, xdf
from rigs.lsl_publishers import EPOC, PUBLISHERS, Outlet
from wer_monitor.devices import files
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Kind, Mark
from wer_monitor.devices.formats import grid, xdf_chunks
from wer_monitor.devices.formats.recorded import Hints

UTC = Hints(zone=datetime.UTC)
MARKERS = Outlet("PsychoPy", "Markers", "m", 0, format="string")


def read(*paths, hints=UTC):
    return signals.joined(files.read_together(paths, hints).events)


def write_edf(name, chunk, unit="uV", factor=1.0, labels=None, start=signals.START, **more):
    channels = [
        edfio.EdfSignal(column * factor, chunk.stream.rate_hz, label=label, physical_dimension=unit)
        for label, column in zip(labels or chunk.stream.electrodes, chunk.values.T, strict=True)
    ]
    began = datetime.datetime.fromtimestamp(start, datetime.UTC)
    edfio.Edf(channels, recording=edfio.Recording(startdate=began.date()), starttime=began.time(), **more).write(name)
    return Path(name)


def by_electrode(chunk):
    return dict(zip(chunk.stream.electrodes, chunk.values.T, strict=True))


@pytest.mark.parametrize(("name", "label"), [("eegmat/Subject00_1.edf", "EEG {}"), ("formats/bdf/test.bdf", "{}")])
def test_real_files_read_as_mne_reads_them(data, name, label):
    raw, found = mne.io.read_raw(data / name, verbose="error"), read(data / name)[Kind.EEG]
    assert found.stream.rate_hz == raw.info["sfreq"]
    assert found.stream.channels >= 19
    for electrode in ("Fp1", "Cz", "O2"):
        assert np.abs(by_electrode(found)[electrode] - raw.get_data(label.format(electrode))[0] * 1e6).max() < 1e-3


@pytest.mark.parametrize(("unit", "factor"), [("uV", 1), ("mV", 1e-3), ("V", 1e-6), ("", 1), ("uV", 1e-6)])
def test_edf_in_any_unit_or_in_volts_that_are_called_microvolts(unit, factor):
    eeg = signals.simulated_eeg(10)
    found = read(write_edf("a.edf", eeg, unit, factor))[Kind.EEG]
    assert found.times == pytest.approx(eeg.times, abs=1e-6)
    assert by_electrode(found)["O1"] == pytest.approx(by_electrode(eeg)["O1"], abs=0.05)


def test_edf_channels_are_chosen_by_label_and_the_rest_named(caplog):
    eeg = signals.simulated_eeg(10)
    labels = ["EEG T3-REF", "fp1", "Fp1-F7", "Resp", "ECG", "O2.", "Cz", "Status?"]
    notes = [edfio.EdfAnnotation(2.5, None, "eyes closed")]
    found = read(write_edf("a.edf", eeg, labels=labels, annotations=notes))
    assert found[Kind.EEG].stream.electrodes == ("Fp1", "T7", "Cz", "O2")
    assert by_electrode(found[Kind.EEG])["T7"] == pytest.approx(eeg.values[:, 0], abs=0.05)
    assert Kind.ECG in found
    assert found[Mark] == [Mark(signals.START + 2.5, "eyes closed")]
    assert "'Fp1-F7', 'Resp'" in caplog.text


def test_edf_without_known_channels_is_refused_by_name_until_they_are_named():
    path = write_edf("a.edf", signals.simulated_eeg(5), labels=[f"Ch{number}" for number in range(8)])
    with pytest.raises(MonitorError, match="It has: 'Ch0', 'Ch1'"):
        read(path)
    assert read(path, hints=Hints(("O1", "", "Fp2")))[Kind.EEG].stream.electrodes == ("Fp2", "O1")


@pytest.mark.parametrize(("rate_hz", "channels", "name"), [(8000, 1, "a.wav"), (44_100, 2, "a.flac"), (48_000, 6, "a")])
def test_sound_of_any_rate_and_width_becomes_mono_at_16_khz(rate_hz, channels, name):
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(20 * rate_hz) / rate_hz)
    soundfile.write(name, np.tile(tone[:, None], channels), rate_hz, format="FLAC" if "flac" in name else "WAV")
    found = read(Path(name))[Kind.AUDIO]
    assert len(found.times) == 320_000
    assert np.abs(found.values[:, 0] - 0.5 * np.sin(2 * np.pi * 440 * found.times))[500:-500].max() < 2e-3


def test_stereo_channels_that_cancel_give_one_of_them():
    tone = 0.5 * np.sin(np.arange(16_000) / 5)
    soundfile.write("a.wav", np.column_stack((tone, -tone)), 16_000)
    assert read(Path("a.wav"))[Kind.AUDIO].values[:, 0] == pytest.approx(tone, abs=1e-4)


def emotiv_xdf(path):
    eeg = signals.simulated_eeg(12)
    rows = np.zeros((len(eeg.times), 19))
    rows[:, 3:11] = eeg.values + 4200
    stamps = eeg.times - signals.START + 500
    kept = (stamps < 504) | (stamps >= 505.5)
    streams = (PUBLISHERS["emotivpro"][0], stamps[kept], rows[kept], 70.0), (MARKERS, [572.25], ["=go"], 0.0)
    return xdf.write(path, *streams)


def test_xdf_reads_as_pyxdf_reads_it_with_its_clocks_gaps_and_markers():
    found = read(emotiv_xdf(Path("a.xdf")))
    (expected, _), _ = pyxdf.load_xdf("a.xdf", dejitter_timestamps=False)
    eeg = found[Kind.EEG]
    assert (eeg.stream.device, set(eeg.stream.electrodes)) == ("Emotiv", set(EPOC))
    assert eeg.times - eeg.time == pytest.approx(expected["time_stamps"] - 570, abs=2e-3)
    assert by_electrode(eeg)["AF3"].tolist() == expected["time_series"][:, 3].tolist()
    assert [(round(mark.time - eeg.time, 2), mark.text) for mark in found[Mark]] == [(2.25, "=go")]


def test_xdf_chunks_that_are_larger_than_a_batch_are_read_in_pieces(monkeypatch):
    whole = read(emotiv_xdf(Path("a.xdf")))[Kind.EEG]
    monkeypatch.setattr(xdf_chunks, "_BATCH_BYTES", 1000)
    parts, (_, (track, _)) = read(Path("a.xdf"))[Kind.EEG], xdf_chunks.index(Path("a.xdf"))
    assert (parts.times.tolist(), parts.values.tolist()) == (whole.times.tolist(), whole.values.tolist())
    assert max(len(stamps) for stamps, _, _ in xdf_chunks.batches(Path("a.xdf"), track)) < 25


def test_beats_and_separate_axes_do_not_depend_on_the_size_of_the_blocks(monkeypatch):
    path = formats.many_streams(Path("a.xdf"), 90)
    whole = read(path)
    counts = whole[Kind.ACCELERATION].values[1:-1]
    assert np.abs(counts - np.arange(2, 4498, 2)[:, None] - [0, 1, -1]).max() < 1e-3
    monkeypatch.setattr(grid, "_BLOCK", 20)
    monkeypatch.setattr(grid, "_AHEAD", 20)
    parts = read(path)
    assert np.allclose(parts[Kind.ACCELERATION].values, whole[Kind.ACCELERATION].values, atol=1e-3, equal_nan=True)
    intervals_s = np.random.default_rng(0).uniform(0.6, 1, (130, 1))
    arrivals = np.ceil(intervals_s.cumsum())
    times = np.concatenate([times for times, _ in grid.beats("a", [(arrivals, intervals_s)])])
    monkeypatch.undo()
    assert times.tolist() == next(grid.beats("a", [(arrivals, intervals_s)]))[0].tolist()


@pytest.mark.parametrize("name", ["minimal", "empty_streams", "clock_resets"])
def test_real_xdf_without_electrodes_is_refused_with_what_it_holds(data, name):
    with pytest.raises(MonitorError, match=r"no stream that can be used\. It has: '"):
        read(data / f"formats/xdf/{name}.xdf")


def test_real_xdf_with_clock_resets_runs_forward_once_its_electrodes_are_named(data):
    path = data / "formats/xdf/clock_resets.xdf"
    eeg = read(path, hints=Hints(("Fp1", "Fp2", "O1", "O2")))[Kind.EEG]
    expected = max(pyxdf.load_xdf(path, dejitter_timestamps=False)[0], key=lambda stream: len(stream["time_stamps"]))
    assert (np.diff(eeg.times) > 0).all()
    assert np.ptp(eeg.times) == pytest.approx(np.ptp(expected["time_stamps"]), abs=0.1)


def test_files_are_aligned_by_their_clocks_and_sound_starts_with_the_first(export, caplog):
    soundfile.write("a.wav", np.zeros(16_000), 16_000)
    found = read(write_edf("a.edf", signals.simulated_eeg(10), start=signals.START + 42), Path("a.wav"), export)
    assert {kind: found[kind].time - signals.START for kind in (Kind.PULSE, Kind.EEG, Kind.AUDIO)} == {
        Kind.PULSE: 0,
        Kind.EEG: 42,
        Kind.AUDIO: 0,
    }


def test_a_local_time_that_fits_another_zone_is_questioned(export):
    path = write_edf("a.edf", signals.simulated_eeg(10), start=signals.START + 13.5 * 3600 + 5)
    with pytest.raises(MonitorError, match=r"--timezone .* with \+13:30 they would start together"):
        read(path, export, hints=Hints())


def test_files_without_a_clock_follow_each_other(data):
    rest, task = (data / f"eegmat/Subject00_{part}.edf" for part in (1, 2))
    both = read(rest, task)[Kind.EEG]
    assert np.diff(both.times) == pytest.approx(1 / 128, abs=1e-5)
    assert len(both.times) == len(read(rest)[Kind.EEG].times) + len(read(task)[Kind.EEG].times)


@pytest.mark.parametrize("name", ["brainvision/test.vhdr", "brainvision/test.eeg", "facereader/testdata_detailed.txt"])
def test_any_other_file_is_refused_with_the_list_of_what_is_read(data, name):
    with pytest.raises(MonitorError, match=r"These are: XDF; EDF and BDF; audio .* Mind Monitor, OpenBCI"):
        read(data / "formats" / name)
