from pathlib import Path
from typing import Annotated, Literal

import typer

from ...devices.errors import MonitorError
from . import options


def models(
    name: Annotated[
        Literal["wearable", "eeg", "voice-whisper", "voice-attributes", "use"] | None,
        typer.Argument(case_sensitive=False, description="A bundled model, to see its whole card; or `use`."),
    ] = None,
    file: Annotated[
        Path | None, typer.Argument(description="After `use`: the default for later runs, or a bundled one's name.")
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", description="Show this model's card.")] = None,
    person: Annotated[str | None, typer.Option(metavar="ID", description="With `use`: for this person alone.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the models, show one's card, or make one the default with `models use FILE`."""
    from ...models.model import BUNDLED, Model
    from ...models.runtime import Device
    from .. import tables
    from ..choice import default_files

    if (name == "use") != bool(file) or (person and not file):
        raise MonitorError("To make a model the default: wer-monitor models use FILE. To see its card: --model FILE")
    if file:
        return _use(file, person)
    chosen = list(filter(None, (name and BUNDLED[name], model)))
    loaded = [Model(path, Device.CPU) for path in chosen or (*BUNDLED.values(), *default_files())]
    if as_json:
        headers = [one.header.model_dump(exclude={"examples"}) for one in loaded]
        tables.print_json(
            [{"id": one.id, "path": str(one.path), **header} for one, header in zip(loaded, headers, strict=True)]
        )
    elif chosen:
        for one in loaded:
            tables.print_card(one)
    else:
        defaults = ["one person's default" if "." in one.path.stem else "default" for one in loaded[len(BUNDLED) :]]
        tables.print_models(list(zip((*BUNDLED, *defaults), loaded, strict=True)))
    return None


def _use(file: Path, person: str | None) -> None:
    """The default is a copy. A model that was adapted to one person is never anybody else's."""
    from ...devices import home
    from ...models.model import BUNDLED
    from ...models.opening import by_modality, check_features
    from ...models.runtime import Device
    from ..choice import default_file, doubt_about, named
    from ..config import load
    from ..terminal import say

    model = named(file)
    check_features(model)
    if person and (doubt := doubt_about(model, person)):
        raise MonitorError(doubt)
    personal = model.header.card.personal
    target = default_file(model.modality, personal.person if personal else person and home.alias(person))
    whose = f"with --person {person}" if person else "of the person to whom it was adapted" if personal else ""
    if model.path in (BUNDLED.get(model.modality), BUNDLED["voice-whisper"]) and not (
        person and default_file(model.modality, None).exists()
    ):
        # So that later runs get the one that is bundled then.
        target.unlink(missing_ok=True)
    else:
        home.private_folder(target.parent)
        home.write_private(target, model.content)
    say(f"{model.id} is the default for later runs{whose and ' '}{whose}. A monitor that is running takes `swap`.")
    if other := by_modality(load(None).model, Device.CPU).get(model.modality):
        say(f"In this folder, config.yaml names {other.path}, which comes first.")
