import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wer_monitor.models import fusion
from wer_monitor.models.card import Card, Skill
from wer_monitor.models.fusion import Fused, Vote, fuse


def arousal(value, weight=1.0, modality="eeg"):
    return Vote("arousal", [value], weight, modality)


def once(*votes):
    return fuse(Fused(), 0.0, votes)


@pytest.mark.parametrize("rate_hz", [1, 10])
@pytest.mark.parametrize(("modality", "expected"), [("eeg", 1 - 2 * math.exp(-1)), ("voice", -0.25)])
def test_smoothing_and_its_limit_at_a_change_of_modality_go_by_seconds(rate_hz, modality, expected):
    state = once(arousal(-1.0, modality=modality))
    for tick in range(1, 3 * rate_hz + 1):
        state = fuse(state, tick / rate_hz, [arousal(1.0)])
    assert state.outputs["arousal"] == [pytest.approx(expected)]


def test_nothing_stale_survives_a_tick_without_votes():
    silent = fuse(once(arousal(0.9), Vote("emotions", [1.0, 0.0], 1.0)), 1.0, [])
    assert (silent.outputs, silent.confidence) == ({}, 0)
    assert fuse(silent, 2.0, [arousal(-0.5)]).outputs == {"arousal": [-0.5]}


def test_a_modality_that_has_gone_leaves_no_trace_after_20_s():
    state = once(arousal(1.0, 0.9), arousal(-1.0, 0.1))
    for second in range(1, 21):
        state = fuse(state, second, [arousal(-1.0, 0.1)])
        assert state.confidence == 0.1
    assert state.outputs["arousal"] == [pytest.approx(-1, abs=0.01)]


def test_votes_count_by_their_weight():
    assert once(arousal(0.8, 0.6), arousal(-0.4, 0.2)).outputs["arousal"] == [pytest.approx(0.5)]


def test_disagreement_lowers_confidence():
    confidences = [once(arousal(0.9, 0.8), arousal(other, 0.6)).confidence for other in (0.9, 0.3, -0.3, -0.9)]
    assert confidences[0] == pytest.approx(0.8)
    assert confidences == sorted(confidences, reverse=True)
    assert confidences[-1] < 0.1
    assert once(Vote("emotions", [1.0, 0.0], 0.5), Vote("emotions", [0.0, 1.0], 0.5)).confidence == 0


VOTES = st.lists(
    st.builds(arousal, st.floats(-1, 1), st.floats(0.01, 1), st.sampled_from(["eeg", "voice"])), max_size=3
)


@given(ticks=st.lists(VOTES, min_size=2, max_size=20), rate_hz=st.integers(1, 10))
def test_however_modalities_come_and_go_nothing_jumps_or_leaves_its_range(ticks, rate_hz):
    state, present = Fused(), set()
    for tick, votes in enumerate(ticks):
        earlier, present = present, {vote.modality for vote in votes}
        before, state = state, fuse(state, tick / rate_hz, votes)
        assert ("arousal" in state.outputs) == bool(votes)
        assert 0 <= state.confidence <= max((vote.weight for vote in votes), default=0)
        if votes and before.outputs:
            (old,), (new,) = before.outputs["arousal"], state.outputs["arousal"]
            assert earlier == present or abs(new - old) <= fusion.FASTEST_PER_S / rate_hz + 1e-9
            assert abs(new) <= 1 + 1e-9


def test_quadrants_are_the_product_of_the_axes_unless_a_model_predicts_them():
    axes = {"arousal": [0.6], "valence": [-0.5]}
    assert fusion.quadrants(axes) == pytest.approx([0.2, 0.05, 0.6, 0.15])
    assert fusion.quadrants({**axes, "quadrants": [0.1, 0.2, 0.3, 0.4]}) == [0.1, 0.2, 0.3, 0.4]
    assert fusion.quadrants({"arousal": [0.6]}) is None


def test_an_axis_that_never_beat_chance_stays_out():
    card = Card(caveat="", terms="", skills=[Skill(sensors=["beats"], axes={"arousal": 0.4})])
    sensors = frozenset({"beats", "motion"})
    fused = once(*(Vote(axis, [0.8], fusion.skill(card, axis, sensors)) for axis in ("arousal", "valence")))
    assert (fused.outputs, fused.confidence) == ({"arousal": [0.8]}, 0.4)
    assert fusion.skill(card, "arousal", frozenset({"eda_change"})) == 0.2
