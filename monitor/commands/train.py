from pathlib import Path
from typing import Annotated

import typer

from ...models.runtime import Device
from . import options


def train(
    modality: options.OfModality,
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", description="The .onnx file to write.")],
    overwrite: options.Overwrite = False,
    folds: options.Folds = 5,
    seed: options.Seed = 0,
    front_end: options.WithFrontEnd = None,
    whisper_folder: options.WhisperFolder = None,
    class_weight: options.ClassWeight = None,
    device: options.OnDevice = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, with a card of its scores on held-out people."""
    from .. import tables
    from ..outputs import check_target
    from ..terminal import say

    check_target(out, [".onnx"], overwrite)
    own = options.own_settings(modality, class_weight, front_end=front_end, whisper_folder=whisper_folder)
    from ...offline import datasets, recipes

    recipe = recipes.of(modality)
    model, card = recipe.train(datasets.load(data, modality), folds, seed, device or Device.AUTO, **own)
    with out.open("wb" if overwrite else "xb") as file:
        file.write(model)
    tables.print_scores(card.scores, as_json)
    say(" ".join([f"Wrote {out}. Terms: {card.terms}.", *(limit for limit in card.limits if limit == recipes.SHARING)]))
