from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from ...models.runtime import Device
from . import options


def evaluate(
    modality: options.OfModality,
    data: options.Data,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Score this model on people it never saw.")
    ] = None,
    folds: options.Folds = 5,
    seed: options.Seed = 0,
    front_end: options.WithFrontEnd = None,
    whisper_folder: options.WhisperFolder = None,
    class_weight: options.ClassWeight = None,
    device: options.OnDevice = None,
    as_json: options.AsJson = False,
) -> None:
    """Score the training recipe, or a model, on held-out people."""
    from ...models.model import Model
    from ...offline import datasets, recipes
    from .. import tables

    own = options.own_settings(modality, class_weight, front_end=front_end, whisper_folder=whisper_folder)
    recipe = recipes.of(modality)
    if model:
        if front_end or class_weight:
            raise MonitorError("--front-end and --class-weight are for training. Leave them out, or --model.")
        loaded = Model(model, device or Device.AUTO)
        if loaded.modality is not modality:
            raise MonitorError(f"{model} is a model for {loaded.modality}, not for {modality}.")
        scores = recipe.evaluate_model(datasets.load(data, modality), loaded, **own)
    else:
        scores = recipe.evaluate(datasets.load(data, modality), folds, seed, device or Device.AUTO, **own)
    tables.print_scores(scores, as_json)
