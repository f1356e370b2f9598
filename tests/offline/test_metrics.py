import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from wer_monitor.offline import metrics
from wer_monitor.offline.pool import AS_RECORDED, Trial
from wer_monitor.offline.recording import Recording, Span
from wer_monitor.offline.tasks import WRIST, Task
from wer_monitor.offline.wearable import scoring
from wer_monitor.offline.wearable.labels import LABELS, labels_at


@given(st.integers(0, 10**6))
def test_auc_is_the_pooled_one(seed):
    rng = np.random.default_rng(seed)
    high, low = ([rng.normal(mean, 1, rng.integers(1, 30)).round(1) for _ in range(6)] for mean in (1, 0))
    above, below = np.concatenate(high), np.concatenate(low)
    value, least, most = metrics.auc(high, low)
    assert value == pytest.approx(roc_auc_score([1] * len(above) + [0] * len(below), [*above, *below]), abs=1e-4)
    assert least <= value <= most


def test_intervals_are_over_people_not_windows():
    value, least, most = metrics.share([np.full(10_000, person % 2 == 0) for person in range(6)])
    assert value == 0.5
    assert most - least > 0.5


def test_calibration_error_weighs_both_ends_alike():
    assert metrics.calibration_error([np.full(10, 0.5)], [np.full(990, 0.5)])[0] == 0
    assert metrics.calibration_error([np.full(10, 0.95)], [np.full(990, 0.95)])[0] == pytest.approx(0.45)


def test_an_abstention_is_an_error_in_a_share_and_zero_in_an_auc():
    arousal = np.array([-0.5, 0.2, 0.9, np.nan])
    classes = np.eye(len(LABELS))
    said = np.column_stack((classes[[0, 1, 1, 0]] + 0 * arousal[:, None], arousal, -arousal))
    trials = [Trial("set", "p", AS_RECORDED, Task(LABELS, WRIST), classes[[0, 0, 1, 1]], said)]
    scores = {score.metric: score for score in scoring.scores(trials)}
    assert (scores["arousal AUC"].value, scores["arousal AUC"].coverage) == (0.75, 0.75)
    assert scores["stress recognised"].value == 0.5
    assert scores["arousal AUC"].interval is None
    assert [skill.axes for skill in scoring.skills(trials)] == [{}]


def test_only_whole_windows_inside_a_scored_span_are_scored():
    spans = (Span(-5, 100, "calm"), Span(100, 200, "stress"), Span(200, 300, "calm", scored=False))
    recording, ticks = Recording("set", "p", "p", (), spans), np.array([30.0, 60, 100, 159, 160, 200, 280])
    assert labels_at(recording, ticks, scored_only=True).tolist() == [-1, 0, 0, -1, 1, 1, -1]
    assert labels_at(recording, ticks).tolist() == [0, 0, 0, -1, 1, 1, 0]
