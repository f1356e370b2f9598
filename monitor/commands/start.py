import contextlib
import math
from typing import Annotated

import typer

from . import options


def start(
    profile: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What to look for: empatica, or your own.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME|ADDRESS", help="The band to take.")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    config: options.ConfigFile = None,
) -> None:
    """Give live estimates from a band."""
    from .. import terminal
    from ..config import load
    from ..live import live_events
    from ..run import Options, run
    from ..search import Search

    settings = load(config)
    ask = terminal.ask_which if terminal.can_ask() else None
    search = Search(settings.routes(profile or []), settings, source or settings.source, ask)
    with contextlib.closing(live_events(search, settings.rate_hz, duration or math.inf)) as events:
        run(events, Options(out, overwrite, person, model, device, baseline), settings)
