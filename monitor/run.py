"""What `start`, `demo` and `replay` share: events go through the engine, and estimates to the outputs."""

import contextlib
import logging
import math
import re
import secrets
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..devices.errors import MonitorError
from ..devices.events import Chunk, Event, Mark, SetBaseline
from ..devices.ticks import BLOCK_S, paced, with_ticks
from ..models.engine import Engine
from ..models.model import BUNDLED, Model
from ..models.runtime import Device
from ..models.wearable.baseline import SHORTEST_REST_S
from . import outputs
from .config import Config

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """From the command line. What is None there is taken from the config."""

    out: Path | None
    overwrite: bool
    person: str | None
    model: Path | None
    device: Device | None
    baseline: str | None


def run(events: Iterable[Event], options: Options, config: Config, prefix: str = "p") -> None:
    rest = [_rest(options.baseline)] if options.baseline else []
    model = Model(options.model or config.model or BUNDLED["wearable"], options.device or config.device)
    if model.device is Device.CUDA:
        log.info("Running %s on the GPU.", model.id)
    person = options.person or config.person or f"{prefix}-{secrets.token_hex(4)}"
    if not person.isprintable() or len(person) > 100:
        raise MonitorError("A person's id must be one line of at most 100 printable characters.")
    engine = Engine(model, person)
    list(engine.run(rest))
    with contextlib.ExitStack() as stack:
        targets: list[outputs.Output] = []
        if options.out:
            targets.append(stack.enter_context(outputs.to_file(options.out, options.overwrite, model.header.classes)))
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


def played(
    recorded: Iterable[Chunk | Mark], config: Config, duration_s: float | None, speed: float | None
) -> Iterable[Event]:
    """Recorded events with their ticks: in large blocks at once, or tick by tick at `speed` times real time."""
    block_s = BLOCK_S if speed is None else min(BLOCK_S, speed / 20)
    events = with_ticks(recorded, config.rate_hz, duration_s or math.inf, block_s)
    return events if speed is None else paced(events, speed)


def _rest(text: str) -> SetBaseline:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*:\s*(\d+(?:\.\d+)?)\s*", text)
    if not match or float(match[2]) - float(match[1]) < SHORTEST_REST_S:
        raise MonitorError(
            f"--baseline {text} is not FROM:TO in seconds, at least {SHORTEST_REST_S} apart, such as 0:180."
        )
    return SetBaseline(float(match[1]), float(match[2]))
