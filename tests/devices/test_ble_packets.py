"""What the decoders of straps, Polar sensors and Muse headbands make of bytes."""

import math
import struct

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rigs import muse_radio, polar_radio, strap_radio
from rigs.vectors import ATHENA, ATHENA_COUNTS, ECG, HEART_RATES, MUSE, MUSE_COUNTS, PPG, PPG_COUNTS
from wer_monitor.devices.ble import heart_rate_packets, muse_packets, polar, polar_packets
from wer_monitor.devices.ble.beat_chain import BeatChain
from wer_monitor.devices.ble.polar_packets import Measure, Request, Setting, Spacing, decode_frame


@pytest.mark.parametrize(
    ("packet", "bpm", "contact", "intervals_ms"),
    [*HEART_RATES, ("0400", 0, False, []), ("090000ffff", 0, None, []), ("19 2c01 0100 cd00", 300, None, [200.2])],
)
def test_heart_rate_measurements(packet, bpm, contact, intervals_ms):
    measured = heart_rate_packets.decode(bytes.fromhex(packet))
    assert (measured.rate_bpm, measured.contact) == (bpm, contact)
    assert np.multiply(measured.intervals_s, 1000) == pytest.approx(intervals_ms, abs=0.01)


@pytest.mark.parametrize("packet", ["", "10", "0148", "104853", "084800", "00485304"])
def test_a_measurement_that_belies_its_flags_is_rejected(packet):
    assert heart_rate_packets.decode(bytes.fromhex(packet)) is None


def chained(reports, jitter_s=0.05):
    """The stamps and intervals that come of (arrival, intervals)."""
    chain, rng = BeatChain(), np.random.default_rng(0)
    arrivals = np.maximum.accumulate([at + rng.uniform(0, jitter_s) for at, _ in reports])
    found = [beats for at, (_, one) in zip(arrivals.tolist(), reports, strict=True) if (beats := chain.add(one, at))]
    return np.concatenate([stamps for stamps, _ in found]), np.concatenate([values for _, values in found])[:, 0]


def numbered(count, bpm):
    """Intervals whose last digits tell which beat each is."""
    return strap_radio.heartbeats(count * 60 / bpm + 1, bpm).round(3)[:count] + np.arange(count) * 1e-8


def whole_seconds(intervals_s):
    """A heart that stopped in mid-second would look like skipped beats."""
    return intervals_s[intervals_s.cumsum() <= int(intervals_s.sum())]


def assert_only_neighbours_are_adjacent(stamps, intervals_s):
    assert (np.diff(stamps) > 0).all()
    steps = np.diff(np.rint(intervals_s * 1e8) % 1e5)
    assert set(steps[np.isfinite(steps)]) == {1}


@pytest.mark.parametrize("pace_s", [0.5, 1.0])
@pytest.mark.parametrize(("bpm", "fast"), [(42, 1.0), (60, 1.001), (75, 0.999), (170, 1.0)])
def test_an_hour_of_beats_stays_end_to_end_and_on_the_clock(bpm, fast, pace_s):
    intervals_s = whole_seconds(strap_radio.heartbeats(3600, bpm))
    stamps, values = chained([(at * fast, one) for at, one in strap_radio.reports(intervals_s, pace_s)])
    assert values.tolist() == intervals_s.tolist()
    assert np.diff(stamps) == pytest.approx(intervals_s[1:], rel=0.0021)
    assert np.abs(stamps - intervals_s.cumsum() * fast).max() < 0.9


@example(40, {10, 12, 14, 19, 22})
@example(41, {17, 19, 20, 21, 23, 25, 27})
@given(st.integers(40, 180), st.sets(st.integers(3, 50), min_size=1, max_size=8))
def test_beats_across_lost_packets_are_never_adjacent(bpm, lost):
    intervals_s = whole_seconds(numbered(bpm, bpm))
    reports = [report for index, report in enumerate(strap_radio.reports(intervals_s)) if index not in lost]
    stamps, values = chained(reports)
    assert_only_neighbours_are_adjacent(stamps, values)
    assert np.isfinite(values).sum() == sum(len(one) for _, one in reports)
    assert stamps[-1] == pytest.approx(intervals_s.sum(), abs=1.2)


@pytest.mark.parametrize("bpm", [50, 70, 150])
def test_beats_that_a_strap_skips_in_silence_show_as_the_sum_falls_behind(bpm):
    intervals_s = numbered(2 * bpm, bpm)
    skipped = set(intervals_s[bpm : bpm + 3])
    reports = [(at, [one for one in ones if one not in skipped]) for at, ones in strap_radio.reports(intervals_s)]
    assert_only_neighbours_are_adjacent(*chained(reports))


@pytest.mark.parametrize("lost", [None, 21, 22])
def test_a_backlog_is_no_gap_unless_part_of_it_is_missing(lost):
    intervals_s = numbered(70, 70)
    reports = [(24 if 20 <= at < 24 else at, one) for at, one in strap_radio.reports(intervals_s) if at != lost]
    stamps, values = chained(reports)
    assert_only_neighbours_are_adjacent(stamps, values)
    assert np.isnan(values).any() == bool(lost)
    assert stamps[-1] == pytest.approx(intervals_s.sum(), abs=0.9)


