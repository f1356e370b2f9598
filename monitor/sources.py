"""The people of a run: with their devices, simulated, or from files."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from ..devices.errors import MonitorError
from ..devices.events import Chunk, Mark
from ..devices.ticks import BLOCK_S, Pace, with_ticks
from ..models.modalities import Modality
from ..models.model import Model
from ..models.runtime import Device
from . import terminal
from .config import Config, Person, modalities_for
from .run import Options, Source

MOST_SIMULATED, MOST_IN_FULL = 2000, 50
"""More people than the second wear only the wristband, since a voice costs twenty times as much."""


def live(
    config: Config, options: Options, profiles: Sequence[str], names: Sequence[str], duration_s: float | None, ask: bool
) -> list[Source]:
    """`names` are those of the devices to take. With `ask`, a doubt about one is settled on the terminal."""
    from .live import Live
    from .search import Search
    from .survey import survey

    people = _people(config, options.person, profiles, names)
    taken: dict[str, Search] | None = {} if len(config.people) > 1 and people[0] in config.people else None
    found: list[Source] = []
    for person in people:
        own = config.of(person)
        chosen, named = own.chosen(profiles), names or own.source
        if taken is not None and len(named) < len(chosen):
            raise MonitorError(
                f"With several people, each device must be named, and {person.person} has {len(named)} under 'source' "
                f"for the profiles {', '.join(chosen)}. For the names, run: wer-monitor devices"
            )
        asking = terminal.ask_which if ask and len(people) == 1 else None
        search = Search(chosen, named, lambda routes: survey(routes, config), asking, taken)
        markers = None if [name.lower() for name in own.markers] == ["none"] else own.markers
        loop = Live(search, config.rate_hz, duration_s or math.inf, markers, bool(options.record))
        source = Source("start", loop.events(), modalities_for(chosen.values()), own, loop.now, left=loop.left)
        found.append(replace(source, device_of=loop.device_of, models=person.model, baseline=person.baseline))
    return found


def _people(config: Config, only: str | None, profiles: Sequence[str], names: Sequence[str]) -> list[Person]:
    """Somebody who is not among the config's people needs a profile of their own, or the id may be a slip."""
    listed = [person for person in config.people if only in (None, person.person)]
    if len(listed) > 1 and names:
        raise MonitorError("The config has several people. Say with --person whose device --source names.")
    if config.people and not (listed or profiles):
        everybody = ", ".join(person.person for person in config.people)
        raise MonitorError(f"{only!r} is not among the config's people: {everybody}. For another, add --profile.")
    return listed or [Person.model_construct(person=only or config.person)]


def simulated(
    config: Config, options: Options, people: int, seed: int, duration_s: float | None, speed: float
) -> list[Source]:
    from ..devices.simulator.person import simulate
    from ..devices.simulator.script import SCRIPT_S

    def is_voice(file: Path) -> bool:
        return Model(file, Device.CPU).modality is Modality.VOICE

    def signals(own_seed: int) -> Iterator[Chunk | Mark]:
        """They start once the models have loaded, and end their first tick at that moment."""
        yield from simulate(round(pace.began[0] - 1 / config.rate_hz, 3), own_seed, only_wrist=people > MOST_IN_FULL)

    if people > MOST_SIMULATED:
        raise MonitorError(f"At most {MOST_SIMULATED:,} people can be simulated.")
    if options.person and people > 1:
        raise MonitorError("--person names one. Leave it out, or --people.")
    # The config describes a real person and room, and its voice model may need a download.
    changes = {
        "person": None,
        "voice_gate_db": None,
        "voice_front_end": None if any(map(is_voice, options.model or ())) else "attributes",
        "model": [file for file in config.model if not is_voice(file)],
    }
    config, pace = config.model_copy(update=changes), Pace(speed)
    modalities = [Modality.WEARABLE] if people > MOST_IN_FULL else list(Modality)
    found = (
        played("demo", signals(seed + at), modalities, config, duration_s or SCRIPT_S, speed) for at in range(people)
    )
    return [replace(paced(source, pace), device_of=attrgetter("device")) for source in found]


def played(
    command: str,
    recorded: Iterable[Chunk | Mark],
    modalities: Sequence[Modality],
    config: Config,
    duration_s: float | None,
    speed: float | None,
) -> Source:
    """Recorded events with their ticks: in large blocks, or in small ones if they are to be paced at `speed`."""
    block_s = BLOCK_S if speed is None else min(BLOCK_S, speed / 20)
    return Source(command, with_ticks(recorded, config.rate_hz, duration_s or math.inf, block_s), modalities, config)


def paced(source: Source, pace: Pace) -> Source:
    return replace(source, now=pace.now, wait=pace.wait, speed=pace.speed)
