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
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    folds: options.Folds = 5,
    seed: options.Seed = 0,
    front_end: options.WithFrontEnd = None,
    whisper_folder: options.WhisperFolder = None,
    class_weight: options.ClassWeight = None,
    device: options.OnDevice = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Score the training recipe, or a model, on held-out people."""
    from ...offline import datasets, holdout, recipes
    from .. import tables
    from ..choice import named
    from ..config import load

    settings = load(config)
    own = options.own_settings(modality, class_weight, front_end=front_end, whisper_folder=whisper_folder)
    if model and (front_end or class_weight):
        raise MonitorError("--front-end and --class-weight are for training. Leave them out, or --model.")
    sources = options.label_sources(labels, at, scale, settings)
    reading = options.reading(datasets.sessions_among(data)[0], modality, sources, settings, own)
    if model:
        loaded = named(model, modality, device or Device.AUTO)
        own.pop("front_end", None)
        recordings = datasets.load(data, modality, reading.for_model(loaded), loaded.header.classes)
        scores = recipes.of(modality).evaluate_model(holdout.refusing_seen(recordings, loaded), loaded, **own)
    else:
        recordings = datasets.load(data, modality, reading)
        scores = recipes.of(modality).evaluate(recordings, folds, seed, device or Device.AUTO, **own)
    tables.print_scores(scores, as_json)
