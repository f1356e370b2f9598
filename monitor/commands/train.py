from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...devices.errors import MonitorError
from ...models.modalities import Modality
from ...models.runtime import Device
from . import data_options, options

if TYPE_CHECKING:
    from ...devices.session.reader import Session
    from ...models.model import Model
    from ..config import Config
    from ..control.client import Remote


def train(
    modality: options.OfModality,
    data: options.Data,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", description="The .onnx file to write. By default, one named by its id."),
    ] = None,
    overwrite: options.Overwrite = False,
    person: Annotated[
        str | None, typer.Option(metavar="ID", description="Adapt the present model to this person, in seconds.")
    ] = None,
    swap: Annotated[
        bool, typer.Option("--swap", description="Put it into the running monitor, if it is clearly better.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", description="The present model. By default the running one, or else the default."),
    ] = None,
    pid: options.Pid = None,
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    folds: options.Folds = "5",
    seed: options.Seed = 0,
    front_end: options.WithFrontEnd = None,
    whisper_folder: options.WhisperFolder = None,
    class_weight: options.ClassWeight = None,
    ratings: options.Ratings = None,
    device: options.OnDevice = None,
    cluster: options.Cluster = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Train a model, or adapt one to a person, and compare it with the present one on data that neither has seen."""
    from ...devices.home import write_private
    from ..config import load
    from ..targets import check_file

    if out:
        check_file(out, [".onnx"], overwrite)
    if swap and model:
        raise MonitorError("--swap compares with the model that is running. Leave out --model.")
    settings = load(config)
    own = data_options.own_settings(
        modality, class_weight, front_end=front_end, whisper_folder=whisper_folder, ratings=ratings
    )
    from ...offline import datasets, recipes
    from .. import tables
    from ..terminal import say

    sessions, public = datasets.sessions_among(data)
    person = _whom(person, sessions, public)
    if person and (front_end or class_weight):
        raise MonitorError("--front-end and --class-weight are for a new model. Adapting to one person keeps them.")
    remote = None if model else _monitor(modality, person, pid, swap)
    reading = data_options.reading(
        sessions, modality, data_options.label_sources(labels, at, scale, settings), settings, own
    )
    present = _present(modality, model, remote, settings, person, reading.front_end)
    if person:
        from ...offline.personal.adapting import adapt

        say(f"Adapting {present.id} to {person}.")
        theirs = [session.folder for session in sessions if session.manifest.person == person]
        recordings = datasets.load(theirs, modality, reading.for_model(present), present.header.classes)
        new, comparison = adapt(recordings, present)
        write_private(out := out or Path(f"{new.id}.onnx"), new.content)
    else:
        from ...offline import general, jobs
        from ...offline.folds import folds_of
        from ...offline.graph import loaded

        split = folds_of(folds or "5")
        with jobs.on_cluster(cluster):
            recordings = datasets.load(data, modality, reading)
            content, held_out = recipes.train(modality, recordings, split, seed, device or Device.AUTO, **own)
        new = loaded(content)
        write_private(out := out or Path(f"{new.id}.onnx"), new.content)
        comparison = general.compared(new, held_out, present, recordings, reading.whisper_folder)
    card = new.header.card
    tables.print_scores(card.scores, as_json, model=new.id, path=str(out), present=present.id, comparison=comparison)
    say(" ".join([f"Wrote {out}. Terms: {card.terms}.", *(limit for limit in card.limits if limit == recipes.SHARING)]))
    say(comparison.verdict)
    if swap and remote:
        _swap(remote, out, present, comparison.clearly_better)


def _whom(person: str | None, sessions: list[Session], public: list[Path]) -> str | None:
    """The person to adapt to. Sessions of one person alone can mean nothing else."""
    people = sorted({session.manifest.person for session in sessions})
    if person is None:
        return people[0] if len(people) == 1 and not public else None
    if public:
        raise MonitorError(
            f"--person adapts on that person's sessions alone, and {public[0]} holds none. Leave it out."
        )
    if person not in people:
        raise MonitorError(f"None of these sessions is of {person!r}. They are of: {', '.join(people)}.")
    return person


def _monitor(modality: Modality, person: str | None, pid: int | None, needed: bool) -> Remote | None:
    from ..control import client

    if needed or pid:
        return client.find(person, pid)
    running = [remote for remote in client.running(person) if modality in remote.status["models"]]
    return (
        client.pick(running)
        if len({remote.status["models"][modality] for remote in running}) > 1
        else next(iter(running), None)
    )


def _present(
    modality: Modality, file: Path | None, remote: Remote | None, config: Config, person: str | None, front_end: str
) -> Model:
    from ...models.model import BUNDLED, Model
    from ...offline.graph import loaded
    from ..choice import choose, named

    if remote:
        return loaded(remote.fetch("model", modality=modality))
    if file:
        return named(file, modality)
    chosen = choose([modality], [], config.model_copy(update={"voice_front_end": front_end}), person, Device.CPU)
    return chosen.get(modality) or Model(BUNDLED.get(modality) or BUNDLED[f"voice-{front_end}"], Device.CPU)


def _swap(remote: Remote, file: Path, present: Model, better: bool) -> None:
    from ..control import replies
    from ..terminal import quoted, say

    anyway = f"To put it in all the same: wer-monitor swap {quoted(str(file))}"
    if not better:
        say(f"Not swapped: {present.id} stays. {anyway}")
    elif (running := remote.ask("status")["models"][present.modality]) != present.id:
        say(f"Not swapped: {running} has taken over meanwhile, and was not compared. {anyway}")
    else:
        replies.swapped(remote.ask("swap", path=str(file.absolute()), tried=True))
