import typer

from . import options


def doctor(as_json: options.AsJson = False, config: options.ConfigFile = None) -> None:
    """Check liblsl, Bluetooth, the microphone, models, disk and GPU, and say how to mend what is wrong."""
    from .. import tables
    from ..checks import checks

    found = list(checks(config))
    if as_json:
        tables.print_json(found)
    else:
        tables.print_checks(found)
    if any(check.state == "broken" for check in found):
        raise typer.Exit(1)
