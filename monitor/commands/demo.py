import time
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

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
    fresh_baseline: options.FreshBaseline = False,
    record: options.Record = None,
    record_audio: options.RecordAudio = False,
    config: options.ConfigFile = None,
) -> None:
    """Run the monitor on a simulated wristband, headset and voice: calm, stress, recovery."""
    from ...devices.simulator.person import simulate
    from ...devices.simulator.script import SCRIPT, SCRIPT_S
    from ...models.modalities import Modality
    from ...models.model import Model
    from ...models.runtime import Device
    from ..config import load
    from ..run import Options, played, run
    from ..terminal import say

    def is_voice(file: Path) -> bool:
        return Model(file, Device.CPU).modality is Modality.VOICE

    # The config describes a real person and room, and its voice model may need a download.
    settings = load(config)
    changes = {
        "person": None,
        "voice_gate_db": None,
        "voice_front_end": None if any(map(is_voice, model or ())) else "attributes",
        "model": [file for file in settings.model if not is_voice(file)],
    }
    say(f"Simulated signals, not a person: {', '.join(f'{phase} from {from_s} s' for phase, from_s in SCRIPT)}.")
    events = simulate(float(round(time.time())), seed)
    source = played("demo", events, list(Modality), settings.rate_hz, duration or SCRIPT_S, speed)
    run(
        replace(source, device_of=attrgetter("device")),
        Options(out, overwrite, person, model, device, baseline, record, record_audio, fresh_baseline),
        settings.model_copy(update=changes),
    )
