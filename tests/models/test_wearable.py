"""The features against known answers."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from rigs.signals import START, changed, estimates, simulated
from wer_monitor.devices import e4, files
from wer_monitor.devices.events import Chunk, Kind, Stream
from wer_monitor.models.wearable import baseline, windows
from wer_monitor.models.wearable.extractor import Describer


def features(chunks, seconds):
    extractor = Describer()
    for chunk in chunks:
        extractor.push(chunk)
    return extractor.at(START, seconds)


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("bpm", [42, 70, 120, 175])
def test_heart_rate_and_its_variability_from_a_known_wave(model, bpm, polarity):
    intervals = 60 / bpm * (1 + 0.04 * np.sin(np.arange(400) * 1.1))
    beats = intervals.cumsum()
    since = np.arange(64 * 100)[:, None] / 64 - beats[beats < 102]
    wave = (np.exp(-((since / 0.11) ** 2)) + 0.25 * np.exp(-(((since - 0.2) / 0.13) ** 2))).sum(1)
    measures = estimates(model, [Chunk.regular(e4.PULSE, START, polarity * wave)])[-1].modalities["wearable"].measures
    assert measures["heart_rate_bpm"] == pytest.approx(bpm, abs=0.5)
    assert measures["rmssd_ms"] == pytest.approx(1000 * np.sqrt(np.mean(np.diff(intervals) ** 2)), rel=0.4)


def test_heart_rate_agrees_with_the_vendors_beats_on_a_real_recording(model, data):
    export = data / "wesad/S14/S14_E4_Data"
    times, intervals = np.loadtxt(export / "IBI.csv", delimiter=",", skiprows=1).T
    errors = [
        abs(ours - 60 / theirs.mean())
        for estimate in estimates(model, [event for event in files.read(export) if isinstance(event, Chunk)])[::10]
        for theirs in [intervals[(times > estimate.elapsed - 61) & (times < estimate.elapsed - 1)]]
        if (ours := estimate.modalities["wearable"].measures["heart_rate_bpm"]) and theirs.sum() > 30
    ]
    assert len(errors) > 100
    assert np.mean(errors) < 1


def test_a_really_covered_pulse_sensor_gives_no_heart_rate(model, data):
    export = data / "physionet-stress/Wearable_Dataset/STRESS/f07"
    found = estimates(model, [event for event in files.read(export) if isinstance(event, Chunk)])
    assert not any(estimate.modalities["wearable"].measures["heart_rate_bpm"] for estimate in found)
    assert np.mean([estimate.arousal is not None for estimate in found]) > 0.9


def test_beat_intervals_alone_give_an_estimate(model):
    intervals = 0.9 + 0.03 * np.sin(np.arange(100))
    last = estimates(model, [Chunk(Stream(Kind.BEATS, 0, "strap"), START + intervals.cumsum(), intervals[:, None])])[-1]
    assert last.modalities["wearable"].measures["heart_rate_bpm"] == pytest.approx(66.7, abs=0.2)
    assert last.arousal < 0


def test_uncalibrated_eda_gives_the_same_changes_and_no_level():
    chunks = simulated(200)
    eda = chunks.pop(Kind.EDA)
    counts = np.diff(eda.values / e4.EDA_STEP_US, axis=0, prepend=eda.values[:1] / e4.EDA_STEP_US)
    changes = Chunk(replace(eda.stream, kind=Kind.EDA_CHANGE), eda.times, counts)
    full, direct = (features([*chunks.values(), one], range(200, 201)).values[0] for one in (eda, changes))
    needs_level = np.array(
        [name.startswith(("eda_log_level", "eda_rise", "eda_fall", "eda_growth")) for name in windows.NAMES]
    )
    assert np.isnan(direct[needs_level]).all()
    assert direct[~needs_level] == pytest.approx(full[~needs_level], abs=1e-6)


def test_no_feature_of_a_steady_signal_tells_how_full_its_window_is():
    chunks = simulated(390)
    for kind, chunk in chunks.items():
        two_seconds = chunk.values[: int(2 * chunk.stream.rate_hz)]
        chunks = changed(chunks, kind, np.tile(two_seconds, (195, 1)))
    chunks = changed(chunks, Kind.PULSE, np.sin(2 * np.pi * np.arange(390 * 64) / 64)[:, None])
    early, late = features(chunks.values(), range(80, 381, 300)).values
    assert early == pytest.approx(late, abs=0.03)


def test_the_baseline_ignores_stress_and_follows_calm():
    rising = features(simulated(300).values(), range(1, 301))
    column = baseline.NAMES.index("heart_rate_60s_vs_calm")

    def after_an_hour_of(second):
        same = replace(
            rising,
            elapsed_s=np.arange(10.0, 3601, 10),
            values=np.tile(rising.values[second], (360, 1)),
            signals=[rising.signals[second]] * 360,
        )
        return baseline.Baseline(baseline.fixed_rule()).apply(same).values[-1, column]

    assert after_an_hour_of(110) == 0
    assert after_an_hour_of(220) > 10


def test_the_calm_rule_is_the_one_that_the_relative_features_are_named_for():
    """Users' models depend on it. A new rule needs new names for the `_vs_calm` features."""
    assert hashlib.sha256(baseline.fixed_rule().to_json()).hexdigest()[:12] == "850d79d0f098"
