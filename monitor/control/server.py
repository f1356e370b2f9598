"""Serves the desk on a loopback port, from a thread of its own."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from pydantic import ValidationError, validate_call

from ...devices.errors import MonitorError
from .address import HOST, Address
from .desk import Desk

if TYPE_CHECKING:
    from aiohttp import web

log = logging.getLogger(__name__)

_REQUESTS = ("status", "model", "mark", "rate", "rest", "end_rest", "swap", "rollback")
_MAX_BYTES = 2**16


@contextlib.contextmanager
def serving(desk: Desk) -> Generator[None]:
    """The port is open at once. Requests wait there while the thread loads aiohttp, which the first tick does not."""
    with contextlib.ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server((HOST, 0)))
            address = Address(os.getpid(), listener.getsockname()[1], secrets.token_urlsafe(32))
            address.publish()
        except OSError as error:
            log.warning("`status`, `mark` and `swap` cannot reach this monitor: %s.", error)
        else:
            stop = Future[None]()
            thread = threading.Thread(
                target=lambda: asyncio.run(_serve(desk, listener, address, stop)), name="control", daemon=True
            )
            thread.start()
            stack.callback(thread.join, 3.0)
            stack.callback(stop.set_result, None)
            stack.callback(address.withdraw)
        yield


async def _serve(desk: Desk, listener: socket.socket, address: Address, stop: Future[None]) -> None:
    from aiohttp import web

    @cache
    def checked(name: str) -> Callable[..., Any]:
        return validate_call(getattr(desk, name))

    def reply(content: object, status: int = 200) -> web.Response:
        return web.Response(body=orjson.dumps(content), status=status, content_type="application/json")

    async def answer(request: web.Request) -> web.Response:
        if not _is_owner(request, address):
            return reply({"error": "This needs the monitor's token, and no web page may send it."}, 403)
        if (name := request.match_info["name"]) not in _REQUESTS:
            return reply({"error": f"The requests are: {', '.join(_REQUESTS)}."}, 404)
        try:
            arguments = _arguments(await request.read())
            result = await asyncio.to_thread(checked(name), **arguments)
        except ValidationError as error:
            problem = error.errors()[0]
            return reply({"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."}, 400)
        except MonitorError as error:
            return reply({"error": str(error)}, 400)
        except OSError as error:
            return reply({"error": f"{error.filename}: {error.strerror}."}, 400)
        return web.Response(body=result) if isinstance(result, bytes) else reply(result)

    application = web.Application(client_max_size=_MAX_BYTES)
    application.router.add_post("/{name}", answer)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=2.0)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    await asyncio.wrap_future(stop)
    await runner.cleanup()


def _is_owner(request: "web.Request", address: Address) -> bool:
    given = request.headers.get("Authorization", "").encode(errors="replace")
    local = request.host == f"{HOST}:{address.port}" and "Origin" not in request.headers
    return secrets.compare_digest(given, f"Bearer {address.token}".encode()) and local


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        return dict(orjson.loads(body or b"{}").items())
    except (ValueError, AttributeError) as error:
        raise MonitorError("A request is a JSON object, with text in UTF-8 and finite numbers.") from error
