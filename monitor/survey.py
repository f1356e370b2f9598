"""One look on several routes side by side."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from ..devices import e4_server, microphone, plugins
from ..devices.ble import e4, heart_rate, muse, polar
from ..devices.events import Kind
from ..devices.link import RouteError, Sender
from ..devices.lsl import finder
from ..devices.lsl.channels import Description
from .config import Config
from .routes import MAKES, Route
from .terminal import one_line

LOOK_S = 1.5


@dataclass
class Survey:
    senders: dict[str, list[Sender]]
    """For every route that was looked on, those with a refusal included."""
    problems: dict[str, str] = field(default_factory=dict[str, str])
    unused: list[Description] = field(default_factory=list[Description])

    def is_broken(self, route: str) -> bool:
        """A library or hardware is missing. A server that is not running may yet be started."""
        return route in self.problems and route is not Route.E4_SERVER

    def broken(self, routes: Collection[str]) -> dict[str, list[str]]:
        """Each cause once, with the routes that it closes."""
        causes: dict[str, list[str]] = {}
        for route in filter(self.is_broken, routes):
            causes.setdefault(self.problems[route], []).append(route)
        return causes

    def finding(self, route: str) -> str:
        found = ", ".join(f"{sender.name} ({sender.address})" for sender in self.senders[route])
        return f"{route}: {self.problems.get(route) or one_line(found) or 'none in reach'}"


def survey(routes: Collection[str], config: Config, look_s: float = LOOK_S) -> Survey:
    finders: dict[str, Callable[[], list[Sender]]] = {
        Route.E4_SERVER: lambda: e4_server.find(config.e4_server_port),
        Route.E4_BLE: lambda: e4.find(look_s),
        Route.POLAR: lambda: polar.find(look_s),
        Route.HEART_RATE: lambda: heart_rate.find(look_s),
        Route.MUSE_BLE: lambda: [replace(sender, kinds=frozenset((Kind.EEG,))) for sender in muse.find(look_s)],
        Route.MICROPHONE: microphone.find,
    }
    finders |= {route: partial(plugins.find, route) for route in routes if not isinstance(route, Route)}
    found = Survey({route: [] for route in routes})
    makes = frozenset(make for route in routes for make in MAKES.get(route, ()))
    with ThreadPoolExecutor(len(finders) + 1) as pool:
        looks = {route: pool.submit(finders[route]) for route in routes if route in finders}
        network = pool.submit(finder.find, look_s, tuple(config.streams), makes) if makes else None
    for route in routes:
        try:
            if network and route in MAKES:
                found.senders[route] = [sender for sender in network.result().devices if sender.make in MAKES[route]]
                found.unused = network.result().unused
            else:
                found.senders[route] = looks[route].result()
        except RouteError as error:
            found.problems[route] = str(error)
    return found
