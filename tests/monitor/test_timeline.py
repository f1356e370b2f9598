import math
import sys
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs.drifting import START, Mishaps
from rigs.endurance import Computer
from wer_monitor.devices import clock
from wer_monitor.devices.events import Chunk, Kind, Stream, Tick
from wer_monitor.devices.link import Marker, Samples
from wer_monitor.monitor.timeline import Timeline

PULSE, BEATS = Stream(Kind.PULSE, 64, "band"), Stream(Kind.BEATS, 0, "strap")


def sent(timeline, address, stream, first, arrived_s, connection=1):
    """A second of a regular stream, or a beat. Returns the events that follow."""
    stamps = first + np.arange(stream.rate_hz or 1) / (stream.rate_hz or 1)
    samples = Samples(stream, stamps, np.ones((len(stamps), 1)), arrived_s, connection, address)
    return [*timeline.ticks(arrived_s), *timeline.stamp(samples)]


def ends_of(events, stream):
    return np.array([one.times[-1] for one in events if isinstance(one, Chunk) and one.stream == stream])


def ticks_of(events):
    return np.concatenate([one.times for one in events if isinstance(one, Tick)])


@given(st.floats(0, 2e9), st.floats(0, 2e9), st.integers(1, 10))
def test_devices_with_clocks_of_their_own_come_and_go_on_one_timeline(band_base, strap_base, lost_at):
    timeline, events = Timeline(1, 100, 0), []
    heard = [second for second in range(20) if not lost_at <= second < lost_at + 5]
    for second in range(20):
        events += sent(timeline, "band", PULSE, band_base + second, second + 1)
        if second in heard:
            again = second > lost_at
            events += sent(timeline, "strap", BEATS, second + (0 if again else strap_base), second + 1, 1 + again)
    assert ends_of(events, PULSE) - timeline.clock.at(0) == pytest.approx(np.arange(1, 21), abs=0.01)
    assert np.abs(ends_of(events, BEATS) - ends_of(events, PULSE)[heard]).max() < 0.6


def test_a_fast_recording_is_followed_only_as_far_as_every_device_has_come():
    timeline = Timeline(1, 1000, 0)
    for second in range(100):
        sent(timeline, "band", PULSE, second, second / 10)
        if second < 60 and second % 2 == 0:
            sent(timeline, "strap", BEATS, second / 2, second / 10)
        if second == 59:
            assert -timeline.wait_s(5.9) + timeline._ticked < 31
    assert timeline._ticked > 90


def test_like_streams_of_two_devices_are_not_mixed(caplog):
    timeline = Timeline(1, 100, 0)
    events = [one for n, address in enumerate("ababab") for one in sent(timeline, address, PULSE, n, n + 1)]
    assert ends_of(events, PULSE) - timeline.clock.at(0) == pytest.approx([1, 3, 5], abs=0.01)
    assert caplog.text.count("Only a is used") == 1


def test_a_first_packet_that_comes_late_shifts_nothing_and_the_ticks_count_from_its_first_sample():
    timeline, events = Timeline(1, 100, 0), []
    for second, late_s in enumerate([0.4, 0, 0.1, 0.1, 0.1]):
        events += sent(timeline, "band", PULSE, second, second + 1 + late_s)
    assert ends_of(events, PULSE) - timeline.clock.at(0) == pytest.approx([1, 2, 3, 4, 5], abs=1e-4)
    counted = [one for one in events if isinstance(one, Tick) and one.origin is not None]
    assert ticks_of(counted) - timeline.origin == pytest.approx([1, 2, 3, 4, 5])


def test_a_connection_that_ends_at_once_is_waited_for_and_keeps_its_samples():
    timeline = Timeline(10, 100, 0)
    events = sent(timeline, "band", PULSE, 0, 1)
    assert (wait_s := timeline.wait_s(1.5)) > 0
    assert len(ends_of([*events, *timeline.ticks(1.5 + wait_s)], PULSE)) == 1


@pytest.fixture(params=[True, False], ids=["standing still", "going on"])
def night(request):
    """A computer that sleeps from 10.5 s on, for eight hours, with a monotonic clock of either kind."""
    computer = Computer(Mishaps(math.inf, math.inf, 0, math.inf, ((5, -77),), ((10.5, 28_810.5, request.param),)))
    with mock.patch.object(clock, "time", computer.time):
        yield computer


def turn(timeline, computer, now, first=None):
    computer.now, now_s = now, computer.monotonic(now)
    return [*timeline.ticks(now_s)] if first is None else sent(timeline, "band", PULSE, first, now_s)


def asleep(night, rate_hz=1):
    timeline = Timeline(rate_hz, math.inf, night.monotonic(0))
    for second in range(10):
        turn(timeline, night, second + 1, second)
    return timeline


def test_a_night_leaves_few_ticks_and_then_true_unix_time(night):
    timeline = asleep(night, 10)
    times = ticks_of([one for now in (28_810.5, 28_810.6, 28_810.7) for one in turn(timeline, night, now)])
    assert len(times) < 130
    assert np.diff(times).min() > 0
    assert times[-1] == pytest.approx(START + 28_810.7, abs=0.1)


@pytest.mark.parametrize("backlog_s", [0, 300])
def test_what_a_connection_kept_over_a_night_is_not_taken_for_the_present(night, backlog_s):
    timeline, events = asleep(night), []
    turn(timeline, night, 28_810.5)
    for second in range(backlog_s):
        events += turn(timeline, night, 28_811 + second / 100, 10 + second)
    for second in range(15):
        events += turn(timeline, night, 28_814 + second, 10 + backlog_s + second)
    ends = ends_of(events, PULSE) - START
    assert 10 <= len(ends) <= 15
    assert ends == pytest.approx(np.arange(28_829 - len(ends), 28_829), abs=0.001)
    assert ticks_of(events)[-1] == pytest.approx(START + 28_828, abs=1)


def test_what_was_waiting_before_a_night_keeps_its_time(night):
    timeline = asleep(night)
    night.now = 28_810.6
    marker = Marker("go", "task", night.monotonic(10.2), night.monotonic(10.3))
    *_, mark = *timeline.ticks(marker.arrived_s), *timeline.stamp(marker)
    assert mark.time == pytest.approx(START + 10.2, abs=1e-4)


def test_a_marker_that_was_sent_during_a_night_stays_in_it(night):
    timeline = asleep(night)
    turn(timeline, night, 28_810.6)
    arrived_s = night.monotonic(28_811)
    (mark,) = timeline.stamp(Marker("go", "task", arrived_s - 5, arrived_s))
    assert mark.time == pytest.approx(START + 28_806, abs=1e-4)


@pytest.mark.skipif(sys.platform == "win32", reason="there a stall cannot be told from a sleep")
def test_a_stall_keeps_its_backlog_and_its_ticks():
    timeline, events = Timeline(1, 100, 0), []
    for second in range(30):
        events += sent(timeline, "band", PULSE, second, 20 if 10 <= second < 20 else second + 1)
    assert ends_of(events, PULSE) - timeline.clock.at(0) == pytest.approx(np.arange(1, 31), abs=0.01)
    assert np.diff(ticks_of(events)[-28:]) == pytest.approx(1)
