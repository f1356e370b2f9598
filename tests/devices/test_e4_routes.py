"""What the E4's routes make of bytes and lines."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs.e4_radio import eda_packet, pulse_packet
from wer_monitor.devices import e4, e4_server
from wer_monitor.devices.ble import e4_packets
from wer_monitor.devices.ble.e4_packets import SENSORS, Unpacker
from wer_monitor.devices.events import Kind

# From a real band: Vatsa0408/Empatica_E4_Wristband (MIT, Srivatsa Diwakar).
CAPTURED = [
    ("fffc0fffe00082fe040fcfe0000303f7f8201fed", 45, [-1, 1, -1, 1, -1, 1, -1, 0, 1, -1, 0]),
    ("000c1fefe03ffc0417fff0003f7e0407f00fe02e", 46, [0, 3, -1, -1, 2, -1, 0, -2, 2, -2, -1]),
    ("fff4001f614177fe13f810000001fc23ffa0403f", 63, [-1, 0, -5, 2, -1, -1, 0, 0, -2, -1, 2]),
    ("f800181fc0c07efffbfff0013f7dfff8000020c1", 1, [-4, 3, -2, 0, -1, -1, 0, -2, -1, 0, 1]),
]


@pytest.mark.parametrize(("packet", "counter", "steps"), CAPTURED)
def test_real_pulse_packets(packet, counter, steps):
    decoded_counter, values = e4_packets.decode_pulse(bytes.fromhex(packet))
    assert (decoded_counter, values[:, 0].tolist()) == (counter, steps)


def test_start_temperature_and_acceleration():
    assert e4_packets.start_command(1700000000) == bytes.fromhex("0100f15365")
    assert e4_packets.decode_temperature(bytes.fromhex("283c" * 8 + "00000001"))[1] == pytest.approx(34.85)
    counter, values = e4_packets.decode_acceleration(bytes.fromhex("40c000" * 6 + "0007"))
    assert (counter, values.tolist()) == (7, [[1, -1, 0]] * 6)


@pytest.mark.parametrize(
    ("counter", "later_s", "advance"),
    [(1, 0.17, 1), (3, 0.5, 3), (63, 0.01, 0), (62, 0.01, 0), (2, 11.2, 65), (1, 2.0, 1)],
)
def test_the_counter_skips_zero_and_reveals_losses_and_repeats(counter, later_s, advance):
    unpacker = Unpacker(SENSORS["3ea1"])
    unpacker.unpack(pulse_packet([1] * 11, 63), 100.0)
    samples = unpacker.unpack(pulse_packet([1] * 11, counter), 100.0 + later_s)
    if advance == 0:
        assert samples is None
    else:
        assert samples[0][0] == advance * 11 / 64
        assert samples[1][0, 0] == (12 if advance == 1 else 1)


def test_eda_is_changes_in_counts_and_unknown_across_a_range_change_or_loss():
    unpacker = Unpacker(SENSORS["3ea8"])

    def changes(*packet):
        return np.nan_to_num(unpacker.unpack(eda_packet(*packet), 0)[1][:, 0], nan=99).tolist()

    assert SENSORS["3ea8"].stream.kind is Kind.EDA_CHANGE
    assert changes([600, 599, 597, 597, 598, 598], 1) == [99, 1, 2, 0, -1, 0]
    assert changes([597] * 6, 2, 0xFA2) == [1, 0, 0, 0, 0, 0]
    assert changes([2000] * 6, 3, 0xE00) == [99, 0, 0, 0, 0, 0]
    assert changes([1990] * 6, 5, 0xE00) == [99, 0, 0, 0, 0, 0]
    assert unpacker.unpack(struct.pack("<4f", 0.4, 0.41, 0.42, 0.4) + b"\x00\x01\x00\x06", 0) is None


@given(st.sampled_from(list(SENSORS)), st.lists(st.binary(min_size=19, max_size=21), max_size=6))
def test_any_bytes_give_ascending_samples_or_nothing(short, packets):
    unpacker = Unpacker(SENSORS[short])
    found = [samples for index, data in enumerate(packets) if (samples := unpacker.unpack(data, index))]
    assert all(values.shape == (len(stamps), SENSORS[short].stream.channels) for stamps, values in found)
    assert (np.diff(np.concatenate([[-1], *(stamps for stamps, _ in found)])) > 0).all()


def test_server_lines_with_decimal_commas_and_other_news():
    streams, presses = e4_server.decode(
        [
            "E4_Bvp 1680442025,25419 8,952087",
            "E4_Hr 1680442019,71662 61,93262",
            "R connection lost to device 9ff167",
            "",
            "E4_Temp 1680442024.73 33.1",
            "E4_Acc 1680442024 1 2",
            "E4_Tag 1680442026,5",
        ]
    )
    assert {stream: rows.tolist() for stream, rows in streams.items()} == {
        e4.PULSE: [[1680442025.25419, 8.952087]],
        e4.TEMPERATURE: [[1680442024.73, 33.1]],
    }
    assert presses == [1680442026.5]