def test_packets_without_beats_give_only_nan():
    stamps, values = chained([(float(at), []) for at in range(20)])
    assert np.isnan(values).all()
    assert stamps[-1] == pytest.approx(19, abs=0.6)


@given(st.lists(st.tuples(st.floats(0, 8), st.lists(st.floats(0, 64) | st.just(math.nan), max_size=3)), max_size=20))
def test_any_reports_give_finite_stamps_in_order(reports):
    chain, arrivals = BeatChain(), np.cumsum([wait_s for wait_s, _ in reports]).tolist()
    found = [beats for at, (_, one) in zip(arrivals, reports, strict=True) if (beats := chain.add(one, at))]
    assert (np.diff(np.concatenate([[-1e4], *(stamps for stamps, _ in found), [1e4]])) >= 0).all()


def test_polar_requests_and_replies():
    start = polar_packets.request(Request.START, Measure.PPG, {Setting.CHANNELS: 4, Setting.RATE: 55, 1: 22})
    assert start == bytes.fromhex("02 01 00 01 37 00 01 01 16 00 04 01 04")
    assert polar_packets.offered(bytes.fromhex("0f0500")) == {Measure.ECG, Measure.ACC}
    listed = polar_packets.decode_settings(bytes.fromhex("00 01 3400 01 01 1000 02 04 f500 f401 e803 d007 04 01 03"))
    assert listed == {0: (52,), 1: (16,), 2: (245, 500, 1000, 2000), 4: (3,)}
    assert polar_packets.decode_reply(bytes.fromhex("f002000d")).refusal == "it is on its charger"
    assert [polar.make(name) for name in ("Polar H10 B5073A26", "Polar Sense 8C4CAD2D", "Polar OH1 5A2B1C20")] == [
        "Polar H10",
        "Polar Verity Sense",
        "Polar OH1",
    ]


def test_polars_own_frames():
    ecg = decode_frame(ECG)
    assert (ecg.measure, ecg.end, ecg.values.tolist()) == (Measure.ECG, 946684802, [[-32766], [32770]])
    assert decode_frame(PPG).values.tolist() == PPG_COUNTS


@pytest.mark.parametrize(
    ("frame_type", "size", "factor", "one_g"),
    [(1, 2, None, 1000), (2, 3, 9.0, 1000), (0x80, 2, 1 / 4096, 4096), (0x81, 2, 0.25, 4000), (0x81, 2, None, 1000)],
)
def test_acceleration_is_in_g_in_each_frame_type(frame_type, size, factor, one_g):
    counts = np.array([[one_g, 0, -one_g], [0, one_g, 0]])
    payload = (polar_radio.deltas if frame_type & 0x80 else polar_radio.plain)(counts, size)
    frame = decode_frame(polar_radio.frame(2, 0, frame_type, payload), {Measure.ACC: factor} if factor else {})
    assert frame.values == pytest.approx(counts / one_g)


def test_pulse_intervals_in_motion_or_off_the_skin_are_nan():
    records = b"".join(struct.pack("<BHHB", 70, 850, 10, flags) for flags in (6, 7, 4, 0))
    values = decode_frame(polar_radio.frame(3, 0, 0, records)).values[:, 0]
    assert values == pytest.approx([0.85, np.nan, np.nan, 0.85], nan_ok=True)


@pytest.mark.parametrize(
    "frame",
    [
        ECG[:-1],
        ECG[:10],
        PPG[:-1],
        PPG + b"\x05",
        ECG[:9] + b"\x01" + ECG[10:],
        ECG[:9] + b"\x80" + ECG[10:],
        b"\x05" + ECG[1:],
        polar_radio.frame(2, 0, 0x80, bytes(6)),
        polar_radio.frame(3, 0, 0, bytes(7)),
    ],
)
def test_unknown_or_malformed_frames_and_those_without_their_scale_are_rejected(frame):
    assert decode_frame(frame) is None


@given(arrays(np.int64, st.tuples(st.integers(1, 30), st.just(4)), elements=st.integers(-(2**23), 2**23 - 1)))
def test_any_optical_samples_survive_delta_coding(counts):
    assert decode_frame(polar_radio.frame(1, 0, 0x80, polar_radio.deltas(counts, 3))).values.tolist() == counts.tolist()


def test_frames_are_spaced_at_their_true_rate_and_a_lost_one_is_a_gap():
    spacing, packets = Spacing(130), polar_radio.packets(0, np.zeros((5 * 73, 1)), 129.4)
    stamps = [spacing.stamps(decode_frame(packets[index][2])) for index in (0, 1, 1, 3, 4)]
    assert stamps.pop(2) is None
    assert (np.concatenate(stamps[1:]) - stamps[0][-1]) * 129.4 == pytest.approx(np.r_[1:74, 147:293], abs=0.01)


