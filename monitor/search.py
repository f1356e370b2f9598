"""Looks for a band on all of a profile's routes side by side, and never takes a stranger's."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..devices import e4_server, home
from ..devices.ble import e4 as e4_ble
from ..devices.errors import MonitorError
from ..devices.link import RouteError, Sender
from ..devices.lsl import e4 as e4_lsl
from .config import Config, Route

log = logging.getLogger(__name__)

_LOOK_S, _PAUSE_S = 1.5, 1.0

Ask = Callable[[Sequence[Sender]], Sender | None]
"""Lets the user pick one of the bands, or none."""


class Search:
    def __init__(self, routes: Sequence[Route], config: Config, source: str | None, ask: Ask | None) -> None:
        finders: dict[Route, Callable[[], list[Sender]]] = {
            Route.E4_LSL: lambda: e4_lsl.find(_LOOK_S),
            Route.E4_SERVER: lambda: e4_server.find(config.e4_server_port),
            Route.E4_BLE: lambda: e4_ble.find(_LOOK_S),
        }
        self._finders = {route: finders[route] for route in routes}
        self._source, self._ask = source, ask
        self._declined: set[str] = set()
        self._findings = dict.fromkeys(routes, "still looking")

    def run(self, stop: threading.Event) -> Sender | None:
        """Look until one band is chosen, or until `stop`."""
        log.info("Looking for an E4 (%s).", ", ".join(self._finders))
        said = None
        while not stop.is_set():
            with ThreadPoolExecutor() as pool:
                bands = [band for found in pool.map(self._look, self._finders) for band in found]
            if not stop.is_set() and (band := self._choose(bands)):
                log.info("Took %s.", band)
                return band
            report = self.report()
            if report != said and not stop.is_set():
                log.warning("%s Still looking.", report)
            said = report
            stop.wait(_PAUSE_S)
        return None

    def report(self) -> str:
        wanted = f" called {self._source!r}" if self._source else ""
        findings = "; ".join(f"{route}: {finding}" for route, finding in self._findings.items())
        return f"No E4{wanted} found ({findings}). Switch the band on, or start its bridge."

    def _look(self, route: Route) -> list[Sender]:
        try:
            bands = self._finders[route]()
        except RouteError as error:
            self._findings[route] = str(error)
            return []
        self._findings[route] = ", ".join(f"{band.name} ({band.address})" for band in bands) or "none in reach"
        return bands

    def _choose(self, bands: list[Sender]) -> Sender | None:
        confirmed = home.confirmed_devices()
        bands = _without_echo([band for band in bands if band.address not in self._declined and self._matches(band)])
        trusted = [
            band for band in bands if self._source or not band.needs_confirming or band.address.upper() in confirmed
        ]
        if not bands:
            return None
        if len(trusted) == 1:
            chosen = trusted[0]
        elif self._ask:
            chosen = self._ask(bands)
        else:
            cause = "Several bands are in reach" if len(bands) > 1 else "This band has not been confirmed as yours"
            listed = "".join(f"\n  --source {band.address}    {band.name}, over {band.route}" for band in bands)
            raise MonitorError(f"{cause}. Choose with --source:{listed}")
        if chosen is None:
            self._declined |= {band.address for band in bands}
        elif chosen.needs_confirming and chosen.address.upper() not in confirmed:
            home.confirm_device(chosen.address)
        return chosen

    def _matches(self, band: Sender) -> bool:
        return self._source is None or self._source.lower() in (band.address.lower(), band.name.lower())


def _without_echo(bands: list[Sender]) -> list[Sender]:
    """A bridge is a client of the server. If this computer has one of each, they are the same band."""
    local = {
        route: [band for band in bands if band.local and band.route == route]
        for route in (e4_lsl.ROUTE, e4_server.ROUTE)
    }
    echoes = local[e4_lsl.ROUTE] if all(len(found) == 1 for found in local.values()) else []
    return [band for band in bands if band not in echoes]
