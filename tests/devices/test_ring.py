import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from wer_monitor.devices.ring import RingBuffer


@given(capacity=st.integers(1, 20), steps=st.lists(st.tuples(st.integers(1, 45), st.integers(0, 25)), max_size=30))
def test_every_sample_is_held_released_or_counted_as_overrun(capacity, steps):
    ring, expected, written, lost = RingBuffer(capacity, 2), [], 0, 0
    for count, released in steps:
        counter = np.arange(written, written + count, dtype=float)
        ring.push(counter, np.column_stack((counter, -counter)))
        written, expected = written + count, expected + counter.tolist()
        lost, expected = lost + max(0, len(expected) - capacity), expected[-capacity:]
        times, values = ring.held()
        assert times.tolist() == values[:, 0].tolist() == (-values[:, 1]).tolist() == expected
        assert ring.overruns == lost
        ring.release(released)
        expected = expected[released:]
