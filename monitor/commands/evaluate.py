from pathlib import Path
from typing import Annotated

import typer

from ...models.runtime import Device
from . import options


def evaluate(
    modality: options.OfModality,
    data: options.Data,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Score this model on people it never saw.")] = None,
    folds: options.Folds = 5,
    seed: options.Seed = 0,
    device: options.OnDevice = None,
    as_json: options.AsJson = False,
) -> None:
    """Score the training recipe, or a model, on held-out people."""
    from ...models.model import Model
    from ...offline import datasets, jobs
    from ...offline.wearable import training as wearable
    from ...offline.wearable.gcn_training import Settings
    from .. import tables

    if model:
        loaded = Model(model, device or Device.AUTO)
        scores = wearable.evaluate_model(datasets.load(data), loaded)
    else:
        settings = Settings(seed=seed, device=jobs.torch_device(device or Device.AUTO))
        scores = wearable.evaluate(datasets.load(data), settings, folds)
    tables.print_scores(scores, as_json)
