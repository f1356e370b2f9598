from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from ...models.runtime import Device
from ..targets import check_figures
from . import data_options, options


def evaluate(
    modality: options.OfModality,
    data: options.Data,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            description="What is scored. Wearable: stress, affect, classes. EEG: classes, quadrants, emotions. "
            "Voice: emotions, corpus. The first is the default, and all have arousal and valence.",
        ),
    ] = None,
    folds: options.Folds = None,
    test: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", description="Train on all of DATA, and score on these.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", description="Score this model on people it never saw.")
    ] = None,
    variations: Annotated[
        bool,
        typer.Option("--variations", description="Also score late starts, fewer sensors and noise, as a card does."),
    ] = False,
    with_body: Annotated[
        bool, typer.Option("--with-body", description="For EEG: lead with the score that uses heart and skin too.")
    ] = False,
    figures: options.Figures = None,
    overwrite: options.OverwriteFigures = False,
    labels: options.Labels = None,
    at: options.At = None,
    scale: options.Scale = None,
    ratings: options.Ratings = None,
    seed: options.Seed = 0,
    front_end: options.WithFrontEnd = None,
    whisper_folder: options.WhisperFolder = None,
    class_weight: options.ClassWeight = None,
    device: options.OnDevice = None,
    cluster: options.Cluster = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Score the training recipe, or a model, on held-out people. By default each person is left out in turn."""
    if sum(map(bool, (folds, test, model))) > 1:
        raise MonitorError("--folds, --test and --model are three ways of holding people out. Give one.")
    if model and (front_end or class_weight):
        raise MonitorError("--front-end and --class-weight are for training. Leave them out, or --model.")
    check_figures(figures, overwrite)
    from ...offline import datasets, evaluating, jobs, skipping
    from ...offline.folds import PEOPLE, folds_of
    from ...offline.recipes import Plan
    from ...offline.summary import summary_of
    from .. import tables
    from ..choice import named
    from ..config import load

    settings, split = load(config), folds_of(folds or PEOPLE)
    own = data_options.own_settings(
        modality,
        class_weight,
        front_end=front_end,
        whisper_folder=whisper_folder,
        ratings=ratings,
        with_body=with_body or None,
    )
    sources = data_options.label_sources(labels, at, scale, settings)
    reading = data_options.reading(datasets.sessions_among([*data, *(test or ())])[0], modality, sources, settings, own)
    plan = Plan((), seed, device or Device.AUTO, task, variations)
    with skipping.listed() as skipped, jobs.on_cluster(cluster):
        if model:
            own.pop("front_end", None)
            result = evaluating.of_model(named(model, modality, plan.device), data, reading, plan, own)
        elif test:
            result = evaluating.across(modality, data, test, reading, plan, own)
        else:
            result = evaluating.of_recipe(modality, data, reading, split, plan, own)
    summary = summary_of(result.pool)
    about = {"task": result.task, "method": result.method, "condition": result.condition, "seed": seed}
    if as_json:
        tables.print_scores(result.scores, True, **summary, **about, skipped=skipped)
    else:
        tables.print_summary(summary | about, result.scores, skipped)
    if figures:
        from ...offline.drawing import save
        from ...offline.figures import of_evaluation

        save(of_evaluation(summary, result.pool), figures)
