"""EEG features, electrode quality and the bundled model, through the engine."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mne.time_frequency import psd_array_welch
from rigs import signals, strap_radio
from rigs.signals import START, readings, simulated_eeg
from wer_monitor.devices import files
from wer_monitor.devices.events import Chunk, Kind, SetBaseline, Stream
from wer_monitor.models.eeg import nodes
from wer_monitor.models.eeg.extractor import Extractor
from wer_monitor.models.model import BUNDLED, Model


@pytest.fixture(scope="module")
def model():
    return Model(BUNDLED["eeg"])


def arousal(model, *chunks, **more):
    return np.array([reading.arousal for reading in readings(model, chunks, **more)], dtype=float)


def spoilt(chunk, columns, values, from_s=0):
    changed = chunk.values.copy()
    rows = chunk.times >= START + from_s
    changed[np.ix_(rows, columns)] = values(changed[rows][:, columns]) if callable(values) else values
    return replace(chunk, values=changed)


def test_differential_entropy_is_that_of_welchs_band_power():
    eeg, extractor = simulated_eeg(20, rate_hz=256), Extractor()
    extractor.push(eeg)
    features = dict(zip(nodes.NAMES, extractor.at(START, range(20, 21)).values[0], strict=True))
    epoch = eeg.between(START + 17, START + 19.5).values[:, eeg.stream.electrodes.index("O1")]
    density, hz = psd_array_welch(epoch, 256, n_fft=256, n_overlap=128, window="hann", verbose="error")
    for low, high in nodes.BANDS_HZ[2:]:
        power = np.trapezoid(density[(hz >= low) & (hz <= high)])
        assert features[f"O1_de_{low}-{high}hz@-0s"] == pytest.approx(np.log(2 * np.pi * np.e * power) / 2, abs=0.01)


def test_arousal_rises_when_alpha_is_blocked_and_stays_up(model):
    for before in ((), [SetBaseline(0, 60)]):
        found = arousal(model, simulated_eeg(300), before=before)
        assert np.isnan(found[:6]).all()
        assert found[70:120].mean() < -0.2
        assert min(found[140:200].mean(), found[240:].mean()) > 0.3


@pytest.mark.parametrize("rate_hz", [125, 200, 256, 500, 2048])
def test_any_rate_and_a_headsets_offset_change_nothing(model, rate_hz):
    eeg = simulated_eeg(70, rate_hz=rate_hz)
    found = arousal(model, replace(eeg, values=eeg.values + 4200))
    assert found[10:] == pytest.approx(arousal(model, simulated_eeg(70))[10:], abs=0.05)


@settings(max_examples=5)
@given(st.permutations(range(8)), st.sampled_from([1.0, 7.0, 256.0]), st.integers(15, 50))
def test_neither_channel_order_nor_blocks_nor_the_future_matter(model, order, block_s, end_s):
    eeg = simulated_eeg(50)
    stream = replace(eeg.stream, electrodes=tuple(eeg.stream.electrodes[at] for at in order))
    shuffled = Chunk(stream, eeg.times, eeg.values[:, order]).between(START, START + end_s)
    expected = arousal(model, eeg)[:end_s]
    assert arousal(model, shuffled, block_s=block_s) == pytest.approx(expected, abs=2e-4, nan_ok=True)


def hum(count):
    return np.sin(np.arange(count) * 50 / 128 * 2 * np.pi)[:, None]


FAULTS = {
    "flat": (12.5, "flat"),
    "railed": (187_500.0, "railed"),
    "clipping": (lambda values: (values - values.mean(0)).clip(-2, 2) * 500, "railed"),
    "on the table": (lambda values: 900 * hum(len(values)) + values, "mains hum"),
    "amplifier noise": (lambda values: np.random.default_rng(0).normal(0, 5, values.shape), "noise without"),
    "hum over drift": (lambda values: 30 * hum(len(values)) + values / 8, "mains hum"),
    "a test tone": (
        lambda values: 20 * np.sin(np.arange(len(values)) / 2)[:, None] * np.arange(2, 2 + values.shape[1]) / 4,
        "noise without",
    ),
    "volts": (lambda values: values * 1e-6, "look like volts"),
    "counts": (lambda values: values * 45, "far too large"),
    "not numbers": (np.nan, "not numbers"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_electrode_is_masked_and_named_and_a_bad_headset_is_poor_signal(model, fault):
    eeg, (values, words) = simulated_eeg(45), FAULTS[fault]
    one = readings(model, [spoilt(eeg, [2], values)])[-1]
    assert (one.status, one.measures["good_electrodes"]) == ("ok", 7)
    assert one.measures["bad_electrodes"].endswith(": C3")
    without = Chunk(
        replace(eeg.stream, electrodes=(*eeg.stream.electrodes[:2], *eeg.stream.electrodes[3:])),
        eeg.times,
        np.delete(eeg.values, 2, 1),
    )
    assert one.arousal == readings(model, [without])[-1].arousal

    found = readings(model, [spoilt(eeg, range(8), values, from_s=30)])
    assert found[29].status == "ok"
    assert {reading.status for reading in found[41:]} == {"poor_signal"}
    assert words in found[-1].reason
    assert found[-1].arousal is None


def test_electrodes_that_all_give_the_same_are_poor_signal(model):
    same = spoilt(simulated_eeg(20), range(8), lambda values: values[:, :1])
    assert "the same signal" in readings(model, [same])[-1].reason


def test_a_spell_of_strong_alpha_does_not_become_the_baseline(model):
    eeg = simulated_eeg(120)
    rest = Chunk.regular(eeg.stream, START, np.tile(eeg.values, (3, 1)))
    times = rest.times[:, None] - START
    burst = 25 * np.sin(2 * np.pi * 10 * times) * ((times > 70) & (times < 100))
    after = arousal(model, replace(rest, values=rest.values + burst))[200:]
    assert after == pytest.approx(arousal(model, rest)[200:], abs=0.1)


def test_a_racing_heart_is_left_out(model):
    intervals_s = strap_radio.heartbeats(40, bpm=140)
    beats = Chunk(Stream(Kind.BEATS, 0, "strap"), START + intervals_s.cumsum(), intervals_s[:, None])
    assert arousal(model, simulated_eeg(40), beats)[-1] == arousal(model, simulated_eeg(40))[-1]


def test_a_gap_is_no_signal_and_nothing_stale_follows_it(model):
    eeg = simulated_eeg(80)
    found = readings(model, [eeg.between(START, START + 30), eeg.between(START + 50, START + 80)])
    assert {reading.status for reading in found[34:50]} == {"no_signal"}
    assert [found[at].status for at in (0, 50, 52, 62)] == ["warming_up"] * 3 + ["ok"]


def test_confidence_is_low_until_there_is_a_baseline(model):
    found = signals.estimates(model, [simulated_eeg(45)])
    assert [found[at].modalities["eeg"].measures["baseline"] for at in (20, 40)] == ["none", "running"]
    assert 0 < found[20].confidence < 0.6 * found[40].confidence


def test_a_rate_too_low_for_the_bands_is_refused_by_name(model):
    assert "comes at 64 Hz" in readings(model, [simulated_eeg(20, rate_hz=64)])[-1].reason


def test_the_heart_joins_in_and_leaves(model):
    eeg, pulse = simulated_eeg(100), signals.simulated(60)[Kind.PULSE]
    alone, both = readings(model, [eeg]), readings(model, [eeg, pulse])
    assert both[50].measures["heart_rate_bpm"] == pytest.approx(68, abs=12)
    assert both[50].arousal != alone[50].arousal
    assert (both[90].measures["heart_rate_bpm"], both[90].arousal) == (None, alone[90].arousal)


@pytest.mark.parametrize(
    "name", ["muselsl/data_2017-09-13-15.55.05.csv", "emotiv-gameemo/S13G1AllRawChannels.csv", "openbci/*v6*"]
)
def test_real_headsets_pass(model, data, name):
    chunks = [event for event in files.read(next((data / "formats").glob(name))) if isinstance(event, Chunk)]
    found = readings(model, chunks)[10:]
    assert np.mean([reading.status == "ok" for reading in found]) > 0.9
    assert "not tested on" in found[-1].caveat
