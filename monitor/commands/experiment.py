import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...devices.errors import MonitorError
from ...models.runtime import Device
from ..targets import check_figures
from . import data_options, options

_RECIPES = Path(__file__).parent.parent.with_name("offline") / "papers" / "recipes"


def experiment(
    name: Annotated[
        str,
        typer.Argument(
            description="gcn-objectives, gcn-labels, gcn-augmentation, graphemotionnet, elm, or a recipe file."
        ),
    ],
    data: Annotated[list[Path] | None, typer.Argument(description="Folders of datasets or sessions.")] = None,
    show: Annotated[
        bool, typer.Option("--show", description="Print the recipe, to read it or to edit a copy.")
    ] = False,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", description="Only this half: arousal or valence; quadrants or emotions."),
    ] = None,
    folds: options.Folds = None,
    figures: options.Figures = None,
    overwrite: options.OverwriteFigures = False,
    seed: options.Seed = 0,
    device: options.OnDevice = None,
    cluster: options.Cluster = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Run one of the three papers' experiments, with that paper's settings."""
    bundled = {file.stem: file for file in sorted(_RECIPES.glob("*.yaml"))}
    if not (file := bundled.get(name.lower(), Path(name))).is_file():
        raise MonitorError(f"{name} is neither a recipe file nor one of: {', '.join(bundled)}.")
    if show:
        sys.stdout.buffer.write(file.read_bytes())
        return
    if not data:
        raise MonitorError("Name the folder of a dataset too, or add --show to see the recipe.")
    check_figures(figures, overwrite)
    from ...offline import datasets, jobs, skipping
    from ...offline.drawing import save
    from ...offline.folds import folds_of
    from ...offline.papers.results import Request
    from ...offline.papers.running import Experiment
    from .. import tables
    from ..config import load
    from ..yaml_file import read_yaml

    settings, chosen = load(config), Experiment(read_yaml(file), file)
    sources = data_options.label_sources(None, None, None, settings)
    reading = data_options.reading(datasets.sessions_among(data)[0], chosen.modality, sources, settings, {})
    with skipping.listed() as skipped, jobs.on_cluster(cluster):
        results = chosen.run(
            Request(data, reading, folds_of(folds) if folds else None, task, seed, device or Device.AUTO)
        )
    if as_json:
        about = {"recipe": chosen.recipe.model_dump(), "folds": folds, "seed": seed, "skipped": skipped}
        tables.print_json({"tables": [asdict(table) for table in results.tables], **about})
    else:
        tables.print_results(results.tables, skipped)
    if figures:
        save(results.drawings, figures)
