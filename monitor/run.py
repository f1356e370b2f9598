"""What `start`, `demo` and `replay` share: events go through the engine, and estimates to the outputs."""

import contextlib
import logging
import math
import re
import secrets
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from ..devices.errors import MonitorError
from ..devices.events import Chunk, Event, Mark, SetBaseline, Stream
from ..devices.session.layout import Heard, Manifest, checked_person, unnamed
from ..devices.session.recorder import Recorder
from ..devices.ticks import BLOCK_S, Pace, with_ticks
from ..models.engine import NO_SHELF, Shelf
from ..models.modalities import SHORTEST_BASELINE_S, Modality
from ..models.opening import Settings, open_modality
from ..models.runtime import Device
from . import outputs
from .baselines import Baselines
from .choice import choose, doubt_about
from .config import Config
from .prompts import Schedule
from .running import Running

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """From the command line. What is None there is taken from the config."""

    out: Path | None
    overwrite: bool
    person: str | None
    model: list[Path] | None
    device: Device | None
    baseline: str | None
    record: Path | None = None
    """The folder under which the session goes, if one is recorded."""
    record_audio: bool = False
    fresh_baseline: bool = False


@dataclass(frozen=True)
class Source:
    """Where a run's events come from."""

    command: str
    events: Iterable[Event]
    """They are not advanced until the models have loaded."""
    modalities: Sequence[Modality]
    now: Callable[[], float] | None = None
    """Their clock, if they are paced. Only then can commands reach the run."""
    device_of: Callable[[Stream], str] | None = None
    """Given where a person is there now, to be prompted and to have their baseline kept."""
    settings: Settings = Settings()  # noqa: RUF009
    shelf: Shelf = NO_SHELF


def run(source: Source, options: Options, config: Config) -> None:
    rest = _rest(options.baseline, source.modalities) if options.baseline else None
    if options.out:
        outputs.check_target(options.out, list(outputs.FORMATS), options.overwrite)
    if options.record_audio and not (options.record and Modality.VOICE in source.modalities):
        raise MonitorError("--record-audio needs a run that is recorded, and that has a voice.")
    running = _open(source, options, config)
    with contextlib.ExitStack() as stack:
        if options.record:
            stack.enter_context(_recording(running, options.record, options.record_audio, config))
        if rest:
            running.handle(rest)
        if source.now:
            from .control.desk import Desk
            from .control.server import serving

            desk = Desk(running, source.command, source.now, options.device or config.device, config.rating_scale)
            stack.enter_context(serving(desk))
        show = stack.enter_context(
            outputs.opened(
                options.out,
                options.overwrite,
                running.classes.__getitem__,
                source.command != "replay",
                running.recorder,
            )
        )
        for event in source.events:
            if estimates := running.handle(event):
                show(estimates)
    if running.latest is None:
        raise MonitorError("There was less than one tick of signal, so there are no estimates.")
    if rest and rest.to_s > running.latest.elapsed:
        log.warning(
            "The signal ended at %g s, before the rest did, so --baseline had no effect.", running.latest.elapsed
        )


def _open(source: Source, options: Options, config: Config) -> Running:
    device, named = options.device or config.device, options.person or config.person
    person = checked_person(named or (f"simulated-{secrets.token_hex(4)}" if source.command == "demo" else unnamed()))
    chosen = choose(source.modalities, options.model or [], config, named, device)
    heard: list[Heard] = []
    settings = replace(
        source.settings,
        seated=config.seated,
        front_end=config.voice_front_end,
        whisper_folder=config.whisper_folder,
        gate_db=config.voice_gate_db,
        keep_heard=heard.append if options.record else None,
    )
    opened = [open_modality(modality, chosen.get(modality), device, settings) for modality in source.modalities]
    running = Running(person, opened, heard, source.shelf)
    for model, _ in opened:
        if model.device is Device.CUDA:
            log.info("Running %s on the GPU.", model.id)
        if doubt := doubt_about(model, person):
            log.warning("%s", doubt)
    if source.device_of:
        running.schedule = Schedule(config.prompts)
        if named:
            reuse = not (options.fresh_baseline or options.baseline)
            running.baselines = Baselines(person, source.modalities, source.device_of, reuse)
    return running


@contextlib.contextmanager
def _recording(running: Running, parent: Path, audio: bool, config: Config) -> Generator[None]:
    models = {model.id: model.content for model in running.models.values()}
    manifest = Manifest(
        version=version("wer-monitor"),
        person=running.person,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        models=list(models),
        seated=config.seated,
        voice_gate_db=config.voice_gate_db,
        audio=audio,
        conditions=config.conditions,
    )
    voice = running.engine.tracks.get(Modality.VOICE)
    running.recorder = Recorder(parent, manifest, models, getattr(voice and voice.extractor, "heard_names", ()))
    with contextlib.closing(running.recorder) as recorder:
        if not recorder.problem:
            log.info("Recording to %s%s.", recorder.folder, ", with sound" * audio)
        yield


def played(
    command: str,
    recorded: Iterable[Chunk | Mark],
    modalities: Sequence[Modality],
    rate_hz: int,
    duration_s: float | None,
    speed: float | None,
) -> Source:
    """Recorded events with their ticks: in large blocks at once, or tick by tick at `speed` times real time."""
    block_s = BLOCK_S if speed is None else min(BLOCK_S, speed / 20)
    return at_speed(Source(command, with_ticks(recorded, rate_hz, duration_s or math.inf, block_s), modalities), speed)


def at_speed(source: Source, speed: float | None) -> Source:
    if speed is None:
        return source
    pace = Pace(speed)
    return replace(source, events=pace.hold(source.events), now=pace.now)


def _rest(text: str, modalities: Sequence[Modality]) -> SetBaseline:
    shortest_s = max(SHORTEST_BASELINE_S[modality] for modality in modalities)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*:\s*(\d+(?:\.\d+)?)\s*", text)
    if not match or float(match[2]) - float(match[1]) < shortest_s:
        raise MonitorError(f"--baseline {text} is not FROM:TO in seconds, at least {shortest_s} apart, such as 0:180.")
    return SetBaseline(float(match[1]), float(match[2]))
