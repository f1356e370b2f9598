"""What holds for any input, and what the monitor says of bad input."""

import math
from dataclasses import asdict, replace

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs.signals import START, changed, estimates, simulated
from wer_monitor.devices import e4
from wer_monitor.devices.ble import e4_packets
from wer_monitor.devices.events import Chunk, Kind, SetBaseline, Tick
from wer_monitor.models.engine import Engine

CALM = simulated(120)
noise = np.random.default_rng(0).normal


def readings(found):
    return [estimate.modalities["wearable"] for estimate in found]


def with_gaps(chunks, rng):
    """Each sensor loses a few stretches, from one sample to many seconds."""
    parts = []
    for chunk in chunks.values():
        kept = np.ones(len(chunk.times), bool)
        for start in rng.uniform(5, 110, 3):
            kept &= ~((chunk.times > START + start) & (chunk.times < START + start + 10 ** rng.uniform(-1.8, 1)))
        parts.append(Chunk(chunk.stream, chunk.times[kept], chunk.values[kept]))
    return parts


def test_the_first_estimate_comes_within_30_s_and_follows_the_script(model):
    found = estimates(model, simulated())
    assert [estimate.elapsed for estimate in found] == list(range(1, 541))
    first = next(index for index, estimate in enumerate(found) if estimate.arousal is not None)
    assert found[first].elapsed <= 30
    assert {reading.status for reading in readings(found[:first])} == {"warming_up"}
    assert {reading.status for reading in readings(found[first:])} == {"ok"}
    assert found[110].arousal < 0 < found[110].valence
    assert found[280].valence < 0 < found[280].arousal
    assert found[530].arousal < 0
    for estimate in found[first:]:
        assert sum(estimate.quadrants.values()) == pytest.approx(1, abs=1e-3)
        assert sum(estimate.modalities["wearable"].classes.values()) == pytest.approx(1, abs=1e-3)
        assert 0 < estimate.confidence < 1


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_output_does_not_depend_on_chunk_sizes(model, seed):
    rng = np.random.default_rng(seed)
    whole = with_gaps(CALM, rng)
    pieces = [
        Chunk(chunk.stream, times, values)
        for chunk in whole
        for cuts in [np.unique(rng.integers(1, len(chunk.times), rng.integers(1, 400)))]
        for times, values in zip(np.split(chunk.times, cuts), np.split(chunk.values, cuts), strict=True)
    ]
    assert estimates(model, pieces, block_s=rng.choice([1, 2, 7, 50])) == estimates(model, whole)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), cut_s=st.integers(25, 110))
def test_output_does_not_depend_on_any_later_sample(model, seed, cut_s):
    rng = np.random.default_rng(seed)
    whole = with_gaps(CALM, rng)
    other = [
        replace(chunk, values=np.where(chunk.times[:, None] > START + cut_s, rng.normal(1, 9), chunk.values))
        for chunk in whole
    ]
    cut = [chunk.between(START, START + cut_s + 1e-3) for chunk in whole]
    expected = estimates(model, whole)[:cut_s]
    assert estimates(model, other)[:cut_s] == expected
    assert list(Engine([model], "p").run([*cut, Tick(START + np.arange(1.0, cut_s + 1), START)])) == expected


def test_the_tick_rate_changes_no_reading(model):
    fast = estimates(model, CALM, rate_hz=10)
    assert len(fast) == 1200
    assert readings(fast[9::10]) == readings(estimates(model, CALM))


def test_samples_that_come_late_count_from_the_next_tick(model):
    eda, others = CALM[Kind.EDA], [chunk for kind, chunk in CALM.items() if kind is not Kind.EDA]
    early, late = eda.between(START, START + 40), eda.between(START + 40, math.inf)
    ticks = START + np.arange(1.0, 61)
    found = readings(Engine([model], "p").run([*others, early, Tick(ticks[:49], START), late, Tick(ticks[49:], START)]))
    assert found[48].measures["eda_us"] is None
    assert found[49:] == readings(estimates(model, CALM))[49:60]


