"""What `devices` shows."""

import sys
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..devices import home
from .config import added_profiles, built_in_profiles
from .routes import Route
from .survey import Survey
from .terminal import one_line, printable, quoted


@dataclass(frozen=True)
class Device:
    name: str
    route: str
    profile: str
    source: str
    confirmed: bool | None
    """None where the route needs no confirming."""


@dataclass(frozen=True)
class Unusable:
    name: str
    reason: str


@dataclass(frozen=True)
class Closed:
    routes: list[str]
    reason: str


@dataclass(frozen=True)
class Listing:
    devices: list[Device]
    unusable: list[Unusable]
    closed: list[Closed]


def listing(survey: Survey) -> Listing:
    found = Listing([], [], [Closed(routes, cause) for cause, routes in survey.broken(survey.senders).items()])
    confirmed = home.confirmed_devices()
    seen: set[str] = set()
    for name, profile in (built_in_profiles() | added_profiles()).items():
        for route, sender in ((way, one) for way in profile.routes for one in survey.senders[way]):
            if sender.address in seen:
                continue
            seen.add(sender.address)
            if sender.refusal:
                found.unusable.append(Unusable(sender.name, sender.refusal))
            else:
                known = sender.address.upper() in confirmed if sender.needs_confirming else None
                found.devices.append(Device(sender.name, route, name, sender.address, known))
    for stream in survey.unused:
        reason = (
            f"The stream {stream.name!r}, of type {stream.type!r}, is not taken for EEG, ECG, EDA, PPG or RR. "
            "If it is one, describe it under 'streams' in the config."
        )
        found.unusable.append(Unusable(stream.name, reason))
    if problem := survey.problems.get(Route.E4_SERVER):
        found.closed.append(Closed([Route.E4_SERVER], f"{problem}: if you use Empatica's streaming server, start it"))
    return found


def print_listing(found: Listing) -> None:
    # Unwrapped, so that the options can be copied.
    console = Console(width=None if sys.stdout.isatty() else 1000, soft_wrap=True)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("device", "route", "wer-monitor start ..."):
        table.add_column(heading, overflow="fold")
    for device in found.devices:
        name = device.name + (", confirmed as yours" if device.confirmed else "")
        cells = (name, device.route, f"--profile {device.profile} --source {quoted(device.source)}")
        table.add_row(*(Text(one_line(cell)) for cell in cells))
    console.print(table if found.devices else "No usable device is in reach.", soft_wrap=False)
    for unusable in found.unusable:
        console.print(Text(f"\n{printable(unusable.reason)}"))
    for closed in found.closed:
        console.print(Text(printable(f"\nCannot look on {', '.join(closed.routes)}: {closed.reason}.")))
