"""That no score of `evaluate` comes through a leak, on real recordings."""

from dataclasses import replace

import numpy as np
import pytest
from rigs.signals import linked
from wer_monitor.offline import datasets, questions, recipes, summary
from wer_monitor.offline.excerpts import excerpt
from wer_monitor.offline.folds import split_recordings
from wer_monitor.offline.recording import Span

OWN = {"wearable": {}, "eeg": {}, "voice": {"front_end": "attributes"}}
CLASSES = {"wearable": ("calm", "stress"), "eeg": ("rest", "arithmetic"), "voice": ("neutral", "anger")}


@pytest.fixture(scope="module", params=list(OWN))
def people(request, data, tmp_path_factory):
    """Eight or ten people, with two classes."""
    modality = request.param
    pattern = {
        "wearable": "stress-predict/Raw_data/S[01][02-9]",
        "eeg": "eegmat/*.edf",
        "voice": "emodb/**/??a*[NW]?.*",
    }
    members = sorted(str(path.relative_to(data)) for path in data.glob(pattern[modality]))
    some = {"wearable": [*members[:8], "stress-predict/Processed_data"], "eeg": members[:16], "voice": members}
    recordings = datasets.load([linked(data, tmp_path_factory.mktemp("some"), *some[modality])], modality)
    return modality, [excerpt(one, 300, 1140) for one in recordings] if modality == "wearable" else recordings


def main_trials(modality, recordings, split):
    trials = recipes.of(modality).cross_validate(recordings, recipes.Plan(split), **OWN[modality])
    return [trial for trial in trials if trial.main]


def test_shuffled_labels_score_at_chance(people, lab):
    (modality, recordings), rng = people, np.random.default_rng(0)

    def shuffled(recording):
        """Overlapping windows of a block share its label, so any that were also trained on would give it away."""
        if modality == "voice":
            return replace(recording, spans=(replace(recording.spans[0], label=rng.choice(CLASSES[modality])),))
        length_s, first_s = (105, 0) if modality == "wearable" else (20, 60)
        labels = rng.permutation(CLASSES[modality] * 4).tolist()
        starts = first_s + length_s * np.arange(8.0)
        return replace(recording, spans=tuple(map(Span, starts, starts + length_s, labels, strict=True)))

    recordings = [shuffled(recording) for recording in recordings]
    figures = summary.figures_of(
        questions.posed(main_trials(modality, recordings, split_recordings(recordings, 2)), "classes")
    )
    assert figures["balanced_accuracy"] == pytest.approx(0.5, abs=0.1)
    assert figures["intervals"]["auc"][0] < 0.5


def test_changing_a_test_persons_labels_changes_no_prediction(people, lab):
    modality, recordings = people
    tested, other = recordings[0].person, dict(zip(CLASSES[modality], reversed(CLASSES[modality]), strict=True))
    changed = [
        replace(one, spans=tuple(replace(span, label=other[span.label]) for span in one.spans))
        if one.person == tested
        else one
        for one in recordings
    ]
    # In the second fold they are trained on, so their features are there to leak into the first.
    split = [{tested}, {recordings[-1].person}]
    before, after = (
        {trial.person: trial for trial in main_trials(modality, some, split)} for some in (recordings, changed)
    )
    assert not np.array_equal(before[tested].targets, after[tested].targets)
    np.testing.assert_array_equal(before[tested].said, after[tested].said)
    np.testing.assert_array_equal(before[tested].plain, after[tested].plain)
    assert not np.array_equal(before[recordings[-1].person].said, after[recordings[-1].person].said, equal_nan=True)


def test_the_order_of_wesads_conditions_does_not_explain_the_score(data, lab):
    """Stress comes second for seven people and last for eight, so a model of the clock would take one for the other."""
    result = lab.evaluate("wearable", data / "wesad", task="stress", folds="order")
    assert (result["people"], result["method"]) == (15, "each order left out in turn")
    assert result["accuracy"] > 0.9
    assert result["auc"] > 0.97