@pytest.mark.parametrize("gain", [1e-3, 1e4])
def test_the_pulse_wave_may_have_any_scale(model, gain):
    scaled = changed(CALM, Kind.PULSE, (CALM[Kind.PULSE].values + 300) * gain)
    assert estimates(model, scaled)[-1].arousal == pytest.approx(estimates(model, CALM)[-1].arousal, abs=1e-3)


def on_the_table(chunks, from_s=0, to_s=math.inf):
    for kind, values in {
        Kind.PULSE: lambda shape: noise(0, 0.5, shape),
        Kind.EDA: lambda shape: abs(noise(0, 0.002, shape)),
        Kind.TEMPERATURE: 23.0,
        Kind.ACCELERATION: np.array([0, 0, 1.0]),
    }.items():
        chunks = changed(chunks, kind, values, from_s, to_s)
    return chunks


def test_a_band_off_the_wrist_gives_no_estimate(model):
    found = estimates(model, on_the_table(simulated()))
    assert all(estimate.arousal is None and estimate.confidence == 0 for estimate in found)
    assert all("not touching the skin" in reading.reason for reading in readings(found[30:]))


@pytest.mark.parametrize("route", ["calibrated", "direct BLE"])
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Kind.ACCELERATION, lambda shape: noise((0, 0, 1), 0.05, shape)),
        (Kind.EDA, lambda shape: noise(0.07, 0.002, shape)),
        (Kind.EDA, lambda shape: noise(2, 0.1, shape)),
    ],
    ids=["carried", "damp", "noisy"],
)
def test_neither_motion_nor_some_conductance_makes_a_cooling_band_worn(model, route, kind, values):
    chunks = changed(on_the_table(simulated(300), 100), kind, values, 100)
    cooling = 23 + 10 * np.exp(-(np.arange(1200)[:, None] - 400) / 400)
    chunks = changed(chunks, Kind.TEMPERATURE, cooling, 100)
    if route == "direct BLE":
        eda = chunks.pop(Kind.EDA)
        counts = np.diff(np.rint(eda.values / e4.EDA_STEP_US), axis=0, prepend=np.nan)
        chunks[Kind.EDA_CHANGE] = Chunk(e4_packets.EDA_CHANGE, eda.times, counts)
    found = readings(estimates(model, chunks))
    assert found[99].status == "ok"
    assert {reading.status for reading in found[115:]} == {"poor_signal"}


def test_a_buffer_that_is_sent_again_and_again_is_no_pulse(model):
    chunks = changed(CALM, Kind.PULSE, np.tile(CALM[Kind.PULSE].values[:64], (120, 1)))
    assert all(estimate.arousal is None for estimate in estimates(model, changed(chunks, Kind.EDA, 1.2)))


def test_a_dying_sender_gives_no_last_estimate_from_eda_alone(model):
    last_gasp = [*CALM.values(), Tick(START + np.arange(1.0, 131), START)]
    found = readings(Engine([model], "p").run(last_gasp))[60:]
    assert all(reading.measures["heart_rate_bpm"] for reading in found if reading.status == "ok")
    assert found[-1].status == "no_signal"


def test_taking_the_band_off_is_noticed_and_so_is_putting_it_on(model):
    found = readings(estimates(model, on_the_table(simulated(260), 60, 180)))
    assert {reading.status for reading in found[66:180]} == {"poor_signal"}
    assert {reading.status for reading in found[245:]} == {"ok"}


@pytest.mark.parametrize("value", [0.0, 5.0, 2047.0, np.nan, np.inf, 1e300, lambda shape: noise(0, 50, shape)])
def test_nothing_but_garbage_gives_a_reason_and_no_number(model, value):
    chunks = simulated(300)
    for kind in chunks:
        chunks = changed(chunks, kind, value)
    found = estimates(model, chunks)
    assert all(reading.classes is None and reading.reason for reading in readings(found))
    assert {reading.status for reading in readings(found[30:])} == {"poor_signal"}


