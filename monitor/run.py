"""What every run shares: each person's events go through their engine, and the estimates to other programs."""

import contextlib
import gc
import logging
import re
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from ..devices.errors import MonitorError
from ..devices.events import Event, SetBaseline, Stream, Tick
from ..devices.home import private_folder, write_private
from ..devices.session.layout import LABELS, Heard, Manifest, checked_person, unnamed
from ..devices.session.recorder import Recorder
from ..models.columns import Columns
from ..models.engine import NO_SHELF, Shelf
from ..models.estimate import Estimate
from ..models.modalities import SHORTEST_BASELINE_S, Modality
from ..models.opening import Settings, open_modality
from ..models.runtime import Device
from . import together
from .baselines import Baselines
from .choice import choose, doubt_about
from .config import Config
from .control.address import Address
from .outputs import Output, files, pipe
from .prompts import Schedule
from .running import Running
from .targets import check_file

if TYPE_CHECKING:
    from .control.desk import Desk

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """From the command line or a program. What is None there is taken from the config."""

    person: str | None = None
    model: Sequence[Path] | None = None
    device: Device | None = None
    baseline: str | None = None
    record: Path | None = None
    """The folder under which the sessions go, if they are recorded."""
    record_audio: bool = False
    fresh_baseline: bool = False
    osc: str | None = None
    lsl: bool = False
    port: int | None = None


@dataclass(frozen=True)
class Source:
    """One person of a run, and where their events come from."""

    command: str
    events: Iterable[Event]
    """They are not advanced until the models have loaded."""
    modalities: Sequence[Modality]
    config: Config
    """As it holds for this person."""
    now: Callable[[], float] | None = None
    """The events' clock, if they are paced. Only then can commands reach the run."""
    wait: Callable[[Tick], None] | None = None
    """Returns when a tick that is played is due."""
    speed: float = 1.0
    left: Sequence[Event] = ()
    """Filled when live events are closed, with what is yet to be recorded."""
    device_of: Callable[[Stream], str] | None = None
    """Given where a person is there now, to be prompted and to have their baseline kept."""
    models: Sequence[Path] = ()
    """Their own, which come before the config's."""
    baseline: str | None = None
    labels: Sequence[Path] = ()
    """The label files of the session that is played. One that is recorded from it gets them too."""
    settings: Settings = field(default_factory=Settings)
    shelf: Shelf = NO_SHELF

    def age_s(self, time: float) -> float:
        """How long ago a moment on the events' clock was, in real time."""
        return max(0.0, self.now() - time) / self.speed if self.now else 0.0


@dataclass(frozen=True)
class Run:
    people: Sequence[Running]
    estimates: Iterator[list[Estimate]]
    """One person's at a time. Advancing it runs the monitor."""
    address: Address | None = None
    desks: Sequence[Desk] = ()
    """Only a run that is paced has these."""

    def classes_of(self, model: str) -> Sequence[str]:
        return next(running.classes[model] for running in self.people if model in running.classes)

    def columns(self, *people: Running) -> Columns:
        """Of these, or of everybody, with the models that run now."""
        tracks = [item for running in people or self.people for item in running.engine.tracks.items()]
        return Columns().widened([(name.value, track.waiting(0).reading) for name, track in tracks], self.classes_of)


def show(sources: Sequence[Source], options: Options, out: Path | None, overwrite: bool) -> None:
    """Runs to the end, with the estimates on standard output and in `out`."""
    if out:
        check_file(out, list(files.FORMATS), overwrite)
    # A crowd's tick makes more objects than the default lets pass, and each collection would go through all its people.
    gc.set_threshold(100_000)
    # Outermost, so that sessions are closed and other programs told of the end before anything waits for a reader.
    with pipe.never_waiting() if sources[0].now else contextlib.nullcontext() as lines, opened(sources, options) as run:
        recorders, lasting = {one.person: one.recorder for one in run.people}, sources[0].command != "replay"
        with files.opened(out, overwrite, run.columns(), run.classes_of, lasting, recorders, lines) as write:
            for estimates in run.estimates:
                write(estimates)


