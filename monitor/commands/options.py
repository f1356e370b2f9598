"""The options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...devices.errors import MonitorError
from ...models.modalities import Modality
from ...models.runtime import Device


def for_voice(modality: Modality, **settings: object) -> dict[str, object]:
    """Those of the voice's own options that were given."""
    given = {name: value for name, value in settings.items() if value is not None}
    if given and modality is not Modality.VOICE:
        raise MonitorError(f"--{next(iter(given)).replace('_', '-')} is for voice models only. Leave it out.")
    return given


def _positive(value: float | None) -> float | None:
    if value is not None and not 0.001 <= value < math.inf:
        raise typer.BadParameter("it must be a number of at least 0.001.")
    return value


Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the estimates to a .jsonl or .csv file.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let --out replace an existing file.")]
Duration = Annotated[
    float | None, typer.Option(metavar="S", callback=_positive, help="Stop after S seconds of signal.")
]
Speed = Annotated[float | None, typer.Option(metavar="N", callback=_positive, help="Play at N times real time.")]
Person = Annotated[str | None, typer.Option(metavar="ID", help="Who is measured. By default, a fresh id.")]
ModelFile = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A model in place of the bundled one; one for each modality.")
]
OnDevice = Annotated[Device | None, typer.Option(case_sensitive=False, help="Where to compute. By default, auto.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="FROM:TO", help="Seconds in which the person rests, to serve as their baseline.")
]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A config file. By default, ./config.yaml.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
OfModality = Annotated[Modality, typer.Argument(case_sensitive=False, help="The kind of model.")]
Data = Annotated[list[Path], typer.Argument(help="Folders of public datasets, as they are published.")]
Folds = Annotated[int, typer.Option(ge=2, help="Into how many groups people are split for scoring.")]
Seed = Annotated[int, typer.Option(ge=0, le=2**32 - 1, help="The same seed gives the same result.")]
WithFrontEnd = Annotated[
    Literal["whisper", "attributes"] | None,
    typer.Option(case_sensitive=False, help="For voice: the features. By default, whisper."),
]
WhisperFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="For voice: a copy of openai/whisper-base, in place of a download.")
]
