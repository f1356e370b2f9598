from pathlib import Path
from typing import Annotated, Literal

import typer

from . import options


def models(
    name: Annotated[
        Literal["wearable", "eeg", "voice-whisper", "voice-attributes"] | None,
        typer.Argument(case_sensitive=False, description="A bundled model, to see its whole card."),
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", description="Show this model's card.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the bundled models, or show one's card: data, terms, limits and held-out scores."""
    from ...models.model import BUNDLED, Model
    from ...models.runtime import Device
    from .. import tables

    chosen = list(filter(None, (name and BUNDLED[name], model)))
    loaded = [Model(path, Device.CPU) for path in chosen or BUNDLED.values()]
    if as_json:
        headers = [one.header.model_dump(exclude={"examples"}) for one in loaded]
        tables.print_json(
            [{"id": one.id, "path": str(one.path), **header} for one, header in zip(loaded, headers, strict=True)]
        )
    elif chosen:
        for one in loaded:
            tables.print_card(one)
    else:
        tables.print_models(dict(zip(BUNDLED, loaded, strict=True)))
