import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wer_monitor.devices import audio, e4
from wer_monitor.devices.events import Kind, Stream
from wer_monitor.devices.stamps.mapping import ClockMap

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
    assert np.abs(mapped - taken).max() < 0.01


@pytest.mark.parametrize("gap_s", [0.25, 3, 100])
def test_a_gap_stays_a_gap(gap_s):
    taken, mapped = deliver(lambda taken: taken, 120, sent=lambda taken: not 10 <= taken < 10 + gap_s)
    assert mapped == pytest.approx(taken, abs=1e-4)


@pytest.mark.parametrize("step_s", [-3600, -30, -1, 30, 3600, 1.7e9])
def test_a_step_in_the_senders_clock_is_no_step_in_time(step_s):
    taken, mapped = deliver(lambda taken: taken + step_s * (taken > 10.03), 30)
    assert mapped == pytest.approx(taken, abs=0.02)


@pytest.mark.parametrize("step_s", [-3, -1.3, -0.15, 0.15, 0.8, 3])
@pytest.mark.parametrize("at_s", [40.1, 41.3, 41.85])
def test_a_small_step_is_taken_out_of_all_of_a_senders_streams_and_hides_no_later_gap(at_s, step_s):
    packets = [
        (stream, taken)
        for stream, burst in ((e4.PULSE, 16), (e4.EDA, 6))
        for taken in (np.arange(60 * stream.rate_hz) / stream.rate_hz).reshape(-1, burst)
        if not taken[0] <= 50 <= taken[-1]
    ]
    clock = ClockMap()
    for stream, taken in sorted(packets, key=lambda packet: packet[1][-1]):
        mapped = clock.map(stream, taken + step_s * (taken > at_s), NOW + taken[-1])
        assert mapped - NOW == pytest.approx(taken, abs=1e-4)


def test_a_burst_after_a_hiccup_in_even_stamps_is_no_step():
    taken, mapped = deliver(lambda t: np.maximum(t, 40.75 * (t >= 40)), 60, e4.EDA, 4)
    assert mapped == pytest.approx(taken, abs=0.005)


def test_the_delay_of_the_first_packet_is_worked_off():
    taken, mapped = deliver(lambda taken: taken, 60, delay=lambda taken: 0.05 * (taken < 0.5))
    assert mapped[taken > 50] == pytest.approx(taken[taken > 50], abs=0.003)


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


def eeg(rate_hz):
    return Stream(Kind.EEG, rate_hz, "test", ("Cz",))


FAST = [(eeg(256.0), 12), (eeg(1000.0), 50), (audio.stream("test"), 3200)]


@pytest.mark.parametrize("ppm", [-1000, 100, 1000])
@pytest.mark.parametrize(("stream", "burst"), FAST)
def test_counted_fast_streams_neither_drift_nor_get_gaps(stream, burst, ppm):
    rng, true = np.random.default_rng(0), 1 + ppm * 1e-6
    taken, mapped = deliver(lambda t: t, 150, stream, burst, lambda t: t * (true - 1) + rng.exponential(0.01) * (t > 1))
    assert np.abs(mapped - taken * true).max() < 0.07
    assert np.abs(np.diff(mapped) * stream.rate_hz - 1).max() < 0.01


@pytest.mark.parametrize(("stream", "burst"), [(eeg(256.0), 12), (eeg(256.0), 2), (eeg(1000.0), 1)])
def test_one_lost_packet_of_a_counted_stream_is_a_gap_however_short(stream, burst):
    lost = 100 * burst / stream.rate_hz
    taken, mapped = deliver(lambda t: t + 77, 2 * lost, stream, burst, sent=lambda t: abs(t - lost) > 1e-9)
    assert mapped == pytest.approx(taken, abs=1e-4)


