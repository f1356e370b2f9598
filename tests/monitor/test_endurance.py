"""A few minutes of what benchmarks/endurance.py does for a day."""

import logging

import pytest
from rigs.drifting import Mishaps
from rigs.endurance import Ordeal

MINUTES = Mishaps(
    seconds=420,
    drop_every_s=140,
    longest_drop_s=15,
    lose_every_s=30,
    steps=((40, 3600), (75, -1.3), (215, 0.8), (250, -3600)),
    sleeps=((130, 160, True), (300, 330, False)),
)


def test_drift_steps_sleeps_and_drops_leave_the_streams_aligned_and_each_loss_counted(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    found = Ordeal(MINUTES, 0, tmp_path)
    assert not +found.faults
    assert found.misalignment_s() < 0.02
    assert found.worst_tick_s < 1
    assert all(sender.connection > 2 for sender in found.senders)
    assert all(found.statuses[name, "ok"] > 20 for name in ("wearable", "eeg", "voice"))
    assert [estimates for estimates, _ in found.wakings.values()] == [1, 1]
    assert len(found.truths) == 6
    for stream, truth in found.truths.items():
        tally = found.unrecorded[stream]
        assert (tally.samples, tally.gaps, tally.unreadable) == (truth.samples, truth.gaps, truth.unreadable)
        assert truth.gaps > 5
        assert tally.lost == pytest.approx(truth.lost, rel=0.001, abs=1)
        assert str(tally) in caplog.text
    assert found.replay_differs(found.estimates) == 0
