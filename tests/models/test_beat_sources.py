"""ECG peaks, and the choice among a person's sources of beats."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs.signals import START, changed, estimates, simulated
from wer_monitor.devices import files
from wer_monitor.devices.events import Chunk, Kind, Stream
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.engine import Engine
from wer_monitor.models.wearable.extractor import Extractor

BAND = simulated(120)


def intervals(bpm, seconds):
    lengths = 60 / bpm * (1 + 0.04 * np.sin(np.arange(4 * seconds) * 1.1))
    return lengths[lengths.cumsum() < seconds]


def strap(bpm, seconds=120):
    lengths = intervals(bpm, seconds)
    return Chunk(Stream(Kind.BEATS, 0, "strap"), START + lengths.cumsum(), lengths[:, None])


def ecg(bpm, seconds=120, rate_hz=130, gain=1.0):
    """Simulated: R and S of one size, a tall T wave, a wandering offset, mains and noise."""
    times = np.arange(seconds * rate_hz) / rate_hz
    since = times[:, None] - intervals(bpm, seconds).cumsum()
    waves = [(1000, 0.0, 0.014), (-1000, 0.03, 0.014), (700, 0.25 * (60 / bpm) ** 0.5, 0.055)]
    values = sum(size * np.exp(-(((since - at) / width) ** 2)).sum(1) for size, at, width in waves)
    values += 3000 + 800 * np.sin(times) + 100 * np.sin(2 * np.pi * 50 * times)
    values += np.random.default_rng(0).normal(0, 15, len(times))
    return Chunk.regular(Stream(Kind.ECG, rate_hz, "strap"), START, gain * values)


def readings(model, chunks, **ticking):
    return [estimate.modalities["wearable"] for estimate in estimates(model, chunks, **ticking)]


@pytest.mark.parametrize(("bpm", "rate_hz", "gain"), [(42, 130, 1), (70, 128, -1), (120, 250, 1e-3), (180, 500, -50)])
def test_heart_rate_and_its_variability_from_a_known_ecg(model, bpm, rate_hz, gain):
    measures = readings(model, [ecg(bpm, 70, rate_hz, gain)])[-1].measures
    assert measures["beat_source"] == "ECG peaks"
    assert measures["heart_rate_bpm"] == pytest.approx(bpm, abs=0.5)
    assert measures["rmssd_ms"] == pytest.approx(1000 * np.sqrt(np.mean(np.diff(intervals(bpm, 70)) ** 2)), rel=0.1)


def test_peaks_agree_with_neurokit_on_real_ecgs(model, data):
    import neurokit2

    errors = []
    for file in sorted((data / "eegmat").glob("Subject0*_1.edf")):
        parts = [event for event in files.read(file) if isinstance(event, Chunk) and event.stream.kind is Kind.ECG]
        lead = neurokit2.ecg_invert(np.concatenate([part.values for part in parts])[128 : 61 * 128, 0], 128)[0]
        peaks = neurokit2.ecg_peaks(neurokit2.ecg_clean(lead, 128), 128)[1]["ECG_R_Peaks"]
        errors.append(readings(model, parts)[61].measures["heart_rate_bpm"] - 60 * 128 / np.diff(peaks).mean())
    assert len(errors) > 4
    assert np.abs(errors).max() < 1


@pytest.mark.parametrize("signal", ["noise", "flat", "mains", "nan", "inf"])
def test_a_strap_that_is_not_worn_gives_no_estimate(model, signal):
    worn = ecg(70, 200)
    values = {
        "noise": np.random.default_rng(0).normal(0, 300, worn.values.shape),
        "mains": 900 * np.sin(2 * np.pi * 50 * worn.times - START)[:, None],
    }.get(signal, np.full_like(worn.values, {"nan": np.nan, "inf": np.inf}.get(signal, 7.0)))
    found = readings(model, [replace(worn, values=values)])
    assert {reading.status for reading in found[25:]} == {"poor_signal"}
    assert "electrodes" in found[-1].reason


def test_beats_come_from_the_best_source_that_is_live_without_a_break(model):
    chunks = simulated(300)
    chunks = changed(chunks, Kind.PULSE, np.sin(2 * np.pi * 1.1 * np.arange(300 * 64) / 64)[:, None])
    lead = ecg(90, 300)
    found = readings(
        model, [*chunks.values(), strap(78, 150), lead.between(START, START + 70), lead.between(START + 230, np.inf)]
    )
    assert {reading.status for reading in found[25:]} == {"ok"}
    for second, source, bpm in [(69, "ECG peaks", 90), (148, "strap intervals", 78), (228, "pulse wave", 66)]:
        assert found[second].measures["beat_source"] == source
        assert found[second].measures["heart_rate_bpm"] == pytest.approx(bpm, abs=0.5)
    assert found[77].measures["beat_source"] == "strap intervals"
    assert found[238].measures["beat_source"] == "ECG peaks"


def test_a_strap_without_contact_leaves_the_band_as_it_is(model):
    loose = replace(strap(60), values=np.full_like(strap(60).values, np.nan))
    with_strap, alone = readings(model, [*BAND.values(), loose]), readings(model, BAND)
    assert [(one.arousal, one.measures) for one in with_strap] == [(one.arousal, one.measures) for one in alone]


def test_a_strap_does_not_vouch_for_a_band_on_the_table(model):
    table = changed(changed(changed(BAND, Kind.EDA, 0.0), Kind.TEMPERATURE, 23.0), Kind.PULSE, 0.0)
    last, alone = readings(model, [*table.values(), strap(70)])[-1], readings(model, [strap(70)])[-1]
    assert (last.status, last.measures["temperature_c"]) == ("ok", None)
    assert last.arousal == pytest.approx(alone.arousal, abs=0.02)
    assert "not touching the skin" in last.reason


def test_a_second_band_gives_beats_and_nothing_else(model):
    other = [
        replace(chunk, stream=replace(chunk.stream, device="armband"), values=chunk.values * 1000)
        for kind, chunk in simulated(200).items()
        if kind in (Kind.PULSE, Kind.ACCELERATION)
    ]
    found = readings(model, [*BAND.values(), *other])
    assert found[110].arousal == pytest.approx(readings(model, BAND)[110].arousal, abs=0.01)
    assert (found[-1].status, found[-1].measures["beat_source"]) == ("ok", "pulse wave")


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6))
def test_the_choice_does_not_depend_on_chunks_or_blocks(model, seed):
    rng = np.random.default_rng(seed)
    whole = [
        *BAND.values(),
        *(one.between(*np.sort(START + rng.uniform((0, 60), (50, 120)))) for one in (strap(75), ecg(80))),
    ]
    pieces = [
        Chunk(chunk.stream, times, values)
        for chunk in whole
        for cuts in [np.unique(rng.integers(1, len(chunk.times), 60))]
        for times, values in zip(np.split(chunk.times, cuts), np.split(chunk.values, cuts), strict=True)
    ]
    assert readings(model, pieces, block_s=rng.choice([1, 2, 7])) == readings(model, whole)


def test_a_racing_heart_alone_is_no_stress_unless_the_person_sits(model):
    last = readings(model, [strap(140)])[-1]
    assert (last.status, last.arousal, last.classes) == ("poor_signal", None, None)
    assert "may be exercise" in last.reason
    assert last.measures["heart_rate_bpm"] == pytest.approx(140, abs=0.5)
    seated = Engine([model], "p", {model.modality: Extractor(seated=True)})
    assert list(seated.run(with_ticks([strap(140)])))[-1].arousal > 0.5
    assert readings(model, [*BAND.values(), strap(140)])[-1].status == "ok"