@pytest.mark.parametrize(
    ("kind", "value", "measure"),
    [
        (Kind.PULSE, 0.0, "heart_rate_bpm"),
        (Kind.PULSE, np.nan, "heart_rate_bpm"),
        (Kind.PULSE, lambda shape: noise(0, 1, shape), "heart_rate_bpm"),
        (Kind.EDA, 3.0, "eda_us"),
        (Kind.EDA, 250.0, "eda_us"),
        (Kind.EDA, -1.0, "eda_us"),
        (Kind.TEMPERATURE, 382.0, "temperature_c"),
        (Kind.TEMPERATURE, -273.0, "temperature_c"),
    ],
)
def test_one_bad_sensor_leaves_an_estimate_from_the_others(model, kind, value, measure):
    last, sound = estimates(model, changed(CALM, kind, value))[-1], estimates(model, CALM)[-1]
    assert last.modalities["wearable"].measures[measure] is None
    assert last.arousal < 0.2
    assert 0 < last.confidence < sound.confidence


@pytest.mark.parametrize("missing", list(CALM))
def test_any_one_sensor_may_be_missing(model, missing):
    found = estimates(model, [chunk for kind, chunk in simulated(280).items() if kind is not missing])
    assert found[110].arousal < found[-1].arousal > 0


def test_motion_and_temperature_alone_are_no_signal(model):
    found = estimates(model, [CALM[Kind.ACCELERATION], CALM[Kind.TEMPERATURE]])
    assert {reading.status for reading in readings(found[5:])} == {"no_signal"}


@pytest.mark.parametrize("gap_s", [40, 2000])
def test_a_gap_stays_a_gap(model, gap_s):
    later = [replace(chunk, times=chunk.times + 120 + gap_s) for chunk in CALM.values()]
    found = estimates(model, [*CALM.values(), *later])
    assert all(estimate.arousal is None for estimate in found[125 : 120 + gap_s])
    assert {reading.status for reading in readings(found[125 : 120 + gap_s])} == {"no_signal"}
    assert {reading.status for reading in readings(found[120 + gap_s :])} <= {"no_signal", "warming_up", "ok"}
    assert found[150 + gap_s].arousal is not None


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), junk=st.lists(st.floats(), min_size=1, max_size=4))
def test_no_nan_leaves_the_engine(model, seed, junk):
    rng, chunks = np.random.default_rng(seed), CALM
    for kind in CALM:
        start = rng.uniform(0, 100)
        chunks = changed(chunks, kind, lambda shape: rng.choice(junk, shape), start, start + 10 ** rng.uniform(-1, 1.5))
    for estimate in estimates(model, chunks):
        # JSON would turn a NaN into null.
        assert orjson.loads(orjson.dumps(estimate)) == asdict(estimate)
        assert (estimate.modalities["wearable"].classes is None) == (estimate.modalities["wearable"].status != "ok")


def test_pedalling_is_exercise_and_hides_the_axes(model):
    chunks = simulated(280)
    beat = np.sin(2 * np.pi * 1.4 * chunks[Kind.ACCELERATION].times)[:, None]
    last = estimates(model, changed(chunks, Kind.ACCELERATION, chunks[Kind.ACCELERATION].values + 0.1 * beat))[-1]
    reading = last.modalities["wearable"]
    assert reading.classes["exercise"] > 0.5
    assert reading.measures["heart_rate_bpm"] is None
    assert (reading.status, reading.arousal, last.arousal, last.valence, last.quadrants) == (
        "ok",
        None,
        None,
        None,
        None,
    )


def test_a_recorded_rest_takes_over_only_once_it_has_ended(model):
    chunks = simulated(300)
    plain, rested = estimates(model, chunks), estimates(model, chunks, before=[SetBaseline(160, 250)])
    assert rested[:249] == plain[:249]
    # The "rest" was stress, so that stress now looks more usual.
    assert rested[-1].arousal < plain[-1].arousal


def test_an_untested_device_is_named_and_trusted_less(model):
    other = [replace(chunk, stream=replace(chunk.stream, device="Acme")) for chunk in CALM.values()]
    last = estimates(model, other)[-1]
    assert "not tested on Acme" in last.modalities["wearable"].caveat
    assert last.confidence < estimates(model, CALM)[-1].confidence


@pytest.mark.parametrize("second", [65, 66, 129, 200])
def test_a_tick_after_a_long_pause_reads_as_if_every_second_had_had_one(model, second):
    chunks = simulated(200)
    (found,) = Engine([model], "p").run([*chunks.values(), Tick(np.array([START + second]), START)])
    assert found.modalities == estimates(model, chunks)[second - 1].modalities
