from typing import Annotated

import typer

from . import options


def demo(
    speed: options.Speed = 1.0,
    seed: options.Seed = 0,
    people: Annotated[
        int, typer.Option(metavar="N", ge=1, description="How many are simulated. A crowd wears only the wristband.")
    ] = 1,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    fresh_baseline: options.FreshBaseline = False,
    record: options.Record = None,
    record_audio: options.RecordAudio = False,
    osc: options.Osc = None,
    lsl: options.Lsl = False,
    port: options.Port = None,
    config: options.ConfigFile = None,
) -> None:
    """Run the monitor on a simulated wristband, headset and voice: calm, stress, recovery."""
    from ...devices.simulator.script import SCRIPT
    from ..config import load
    from ..run import Options, show
    from ..sources import simulated
    from ..terminal import say

    chosen = Options(person, model, device, baseline, record, record_audio, fresh_baseline, osc, lsl, port)
    sources = simulated(load(config), chosen, people, seed, duration, speed or 1.0)
    say(f"Simulated signals, not a person: {', '.join(f'{phase} from {from_s} s' for phase, from_s in SCRIPT)}.")
    show(sources, chosen, out, overwrite)
