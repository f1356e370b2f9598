import numpy as np
import pytest
from wer_monitor.models.card import Card, Header, Skill
from wer_monitor.models.features import Features, Signal, Status
from wer_monitor.offline.comparing import Answers, compare
from wer_monitor.offline.labelled import Block
from wer_monitor.offline.recording import Span

CLASSES = ["calm", "stress"]


def blocks(people, windows=120):
    features = Features(np.arange(float(windows)), (), np.empty((windows, 0)), [Signal(Status.OK, None)] * windows)
    return [Block(str(person), Span(0, 1, label), 0.0, features) for person in range(people) for label in CLASSES]


def answers(some, right, classes=CLASSES, skilled=True):
    """`right` is the probability that each block's true class gets."""
    card = Card(caveat="", terms="", skills=[Skill(sensors=[], axes={"arousal": 0.5} if skilled else {})])
    header = Header(modality="wearable", features=[], classes=classes, axes=["arousal"], card=card, examples=[])
    stress = [
        p if one.span.label == "stress" else 1 - p for one, p in zip(some, np.resize(right, len(some)), strict=True)
    ]
    return Answers(header, [np.tile((1 - p, p, 2 * p - 1), (len(some[0].good), 1)) for p in stress])


def compared(people, new, present, **settings):
    some = blocks(people)
    return compare(some, answers(some, new, **settings), answers(some, present), "old", "these")


def test_a_lead_in_most_people_is_clearly_better_and_the_reverse_is_worse():
    result = compared(6, 0.9, [0.9, 0.2])
    assert (result.new, result.present, result.clearly_better) == (1.0, 0.5, True)
    assert "ahead in 6 of 6 people" in result.verdict
    assert "is worse" in compared(6, [0.9, 0.2], 0.9).verdict


@pytest.mark.parametrize(
    ("people", "new", "present", "doubt"),
    [
        (6, 0.9, 0.8, "no better"),
        (6, 0.9, [0.2] * 4 + [0.9] * 8, "may be luck"),
        (1, 0.9, 0.2, "may be luck"),
        (6, 0.51, [0.99, 0.49], "probabilities are further"),
        (6, [0.9, 0.45], 0.2, "beat chance"),
        (1, 0.2, 0.9, "is behind"),
        (6, np.nan, 0.9, "is worse"),
    ],
)
def test_what_falls_short_is_named(people, new, present, doubt):
    result = compared(people, new, present)
    assert not result.clearly_better
    assert doubt in result.verdict


def test_a_model_without_shown_skill_is_not_put_in():
    assert not compared(6, 0.9, 0.2, skilled=False).clearly_better


def test_models_with_other_classes_are_compared_on_their_axis():
    result = compared(6, 0.9, 0.2, classes=["rest", "arithmetic"])
    assert (result.question, result.clearly_better) == ("high from low arousal", True)


def test_equally_good_models_are_seldom_called_clearly_better():
    rng = np.random.default_rng(0)
    assert sum(compared(8, *rng.uniform(0.2, 1, (2, 16))).clearly_better for _ in range(200)) <= 14
