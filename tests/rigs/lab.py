"""The offline commands in this process, which has torch loaded already, and with few views and steps of training."""

import json
import re
from functools import partial
from pathlib import Path

from wer_monitor.models.modalities import Modality
from wer_monitor.monitor.commands import evaluate, experiment, train
from wer_monitor.monitor.terminal import show_messages
from wer_monitor.offline import jobs, recipes
from wer_monitor.offline.eeg import windows


class Lab:
    def __init__(self, monkeypatch, capfd):
        self._capfd = capfd
        show_messages()
        monkeypatch.setattr(jobs, "_workers", lambda _: 1)
        monkeypatch.setattr(windows, "VIEWS", 8)
        for modality, settings in (("wearable", {"steps": 40}), ("eeg", {"steps": 15, "batch": 64})):
            recipe = recipes.of(modality)
            monkeypatch.setattr(recipe, "Settings", partial(recipe.Settings, **settings))

    def evaluate(self, modality, *data, **options):
        return self._answer(evaluate.evaluate, Modality(modality), list(data), **options)

    def train(self, modality, *data, **options):
        """What it printed, and what it said."""
        self._capfd.readouterr()
        train.train(Modality(modality), list(data), Path("m.onnx"), **options)
        return self._capfd.readouterr()

    def experiment(self, name, *data, **options):
        return self._answer(experiment.experiment, str(name), list(data), **options)

    def _answer(self, command, *arguments, as_json=True, **options):
        self._capfd.readouterr()
        command(*arguments, as_json=as_json, **options)
        printed = self._capfd.readouterr().out
        return json.loads(printed) if as_json else printed


def recipe(name, **changes):
    """A copy of a bundled one, with other values on the lines of these keys."""
    text = (experiment._RECIPES / f"{name}.yaml").read_text("utf-8")
    for key, value in changes.items():
        text, count = re.subn(rf"(?m)^( *{key}): [^{{\n]+$", rf"\1: {value}", text)
        assert count, key
    (file := Path(f"{name}-short.yaml")).write_text(text, "utf-8")
    return file


def by_name(table):
    return {row["name"]: row for row in table["rows"]}