@pytest.mark.parametrize("jitter_s", [0, 0.01])
@pytest.mark.parametrize("true_hz", [54.5, 54.75, 55.3])
def test_a_rate_that_is_not_quite_the_declared_one_makes_no_gaps(true_hz, jitter_s):
    """A real Verity Sense sends 54.75 samples a second where it declares 55."""
    rng, clock, taken = np.random.default_rng(0), ClockMap(), np.arange(9000).reshape(-1, 36) / true_hz
    stream = Stream(Kind.PULSE, 55.0, "test")
    mapped = np.array([clock.map(stream, t + rng.uniform(0, jitter_s), NOW + t[-1]) - NOW for t in taken])
    assert mapped == pytest.approx(taken, abs=0.05)
    assert np.diff(mapped.ravel()) == pytest.approx(1 / 55, rel=0.02)


BEATS = Stream(Kind.BEATS, 0.0, "test")


def heartbeats(count, mean_s=0.8):
    intervals_s = mean_s * np.random.default_rng(0).normal(1, 0.04, count)
    return intervals_s.cumsum(), intervals_s


def deliver_beats(times, intervals_s, stamp, clock=None):
    """Once a second, as a strap reports them. `stamp` takes the beats' times and that of the report."""
    clock, reports = clock or ClockMap(), np.ceil(times)
    mapped = [
        clock.map(BEATS, stamp(times[sent], at), NOW + at, values=intervals_s[sent, None])
        for at in np.unique(reports)
        for sent in [reports == at]
    ]
    return np.concatenate(mapped) - NOW


@pytest.mark.parametrize("ppm", [0, -500, 500])
def test_beats_with_their_own_stamps_keep_their_intervals_and_gaps_for_hours(ppm):
    times, intervals_s = (np.delete(part, [100, 300, *range(500, 540)]) for part in heartbeats(9000))
    mapped = deliver_beats(times, intervals_s, lambda times, _: times * (1 + ppm * 1e-6) + 1e6)
    assert np.diff(mapped) == pytest.approx(np.diff(times), rel=0.004)
    assert np.abs(mapped - times).max() < 1.7


@pytest.mark.parametrize("mean_s", [0.4, 0.8, 1.05, 1.4])
def test_beats_that_are_stamped_as_they_are_pushed_become_adjacent_but_not_across_a_gap(mean_s):
    times, intervals_s = (np.delete(part, range(300, 306)) for part in heartbeats(600, mean_s))
    mapped = deliver_beats(times, intervals_s, lambda times, at: np.full(len(times), at))
    apart = np.flatnonzero(np.abs(np.diff(mapped) - intervals_s[1:]) > 0.021) + 1
    assert 300 in apart
    assert len(apart) <= 4
    assert np.abs(mapped - times).max() < 1.5


@pytest.mark.parametrize("step_s", [-3600, 30, 1.7e9])
def test_a_step_in_the_clock_of_beats_is_taken_out(step_s):
    times, intervals_s = heartbeats(100)
    mapped = deliver_beats(times, intervals_s, lambda times, _: times + step_s * (times > 30))
    assert np.abs(mapped - times).max() < 0.6


@pytest.mark.parametrize(("base", "within_s"), [(500.0, 1e-4), (0.0, 0.6), (1.5e9, 0.6)])
def test_beats_share_the_offset_of_a_regular_stream_only_if_they_share_its_clock(base, within_s):
    clock, (times, intervals_s) = ClockMap(), heartbeats(20)
    ecg = Stream(Kind.ECG, 130.0, "test")
    clock.map(ecg, 500 + np.arange(-73, 1) / 130, NOW)
    assert deliver_beats(times, intervals_s, lambda t, _: t + base, clock) == pytest.approx(times, abs=within_s)
    assert clock.map(ecg, 520 + np.arange(73) / 130, NOW + 21)[0] == pytest.approx(NOW + 20, abs=1e-4)


@given(
    st.lists(
        st.lists(
            st.tuples(st.floats(0, 3) | st.floats(-1e10, 1e10), st.floats(0, 2) | st.floats()), min_size=1, max_size=4
        ),
        max_size=15,
    )
)
def test_the_times_of_beats_ascend_whatever_the_stamps_and_intervals(chunks):
    clock = ClockMap()
    mapped = [
        clock.map(BEATS, np.array(chunk)[:, 0], NOW + index, values=np.array(chunk)[:, 1:])
        for index, chunk in enumerate(chunks)
    ]
    assert (np.diff(np.concatenate([[NOW - 2000], *mapped, [NOW + 2000]])) > 0).all()