@contextlib.contextmanager
def opened(sources: Sequence[Source], options: Options) -> Generator[Run]:
    rests = [rest_of(options.baseline or source.baseline, source.modalities) for source in sources]
    if options.record_audio and not (options.record and any(Modality.VOICE in one.modalities for one in sources)):
        raise MonitorError("--record-audio needs a run that is recorded, and that has a voice.")
    people = [open_person(source, options) for source in sources]
    for model in {model.id: model for running in people for model in running.models.values()}.values():
        if model.device is Device.CUDA:
            log.info("Running %s on the GPU.", model.id)
    run, config = Run(people, iter(())), sources[0].config
    with contextlib.ExitStack() as stack:
        programs = stack.enter_context(contextlib.ExitStack())
        outputs = [programs.enter_context(output) for output in _for_programs(run, sources, options)]
        for running, source, rest in zip(people, sources, rests, strict=True):
            if options.record:
                audio = options.record_audio and Modality.VOICE in source.modalities
                stack.enter_context(_recording(running, options.record, audio, source))
            if rest:
                running.rest(rest)
        if sources[0].now:
            from .control.desk import Desk
            from .control.server import serving

            desks = [Desk(*pair, options.device or config.device) for pair in zip(people, sources, strict=True)]
            server = stack.enter_context(serving(desks, options.port or config.port))
            run = replace(run, desks=desks, address=server and server.address)
            outputs += [server.publish] if server else []
        each = {running: source.events for running, source in zip(people, sources, strict=True)}
        apart = sources[0].command == "start" and len(people) > 1
        mixed = together.side_by_side(each) if apart else together.by_turns(each, sources[0].wait)
        for running, source in zip(people, sources, strict=True):
            stack.callback(running.keep, source.left)
        # Other programs are told of the end first: hanging up on devices can take seconds.
        with contextlib.closing(mixed), programs:
            yield replace(run, estimates=_passed_on(mixed, outputs))


def _passed_on(batches: Iterable[list[Estimate]], outputs: Sequence[Output]) -> Iterator[list[Estimate]]:
    for estimates in batches:
        for output in outputs:
            output(estimates)
        yield estimates


def _for_programs(
    run: Run, sources: Sequence[Source], options: Options
) -> Iterator[contextlib.AbstractContextManager[Output]]:
    """The config's hold for a run that is paced. A replay in one go would only flood whoever listens there."""
    columns = {running.person: run.columns(running) for running in run.people}
    config = sources[0].config if sources[0].now else Config()
    if target := options.osc or config.osc:
        from .outputs.osc import to_osc

        yield to_osc(target, columns, run.classes_of, lambda: [one.person for one in run.people if one.ended])
    if options.lsl or config.lsl:
        from .outputs.lsl import Publication, to_lsl

        # A session has the rate with which it was recorded.
        rate_hz = config.rate_hz * sources[0].speed * (sources[0].command != "replay")
        pairs = zip(columns.items(), sources, strict=True)
        yield to_lsl({person: Publication(own, rate_hz, source.age_s) for (person, own), source in pairs})


def open_person(source: Source, options: Options) -> Running:
    config = source.config
    device, named = options.device or config.device, options.person or config.person
    person = checked_person(named or (f"simulated-{secrets.token_hex(4)}" if source.command == "demo" else unnamed()))
    chosen = choose(source.modalities, options.model or [], config, named, device, source.models)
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
        if doubt := doubt_about(model, person):
            log.warning("%s", doubt)
    if source.device_of:
        running.schedule = Schedule(config.prompts)
        if named:
            reuse = not (options.fresh_baseline or options.baseline or source.baseline)
            running.baselines = Baselines(person, source.modalities, source.device_of, reuse)
    return running


@contextlib.contextmanager
def _recording(running: Running, parent: Path, audio: bool, source: Source) -> Generator[None]:
    config = source.config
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
            for file in source.labels:
                write_private(private_folder(recorder.folder / LABELS) / file.name, file.read_bytes())
        yield


def rest_of(text: str | None, modalities: Sequence[Modality]) -> SetBaseline | None:
    if not text:
        return None
    shortest_s = max(SHORTEST_BASELINE_S[modality] for modality in modalities)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*:\s*(\d+(?:\.\d+)?)\s*", text)
    if not match or float(match[2]) - float(match[1]) < shortest_s:
        raise MonitorError(f"--baseline {text} is not FROM:TO in seconds, at least {shortest_s} apart, such as 0:180.")
    return SetBaseline(float(match[1]), float(match[2]))
