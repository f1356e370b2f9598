from pathlib import Path
from typing import Annotated

import typer

from ...models.runtime import Device
from . import options


def train(
    modality: options.OfModality,
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .onnx file to write.")],
    overwrite: options.Overwrite = False,
    folds: options.Folds = 5,
    seed: options.Seed = 0,
    device: options.OnDevice = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, with a card of its scores on held-out people."""
    from .. import tables
    from ..outputs import check_target
    from ..terminal import say

    check_target(out, [".onnx"], overwrite)
    from ...offline import datasets, jobs
    from ...offline.wearable import cards
    from ...offline.wearable import training as wearable
    from ...offline.wearable.gcn_training import Settings

    settings = Settings(seed=seed, device=jobs.torch_device(device or Device.AUTO))
    model, card = wearable.train(datasets.load(data), settings, folds)
    with out.open("wb" if overwrite else "xb") as file:
        file.write(model)
    tables.print_scores(card.scores, as_json)
    say(f"Wrote {out}. Terms: {card.terms}. {cards.SHARING}")
