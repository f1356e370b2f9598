"""The recipes, and the experiments that need no licensed set."""

from pathlib import Path

import pytest
from rigs.command import refusal, run
from rigs.lab import by_name, recipe
from rigs.signals import linked
from wer_monitor.devices.errors import MonitorError
from wer_monitor.monitor.yaml_file import read_yaml
from wer_monitor.offline.papers import gcn
from wer_monitor.offline.papers.running import Experiment


def test_a_shown_recipe_can_be_edited_and_a_mistake_in_it_is_named(lab):
    Path("own.yaml").write_text(run("experiment", "elm", "--show").stdout.replace("width:", "hidden:"))
    with pytest.raises(MonitorError, match=r"own\.yaml, width: Field required"):
        lab.experiment("own.yaml", Path())
    with pytest.raises(MonitorError, match=r"settings\.dropout: Input should be less than 1"):
        lab.experiment(recipe("gcn-labels", dropout=50), Path())
    assert "gcn-augmentation, gcn-labels" in refusal(run("experiment", "table-1", "."))


def test_table_1_has_the_papers_objectives_and_the_sweep_sets_each_probability():
    def settings(name, probability=None):
        file = recipe(name)
        own = Experiment(read_yaml(file), file).recipe
        return [gcn._settings(own, gcn._Variant(one, "valence", 0.2, probability)) for one in own.objectives]

    table = settings("gcn-objectives")
    assert len({one.model_dump_json() for one in table[:13]}) == 13
    assert [(one.unlabelled_nodes > 0, one.entropy_weight) for one in table[:3]] == [(False, 0), (True, 0), (True, 0.3)]
    assert (table[8].augmentations, table[8].labelled_people) == ({"node_masking": 0.2}, 9)
    assert [one.edges for one in table[10:13]] == [True, False, False]
    assert [[*one.augmentations.values()] for one in settings("gcn-augmentation", 0.3)] == [[0.3]] * 4


def test_a_random_split_of_tess_flatters_the_elm(data, tmp_path, lab):
    files = sorted(str(file.relative_to(data)) for file in (data / "tess").rglob("?AF_b[a-e]*"))
    result = lab.experiment("elm", linked(data, tmp_path, *files), figures=Path("figures"))
    rows = by_name(result["tables"][0])
    at_random, by_speaker = rows["random split, with each speaker on both sides"], rows["by speaker"]
    assert at_random["accuracy"] > by_speaker["accuracy"] + 0.2 > 0.4
    assert len(by_speaker["confusion"]) == 7
    assert sorted(file.stem for file in Path("figures").glob("*.png")) == ["confusion-random", "confusion-speaker"]
