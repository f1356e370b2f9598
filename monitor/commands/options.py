"""The options that several commands share."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...models.modalities import Modality
from ...models.runtime import Device


def _positive(value: float | None) -> float | None:
    if value is not None and not 0.001 <= value < math.inf:
        raise typer.BadParameter("it must be a number of at least 0.001.")
    return value


Out = Annotated[
    Path | None, typer.Option(metavar="FILE", description="Also write the estimates to a .jsonl or .csv file.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", description="Let --out replace an existing file.")]
Duration = Annotated[
    float | None, typer.Option(metavar="S", callback=_positive, description="Stop after S seconds of signal.")
]
Speed = Annotated[float | None, typer.Option(metavar="N", callback=_positive, description="Play at N times real time.")]
Person = Annotated[str | None, typer.Option(metavar="ID", description="Who is measured. By default, a fresh id.")]
ModelFile = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", description="A model in place of the bundled one; one for each modality."),
]
OnDevice = Annotated[
    Device | None, typer.Option(case_sensitive=False, description="Where to compute. By default, auto.")
]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="FROM:TO", description="Seconds in which the person rests, to serve as their baseline."),
]
ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", description="A config file. By default, ./config.yaml.")
]
Record = Annotated[Path | None, typer.Option(metavar="DIR", description="Record a session in a new folder under DIR.")]
RecordAudio = Annotated[
    bool, typer.Option("--record-audio", description="Store the sound in the session, beside its features.")
]
FreshBaseline = Annotated[
    bool, typer.Option("--fresh-baseline", description="Do not reuse the baseline that is kept for this person.")
]
Osc = Annotated[str | None, typer.Option(metavar="HOST:PORT", description="Send the estimates there as OSC.")]
Lsl = Annotated[
    bool, typer.Option("--lsl", description="Publish the estimates over LSL, where the whole network can read them.")
]
Port = Annotated[
    int | None,
    typer.Option(metavar="N", ge=1, le=65535, description="Of the dashboard and WebSocket. By default, a free one."),
]
Whose = Annotated[
    str | None, typer.Option(metavar="ID", description="Whom it is for, if several people are monitored.")
]
Pid = Annotated[int | None, typer.Option(metavar="N", description="The monitor's process, if several are running.")]
Labels = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", description="For sessions: a table of conditions or spans, or a FaceReader log."),
]
Scale = Annotated[
    str | None,
    typer.Option(metavar="LOW:HIGH", description="The ends of the scale on which valence and arousal are rated."),
]
At = Annotated[
    str | None,
    typer.Option(metavar="MARKER|SECONDSs", description="Where in the session time 0 of a --labels file lies."),
]
AsJson = Annotated[bool, typer.Option("--json", description="Print JSON in place of a table.")]
OfModality = Annotated[Modality, typer.Argument(case_sensitive=False, description="The kind of model.")]
Sessions = Annotated[list[Path], typer.Argument(description="Sessions, or folders of them.")]
Data = Annotated[
    list[Path], typer.Argument(description="Sessions, folders of sessions, and folders of public datasets.")
]
Folds = Annotated[
    str | None,
    typer.Option(
        metavar="N|people|dataset|order",
        description="Who is held out in turn: one of N groups, each person, each dataset, or each order of conditions.",
    ),
]
Figures = Annotated[
    Path | None, typer.Option(metavar="DIR", description="Draw figures into this folder, as SVG and PNG.")
]
OverwriteFigures = Annotated[bool, typer.Option("--overwrite", description="Let --figures replace existing ones.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", description="Compute on the Dask scheduler at this address.")
]
Ratings = Annotated[
    Literal["self", "external", "facereader"] | None,
    typer.Option(case_sensitive=False, description="For AMIGOS: whose labels count. By default the people's own."),
]
Seed = Annotated[int, typer.Option(ge=0, le=2**32 - 1, description="The same seed gives the same result.")]
WithFrontEnd = Annotated[
    Literal["whisper", "attributes"] | None,
    typer.Option(
        case_sensitive=False, description="For voice: the features. By default the sessions' own, or whisper."
    ),
]
WhisperFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", description="For voice: a copy of openai/whisper-base, in place of a download."),
]
ClassWeight = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS=W", description="For EEG: how much a class counts. By default 1, however rare."),
]
