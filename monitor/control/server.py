"""Serves the desks, the pages and the estimates on a loopback port, from a thread of its own."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Future

from ...models.estimate import Estimate
from ..outputs import Output
from .address import HOST, Address
from .desk import Desk

log = logging.getLogger(__name__)


class Server:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._output: Output | None = None

    def publish(self, estimates: Sequence[Estimate]) -> None:
        if self._output:
            self._output(estimates)

    async def serve(self, desks: Sequence[Desk], listener: socket.socket, stop: Future[None]) -> None:
        from aiohttp import web

        from .site import Site
        from .sockets import Sockets

        # aiohttp would print whatever a malformed request holds.
        silent, sockets = logging.Logger("aiohttp", logging.CRITICAL), Sockets(len(desks))
        application = Site(desks, self.address, sockets).application
        runner = web.AppRunner(application, access_log=None, logger=silent, shutdown_timeout=2.0)
        await runner.setup()
        self._output = sockets.publish
        await web.SockSite(runner, listener).start()
        await asyncio.wrap_future(stop)
        self._output = None
        await sockets.end()
        await runner.cleanup()


@contextlib.contextmanager
def serving(desks: Sequence[Desk], port: int | None) -> Generator[Server | None]:
    """The port is open at once. Requests wait there while the thread loads aiohttp, which the first tick does not."""
    with contextlib.ExitStack() as stack:
        try:
            listener = stack.enter_context(_listening(port))
        except OSError as error:
            log.warning("There is no dashboard, and `status`, `mark` and `swap` cannot reach this monitor: %s.", error)
            yield None
            return
        server, stop = (
            Server(Address(os.getpid(), listener.getsockname()[1], secrets.token_urlsafe(32))),
            Future[None](),
        )
        for desk in desks:
            desk.address = server.address
        thread = threading.Thread(
            target=lambda: asyncio.run(server.serve(desks, listener, stop)), name="control", daemon=True
        )
        thread.start()
        stack.callback(thread.join, 3.0)
        stack.callback(stop.set_result, None)
        try:
            server.address.publish()
            stack.callback(server.address.withdraw)
        except OSError as error:
            log.warning("`status`, `mark` and `swap` cannot reach this monitor: %s.", error)
        log.info("Dashboard: %s", server.address.url)
        yield server


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        if not port:
            raise
        log.warning("Port %d is in use or not allowed (%s). Taking a free one.", port, os.strerror(error.errno or 0))
        return _listening(None)