def test_muses_own_packets():
    sequence, samples = muse_packets.decode_electrode(b"\x01\x02" + MUSE)
    assert (sequence, *samples[:2]) == pytest.approx((258, -319.336, -781.25), abs=1e-3)
    assert (samples / 0.48828125 + 2048).tolist() == MUSE_COUNTS
    (block,) = muse_packets.decode_athena(ATHENA)
    assert block.values == pytest.approx((np.array(ATHENA_COUNTS) - 8192) * 1450 / 16383)
    assert [muse_packets.command(text).hex() for text in ("h", "p21")] == ["02680a", "047032310a"]


def counting(samples):
    """EEG in which each sample tells its place and its electrode."""
    return (np.arange(samples)[:, None] % 400 - 200.0) + np.arange(4) * 100


def assert_in_place(found, missing_samples, samples):
    stamps, values = (np.concatenate(part) for part in zip(*filter(None, found), strict=True))
    places = np.rint((stamps - stamps[0]) * 256).astype(int)
    assert places.tolist() == sorted(set(range(samples)) - set(missing_samples))
    assert np.nanmax(np.abs(values - counting(samples)[places])) < 0.25
    return places, values


@given(st.integers(65500, 65535), st.sets(st.integers(4, 140)), st.sets(st.integers(0, 140), max_size=5))
def test_electrodes_are_joined_across_losses_repeats_and_the_wrap(first, lost, repeated):
    joiner, packets = muse_packets.Joiner(), muse_radio.packets(counting(480), first)
    sent = sorted([*(index for index in range(160) if index not in lost), *(repeated - lost)])
    found = [joiner.add(muse_packets.ELECTRODES.index(packets[index][1]), packets[index][2]) for index in sent]
    gone = [place for place in range(480) if {place // 12 * 4 + turn for turn in range(4)} <= lost]
    places, values = assert_in_place(found, gone, 480)
    assert np.isnan(values).tolist() == [[place // 12 * 4 + turn in lost for turn in (2, 3, 1, 0)] for place in places]


def test_an_electrode_that_never_sends_does_not_hold_up_the_others():
    joiner = muse_packets.Joiner()
    found = [joiner.add(0, muse_radio.electrode_packet(sequence, [2048] * 12)) for sequence in range(6)]
    assert found[-1][1][0] == pytest.approx([0, np.nan, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize("lost", [range(0), range(7, 8), range(10, 60), range(10, 62), range(10, 130), range(10, 266)])
def test_an_athenas_losses_stay_gaps_beyond_its_counters_cycle(lost):
    unpacker, packets = muse_packets.AthenaUnpacker(), muse_radio.athena_packets(counting(6000), 250)
    sent = [packet for index, packet in enumerate(packets) if index not in lost]
    found = [unpacker.add(data, at) for at, _, data in [*sent[:3], *sent[2:]]]
    assert_in_place(found, range(20 * lost.start, 20 * lost.stop), 6000)


def test_an_athenas_backlog_is_no_gap():
    unpacker, packets = muse_packets.AthenaUnpacker(), muse_radio.athena_packets(counting(2000))
    assert_in_place([unpacker.add(data, 5.0 if 1 < at < 5 else at) for at, _, data in packets], [], 2000)


def test_an_athenas_packets_end_at_an_unknown_tag_and_may_share_a_notification():
    eeg = ATHENA[-28:]
    unknown = muse_radio.athena_packet(0, [(0x11, 0, eeg), (0x88, 0, b""), (0x11, 1, eeg)])
    blocks = muse_packets.decode_athena(unknown + muse_radio.athena_packet(1, [(0x12, 7, eeg)]) + ATHENA[:-1])
    assert [block.counter for block in blocks] == [0, 7]
    assert blocks[1].values.tolist() == blocks[0].values[::2].tolist()


@st.composite
def damaged(draw):
    motion = polar_radio.frame(2, 0, 0x81, polar_radio.deltas(np.array([[9, 0, -9], [0, 9, 0]]), 2))
    others = map(bytes.fromhex, ("f0010100000001340001", "164e1b031203", "03" + "00" * 9 + "4652030a0006"))
    data = bytearray(draw(st.sampled_from([ECG, PPG, ATHENA, b"\x00\x00" + MUSE, motion, *others])))
    for place in draw(st.lists(st.integers(0, len(data) - 1), max_size=4)):
        data[place] = draw(st.integers(0, 255))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@given(st.lists(damaged() | st.binary(max_size=40), max_size=30))
def test_any_bytes_give_samples_in_order_or_nothing(packets):
    joiner, unpacker = muse_packets.Joiner(), muse_packets.AthenaUnpacker()
    for found in (
        [joiner.add(index % 4, data) for index, data in enumerate(packets)],
        [unpacker.add(data, index / 10) for index, data in enumerate(packets)],
    ):
        found = list(filter(None, found))
        assert all(values.shape == (len(stamps), 4) for stamps, values in found)
        assert (np.diff(np.concatenate([[], *(stamps for stamps, _ in found)])) > 0).all()
    for data in packets:
        assert (measured := heart_rate_packets.decode(data)) is None or min(measured.intervals_s, default=0) >= 0
        assert (frame := decode_frame(data)) is None or frame.values.size
        assert (reply := polar_packets.decode_reply(data)) is None or all(
            polar_packets.decode_settings(reply.payload).values()
        )
