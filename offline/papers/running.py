"""Checks a recipe file, and hands it to the module of its paper."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...devices.errors import MonitorError
from ...models.modalities import Modality
from .results import Request, Results

_PAPERS = {"gcn": Modality.WEARABLE, "graph_emotion_net": Modality.EEG, "elm": Modality.VOICE}


class Experiment:
    def __init__(self, fields: Mapping[str, Any], file: Path) -> None:
        paper = str(fields.get("paper", "")).strip().lower()
        if paper not in _PAPERS:
            raise MonitorError(f"{file} is no recipe: its key 'paper' must be one of {', '.join(_PAPERS)}.")
        self.modality = _PAPERS[paper]
        self._module: Any = importlib.import_module(f".{paper}", __package__)
        try:
            self.recipe = self._module.Recipe.model_validate({key: fields[key] for key in fields if key != "paper"})
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
            cause = "there is no such key" if problem["type"] == "extra_forbidden" else problem["msg"]
            raise MonitorError(f"{file}, {key}: {cause.removeprefix('Value error, ').rstrip('.')}.") from error

    def run(self, request: Request) -> Results:
        return self._module.run(self.recipe, request)
