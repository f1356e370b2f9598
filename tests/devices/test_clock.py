import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wer_monitor.devices import e4
from wer_monitor.devices.clock import ClockMap

NOW = 1.8e9


def deliver(stamp, seconds, stream=e4.PULSE, burst=8, delay=lambda taken: 0.0, sent=lambda taken: True):
    """When samples were really taken, and the times that they are given."""
    clock, taken, mapped = ClockMap(), [], []
    for chunk in (np.arange(int(seconds * stream.rate_hz) // burst * burst) / stream.rate_hz).reshape(-1, burst):
        if sent(chunk[0]):
            taken.append(chunk)
            mapped.append(clock.map(stream, stamp(chunk), NOW + chunk[-1] + delay(chunk[-1])) - NOW)
    return np.concatenate(taken), np.concatenate(mapped)


@pytest.mark.parametrize("base", [0.0, 12345.6, 1.5e9, NOW + 7200])
def test_any_time_base_lands_on_the_monitors_clock(base):
    taken, mapped = deliver(lambda taken: taken + base, 20)
    assert mapped == pytest.approx(taken, abs=1e-4)


@pytest.mark.parametrize("ppm", [-200, 200])
def test_drift_is_followed(ppm):
    rng = np.random.default_rng(0)
    taken, mapped = deliver(
        lambda t: t * (1 + ppm * 1e-6), 1200, burst=32, delay=lambda t: rng.exponential(0.005) * (t > 1)
    )
    assert np.abs(mapped - taken).max() < 0.025


@pytest.mark.parametrize("gap_s", [0.25, 3, 100])
def test_a_gap_stays_a_gap(gap_s):
    taken, mapped = deliver(lambda taken: taken, 120, sent=lambda taken: not 10 <= taken < 10 + gap_s)
    assert mapped == pytest.approx(taken, abs=1e-4)


@pytest.mark.parametrize("step_s", [-3600, -30, -1, 30, 3600, 1.7e9])
def test_a_step_in_the_senders_clock_is_no_step_in_time(step_s):
    taken, mapped = deliver(lambda taken: taken + step_s * (taken > 10.03), 30)
    assert mapped == pytest.approx(taken, abs=0.02)


def test_an_outage_that_the_stamps_hide_becomes_a_gap():
    taken, mapped = deliver(lambda t: t - 4 * (t >= 14), 40, sent=lambda taken: not 10 <= taken < 14)
    assert mapped[taken > 22] == pytest.approx(taken[taken > 22], abs=0.02)


def test_a_backlog_after_a_slow_network_keeps_its_times():
    taken, mapped = deliver(lambda taken: taken, 40, delay=lambda taken: 15.5 - taken if 10 < taken < 15.5 else 0)
    assert mapped == pytest.approx(taken, abs=0.005)


@pytest.mark.parametrize(("stream", "burst"), [(e4.EDA, 6), (e4.PULSE, 11)])
def test_a_burst_stamped_on_arrival_is_spread_out(stream, burst):
    rng = np.random.default_rng(0)
    taken, mapped = deliver(lambda t: np.full(burst, t[-1] + rng.uniform(0, 0.03)), 60, stream, burst)
    assert mapped == pytest.approx(taken, abs=0.04)
    assert np.diff(mapped) == pytest.approx(1 / stream.rate_hz, rel=0.01)


@pytest.mark.parametrize("jitter_s", [0.03, 0.25])
def test_stamps_set_on_arrival_make_no_gaps_when_bursts_come_late_or_in_parts(jitter_s):
    rng, clock, mapped = np.random.default_rng(0), ClockMap(), []
    for burst in range(400):
        arrival = NOW + burst * 11 / 64 + rng.uniform(0, jitter_s)
        mapped += [
            clock.map(e4.PULSE, np.full(size, arrival), arrival) for size in ((4, 7) if burst % 7 == 6 else (11,))
        ]
    assert np.diff(np.concatenate(mapped[20:])) == pytest.approx(1 / 64, rel=0.01)


def test_a_senders_streams_stay_aligned_however_late_each_comes():
    clock = ClockMap()
    pulse = clock.map(e4.PULSE, 500 + np.arange(64) / 64, NOW)
    eda = clock.map(e4.EDA, 500 + np.arange(4) / 4, NOW + 1.4)
    assert eda[0] == pytest.approx(pulse[0], abs=1e-5)


@given(st.lists(st.lists(st.one_of(st.floats(0, 3), st.floats(-1e10, 1e10)), min_size=1, max_size=8), max_size=15))
def test_times_ascend_and_stay_near_whatever_the_stamps(chunks):
    clock = ClockMap()
    mapped = [clock.map(e4.PULSE, np.array(stamps), NOW + index / 8) for index, stamps in enumerate(chunks)]
    times = np.concatenate([[NOW - 60], *mapped, [NOW + 60]])
    assert (np.diff(times) > 0).all()
