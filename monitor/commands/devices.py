from typing import Annotated

import typer

from . import options


def devices(
    wait: Annotated[float, typer.Option(metavar="S", ge=0.5, le=60, description="How long to look, in seconds.")] = 3.0,
    as_json: options.AsJson = False,
    config: options.ConfigFile = None,
) -> None:
    """List the devices in reach, each with the profile that fits."""
    from ..config import load
    from ..listing import listing, print_listing
    from ..routes import every_route
    from ..survey import survey
    from ..tables import print_json

    found = listing(survey(every_route(), load(config), wait))
    if as_json:
        print_json(found)
    else:
        print_listing(found)
