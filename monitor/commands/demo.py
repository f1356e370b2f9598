import time

from . import options


def demo(
    speed: options.Speed = 1.0,
    seed: options.Seed = 0,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    duration: options.Duration = None,
    person: options.Person = None,
    model: options.ModelFile = None,
    device: options.OnDevice = None,
    baseline: options.Baseline = None,
    config: options.ConfigFile = None,
) -> None:
    """Run the monitor on simulated signals: calm, stress, recovery."""
    from ...devices.simulator.script import SCRIPT, SCRIPT_S
    from ...devices.simulator.wrist import simulate
    from ...models.modalities import Modality
    from ..config import load
    from ..run import Options, played, run
    from ..terminal import say

    settings = load(config).model_copy(update={"person": None})
    say(f"Simulated signals, not a person: {', '.join(f'{phase} from {from_s} s' for phase, from_s in SCRIPT)}.")
    events = played(simulate(float(round(time.time())), seed), settings, duration or SCRIPT_S, speed)
    run(
        events,
        [Modality.WEARABLE],
        Options(out, overwrite, person, model, device, baseline),
        settings,
        prefix="simulated",
    )
