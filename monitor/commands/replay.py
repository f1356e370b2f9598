from pathlib import Path
from typing import Annotated

import typer

from . import options


def replay(
    paths: Annotated[list[Path], typer.Argument(help="One person's E4 exports (folder or zip) or EmbracePlus files.")],
    speed: options.Speed = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    config: options.ConfigFile = None,
) -> None:
    """Give estimates for a recording, as fast as possible unless --speed is set."""
    from ...devices.files import read_in_turn
    from ..config import load
    from ..run import Options, played, run

    settings = load(config)
    events = played(read_in_turn(paths), settings, duration, speed)
    run(events, Options(out, overwrite, person, model, device, baseline), settings)
