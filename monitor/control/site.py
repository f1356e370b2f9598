"""What each address of the monitor's port answers, and to whom."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

import orjson
from aiohttp import web
from pydantic import ValidationError, validate_call

from ...devices.errors import MonitorError
from ..dashboard import pages
from ..dashboard.news import News, for_participant
from .address import HOST, Address
from .desk import Desk
from .sockets import Sockets

log = logging.getLogger(__name__)

MOST_BYTES = 2**16
_REQUESTS = ("status", "model", "models", "mark", "rate", "prompt", "baseline", "cancel_baseline", "swap", "rollback")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Site:
    """The owner's token opens everything. A participant's opens their page, and takes their ratings."""

    def __init__(self, desks: Sequence[Desk], address: Address, sockets: Sockets) -> None:
        self._desks, self._address, self._sockets = {desk.person: desk for desk in desks}, address, sockets
        self.application = web.Application(client_max_size=MOST_BYTES)
        self.application.router.add_route("*", "/{name:.*}", self._answer)

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        try:
            response = await self._route(request)
        except ValidationError as error:
            problem = error.errors()[0]
            response = _json({"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."}, 400)
        except MonitorError as error:
            response = _json({"error": str(error)}, 400)
        except OSError as error:
            response = _json({"error": f"{error.filename}: {error.strerror}."}, 400)
        except web.HTTPException:
            raise
        except Exception as error:
            log.error("A request to the monitor has failed: %r", error)
            raise
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    async def _route(self, request: web.Request) -> web.StreamResponse:
        token = request.query.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        participant = next((desk for desk in self._desks.values() if _same(token, desk.token)), None)
        if not (self._is_local(request) and (participant or _same(token, self._address.token))):
            return _json({"error": "This needs the address that the monitor has printed, with its token."}, 403)
        name, posted = request.match_info["name"], request.method == "POST"
        if request.method == "GET" and (
            page := pages.named(name or ("participant" if participant else "dashboard"), token)
        ):
            return web.Response(text=page.text, content_type=page.type)
        handlers: dict[tuple[bool, str], Callable[[], Awaitable[web.StreamResponse]]]
        if participant:
            handlers = {
                (False, "feed"): lambda: self._sockets.feed(request, lambda: for_participant(participant)),
                (True, "rate"): lambda: self._ask(request, "rate", participant),
            }
        else:
            handlers = {
                (False, "estimates"): lambda: self._sockets.estimates(request),
                (False, "feed"): lambda: self._feed(request),
                (True, "people"): self._people,
                **{(True, known): lambda: self._ask(request, name, None) for known in _REQUESTS},
            }
        if handler := handlers.get((posted, name)):
            return await handler()
        return _json({"error": f"This token opens: {', '.join(known for _, known in handlers)}."}, 404)

    def _is_local(self, request: web.Request) -> bool:
        """A foreign page sends its own Origin, and one whose name was pointed at this computer its own Host."""
        host, port = request.headers.get("Host"), self._address.port
        return host in (f"{HOST}:{port}", f"localhost:{port}") and request.headers.get("Origin") in (
            None,
            f"http://{host}",
        )

    async def _people(self) -> web.StreamResponse:
        return _json(
            await asyncio.to_thread(lambda: [desk.status() for desk in self._desks.values() if not desk.running.ended])
        )

    async def _feed(self, request: web.Request) -> web.StreamResponse:
        person = request.query.get("person")
        shown = self._desk(person) if person or len(self._desks) == 1 else None
        with contextlib.closing(News([*self._desks.values()], shown)) as news:
            return await self._sockets.feed(request, news)

    async def _ask(self, request: web.Request, name: str, desk: Desk | None) -> web.StreamResponse:
        try:
            arguments: dict[str, Any] = dict(orjson.loads(await request.read() or b"{}").items())
        except (ValueError, AttributeError) as error:
            raise MonitorError("A request is a JSON object, with text in UTF-8 and finite numbers.") from error
        desk = desk or self._desk(arguments.pop("person", None))
        if desk.running.ended and name != "status":
            raise MonitorError(f"{desk.person} is no longer measured. {desk.running.ended}")
        result = await asyncio.to_thread(lambda: _checked(desk, name)(**arguments))
        return web.Response(body=result) if isinstance(result, bytes) else _json(result)

    def _desk(self, person: object) -> Desk:
        fitting = [desk for name, desk in self._desks.items() if person in (None, name)]
        if len(fitting) != 1:
            raise MonitorError(f"Name the person. This monitor has: {', '.join(self._desks)}.")
        return fitting[0]


@cache
def _checked(desk: Desk, name: str) -> Callable[..., Any]:
    return validate_call(getattr(desk, name))


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _json(content: object, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(content), status=status, content_type="application/json")
