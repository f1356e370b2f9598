"""What `start`, `demo` and `replay` share: events go through the engine, and estimates to the outputs."""

import contextlib
import logging
import math
import re
import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..devices.errors import MonitorError
from ..devices.events import Chunk, Event, Mark, SetBaseline
from ..devices.ticks import BLOCK_S, paced, with_ticks
from ..models.engine import Engine
from ..models.features import Extractor
from ..models.modalities import SHORTEST_BASELINE_S, Modality
from ..models.model import Model
from ..models.opening import Settings, by_modality, open_modality
from ..models.runtime import Device
from . import outputs
from .config import Config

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


def run(
    events: Iterable[Event], modalities: Sequence[Modality], options: Options, config: Config, prefix: str = "p"
) -> None:
    """`events` is not advanced until the models have loaded."""
    rest = [_rest(options.baseline, modalities)] if options.baseline else []
    if options.out:
        outputs.check_target(options.out, list(outputs.FORMATS), options.overwrite)
    models, extractors = _open(modalities, options, config)
    person = options.person or config.person or f"{prefix}-{secrets.token_hex(4)}"
    if not person.isprintable() or len(person) > 100:
        raise MonitorError("A person's id must be one line of at most 100 printable characters.")
    engine = Engine(models, person, extractors)
    list(engine.run(rest))
    with contextlib.ExitStack() as stack:
        targets: list[outputs.Output] = []
        if options.out:
            classes = {model.header.modality: model.header.classes for model in models}
            targets.append(stack.enter_context(outputs.to_file(options.out, options.overwrite, classes)))
        if sys.stdout.isatty():
            from .view import live_view

            targets.append(stack.enter_context(live_view()))
        else:
            targets.append(outputs.json_lines(sys.stdout.buffer))
        elapsed_s = None
        for event in events:
            if estimates := list(engine.run((event,))):
                elapsed_s = estimates[-1].elapsed
                for target in targets:
                    target(estimates)
    if elapsed_s is None:
        raise MonitorError("There was less than one tick of signal, so there are no estimates.")
    if rest and rest[0].to_s > elapsed_s:
        log.warning("The signal ended at %g s, before the rest did, so --baseline had no effect.", elapsed_s)


def _open(
    modalities: Sequence[Modality], options: Options, config: Config
) -> tuple[list[Model], dict[Modality, Extractor]]:
    """The command line's models come before the config's, modality by modality."""
    device = options.device or config.device
    named = by_modality(options.model or [], device)
    if unused := [model for modality, model in named.items() if modality not in modalities]:
        raise MonitorError(
            f"{unused[0].path} is a model for {unused[0].modality}, but this run has only {', '.join(modalities)}."
        )
    chosen = named if len(named) == len(modalities) else by_modality(config.model or [], device) | named
    settings = Settings(config.seated, config.voice_front_end, config.whisper_folder, config.voice_gate_db)
    opened = [open_modality(modality, chosen.get(modality), device, settings) for modality in modalities]
    models = [model for model, _ in opened]
    for model in models:
        if model.device is Device.CUDA:
            log.info("Running %s on the GPU.", model.id)
    return models, {model.modality: extractor for model, extractor in opened}


def played(
    recorded: Iterable[Chunk | Mark], config: Config, duration_s: float | None, speed: float | None
) -> Iterable[Event]:
    """Recorded events with their ticks: in large blocks at once, or tick by tick at `speed` times real time."""
    block_s = BLOCK_S if speed is None else min(BLOCK_S, speed / 20)
    events = with_ticks(recorded, config.rate_hz, duration_s or math.inf, block_s)
    return events if speed is None else paced(events, speed)


def _rest(text: str, modalities: Sequence[Modality]) -> SetBaseline:
    shortest_s = max(SHORTEST_BASELINE_S[modality] for modality in modalities)
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*:\s*(\d+(?:\.\d+)?)\s*", text)
    if not match or float(match[2]) - float(match[1]) < shortest_s:
        raise MonitorError(f"--baseline {text} is not FROM:TO in seconds, at least {shortest_s} apart, such as 0:180.")
    return SetBaseline(float(match[1]), float(match[2]))
