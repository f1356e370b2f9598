"""WebSocket clients. Each is written to by a task of its own, so that one which does not read holds up nobody."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence

import orjson
from aiohttp import WSMsgType, web

from ...models.estimate import Estimate

MOST_CLIENTS, MOST_WAITING = 64, 1024
_TICKS_WAITING = 8
"""A crowd's tick alone can be more than MOST_WAITING."""
_MOST_BYTES = 1024
"""Of a client's message. None has a meaning."""
_PARTING_S = 0.5
_REFRESH_S = 0.25


class Sockets:
    def __init__(self, people: int = 1) -> None:
        self._most = max(MOST_WAITING, _TICKS_WAITING * people)
        self._loop = asyncio.get_running_loop()
        self._queues: dict[asyncio.Event, deque[bytes]] = {}
        self._clients: dict[int, web.Request] = {}
        self._ending = False

    def publish(self, estimates: Sequence[Estimate]) -> None:
        """From any thread. A client that is too far behind loses its oldest."""
        if self._queues:
            texts = [orjson.dumps(estimate) for estimate in estimates]
            for waiting in [*self._queues.values()]:
                waiting.extend(texts)
            self._loop.call_soon_threadsafe(self._wake)

    async def estimates(self, request: web.Request) -> web.StreamResponse:
        async def messages() -> AsyncGenerator[bytes]:
            while waiting or not self._ending:
                await due.wait()
                while waiting:
                    yield waiting.popleft()
                due.clear()

        waiting, due = deque[bytes](maxlen=self._most), asyncio.Event()
        self._queues[due] = waiting
        try:
            return await self._serve(request, messages())
        finally:
            del self._queues[due]

    async def feed(self, request: web.Request, news: Callable[[], object]) -> web.StreamResponse:
        """A page's. Nothing is queued: it is told what is new when it can take it."""

        async def messages() -> AsyncGenerator[bytes]:
            while not self._ending:
                yield await asyncio.to_thread(lambda: orjson.dumps(news(), option=orjson.OPT_SERIALIZE_NUMPY))
                await asyncio.sleep(_REFRESH_S)
            yield b'{"ended": true}'

        return await self._serve(request, messages())

    async def end(self) -> None:
        """Those who read get what is left."""
        self._ending, deadline = True, self._loop.time() + _PARTING_S
        self._wake()
        while self._clients and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        for request in self._clients.values():
            if request.transport:
                request.transport.abort()

    def _wake(self) -> None:
        for due in self._queues:
            due.set()

    async def _serve(self, request: web.Request, messages: AsyncGenerator[bytes]) -> web.StreamResponse:
        if len(self._clients) >= MOST_CLIENTS:
            raise web.HTTPServiceUnavailable(text=f"A monitor serves {MOST_CLIENTS} WebSockets at most.")
        client = web.WebSocketResponse(compress=False, max_msg_size=_MOST_BYTES)

        async def write() -> None:
            try:
                with contextlib.suppress(ConnectionError):
                    async for message in messages:
                        await client.send_frame(message, WSMsgType.TEXT)
            finally:
                await client.close()

        self._clients[id(request)] = request
        try:
            await client.prepare(request)
            async with asyncio.TaskGroup() as tasks:
                writer = tasks.create_task(write())
                async for _ in client:
                    pass
                if not self._ending:
                    writer.cancel()
        finally:
            del self._clients[id(request)]
        return client
