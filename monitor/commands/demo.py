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
    """Run the monitor on a simulated wristband, headset and voice: calm, stress, recovery."""
    from ...devices.simulator.person import simulate
    from ...devices.simulator.script import SCRIPT, SCRIPT_S
    from ...models.modalities import Modality
    from ...models.model import BUNDLED, Model
    from ...models.runtime import Device
    from ..config import load
    from ..run import Options, played, run
    from ..terminal import say

    # The config describes a real person and room, and its voice model may need a download.
    settings = load(config).model_copy(update=dict.fromkeys(("person", "voice_front_end", "voice_gate_db")))
    kept = [file for file in settings.model if Model(file, Device.CPU).modality is not Modality.VOICE]
    settings = settings.model_copy(update={"model": [*kept, BUNDLED["voice-attributes"]]})
    say(f"Simulated signals, not a person: {', '.join(f'{phase} from {from_s} s' for phase, from_s in SCRIPT)}.")
    events = played(simulate(float(round(time.time())), seed), settings, duration or SCRIPT_S, speed)
    run(events, list(Modality), Options(out, overwrite, person, model, device, baseline), settings, prefix="simulated")
