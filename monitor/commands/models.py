from pathlib import Path
from typing import Annotated

import typer

from . import options


def models(
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="Show this model's card.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the bundled models' cards: data, terms, limits and held-out scores."""
    from ...models.model import BUNDLED, Model
    from ...models.runtime import Device
    from .. import tables

    loaded = [Model(path, Device.CPU) for path in ([model] if model else BUNDLED.values())]
    if as_json:
        headers = [one.header.model_dump(exclude={"examples"}) for one in loaded]
        tables.print_json(
            [{"id": one.id, "path": str(one.path), **header} for one, header in zip(loaded, headers, strict=True)]
        )
    else:
        for one in loaded:
            tables.print_card(one)
