"""Runs pieces of work on a Dask cluster. All that they need travels with them, so its workers need no shared disk."""

import contextlib
import logging
import pickle
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

import distributed

from ..devices.errors import MonitorError
from . import cache

log = logging.getLogger(__name__)

_PATIENCE_S = 5
_WAIT_FOR_WORKERS_S = 600
_lib: Any = distributed


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._checked: set[str] = set()
        try:
            self._client = _lib.Client(address, timeout=_PATIENCE_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MonitorError(
                f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` prints."
            ) from error

    def close(self) -> None:
        self._client.close()

    def results(self, work: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        """In order. What a worker held when it died is computed again by another."""
        with self._explained(), warnings.catch_warnings(action="ignore"):  # Dask warns of every large argument.
            self._require_workers()
            # Scattered data would die with its worker. The scheduler keeps a task's, and can send it again.
            uses = Counter(id(value) for item in arguments for value in item)
            shared: dict[int, Any] = {}

            def sent(value: object) -> Any:
                if uses[id(value)] == 1:
                    return pickle.dumps(value)
                if id(value) not in shared:
                    shared[id(value)] = self._client.submit(bytes, pickle.dumps(value), pure=False)
                return shared[id(value)]

            digest = cache.code_digest()
            futures = [self._client.submit(_work, digest, *map(sent, (work, *item)), pure=False) for item in arguments]
        while futures:
            with self._explained():
                while not futures[0].done():
                    self._require_workers()
                    with contextlib.suppress(TimeoutError):
                        futures[0].exception(_PATIENCE_S)
                result = pickle.loads(futures.pop(0).result())
            yield result

    def _require_workers(self) -> None:
        if not (workers := {*self._client.nthreads()}):
            log.info("Waiting for a worker to join %s...", self._address)
            try:
                self._client.wait_for_workers(1, _WAIT_FOR_WORKERS_S)
            except TimeoutError as error:
                raise MonitorError(f"No worker has joined. Start one: dask worker {self._address}") from error
        if new := workers - self._checked:
            # One that lacks the package could not even unpack a task, and would say so obscurely.
            found = self._client.run(_installed(), workers=[*new], on_error="ignore")
            if lacking := [worker for worker, installed in found.items() if not installed]:
                raise MonitorError(f"The worker {lacking[0]} lacks wer-monitor. Install it there, with `train`.")
            self._checked |= new

    @contextlib.contextmanager
    def _explained(self) -> Generator[None]:
        try:
            yield
        except _lib.KilledWorker as error:
            raise MonitorError("One job has ended several workers, most likely for lack of memory.") from error
        except (OSError, _lib.CancelledError) as error:
            raise MonitorError(f"The scheduler at {self._address} was lost ({error}). Run this again.") from error


def _installed() -> Callable[[], bool]:
    """A local function travels by value."""

    def installed() -> bool:
        from importlib.util import find_spec

        return all(map(find_spec, ("wer_monitor", "torch_geometric")))

    return installed


def _work(digest: str, *parts: bytes) -> bytes:
    if digest != cache.code_digest():
        raise MonitorError("A worker has another version of wer-monitor. Install this one there, and restart it.")
    work, *arguments = map(pickle.loads, parts)
    return pickle.dumps(work(*arguments))
