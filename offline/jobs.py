"""Runs independent pieces of work in parallel, behind a progress bar on standard error."""

import contextlib
import functools
import logging
import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import joblib
import psutil
import threadpoolctl
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from ..devices.errors import MonitorError
from ..models.runtime import Device, has_nvidia_driver
from . import cache

log = logging.getLogger(__name__)

_Done = tuple[Any, list[tuple[int, str]]]
"""A result, and the level and text of each message that came with it."""
_WORKER_BYTES = 1.5e9
"""What one that trains may take, of the computer's memory and of the GPU's."""
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_turn = threading.RLock()


def torch_device(device: Device) -> str:
    if device is Device.CPU or (device is Device.AUTO and (_cluster.get() or not has_nvidia_driver())):
        return "cpu"
    if _cluster.get():
        return "cuda"
    import torch

    if device is Device.CUDA and not torch.cuda.is_available():
        raise MonitorError("This torch cannot use CUDA. Install a CUDA build of it, or use --device auto.")
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextlib.contextmanager
def on_cluster(address: str | None) -> Generator[None]:
    """Within it, work goes to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    from .cluster import Cluster

    with contextlib.closing(Cluster(address)) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def run[T](
    description: str,
    work: Callable[..., T],
    arguments: Sequence[tuple[Any, ...]],
    *,
    device: str = "cpu",
    local: bool = False,
    cached: bool = False,
    beside: tuple[Any, ...] = (),
) -> list[T]:
    """`local` work reads this computer's files. `beside` follows each job's arguments, outside the cache's key."""
    places = [cache.place_of(work, item) for item in arguments] if cached else []
    done: list[_Done | None] = [cache.read(place) for place in places] or [None] * len(arguments)
    due = [at for at, result in enumerate(done) if result is None]
    console = Console(stderr=True)
    if due and not console.is_terminal:
        log.info("%s (%d)%s...", description, len(due), " on the GPU" * (device == "cuda"))
    columns = (SpinnerColumn(), *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, disable=not (due and console.is_terminal)) as progress:
        results = _results([(work, *arguments[at], *beside) for at in due], device, local) if due else iter(())
        for at, result in zip(due, progress.track(results, len(due), description=description), strict=True):
            done[at] = result
            if cached:
                cache.write(places[at], result)
    if cached:
        cache.trim()
    finished = [result for result in done if result]
    for level, text in (message for _, messages in finished for message in messages):
        log.log(level, "%s", text)
    return [value for value, _ in finished]


def _results(jobs: Sequence[tuple[Any, ...]], device: str, local: bool) -> Iterator[_Done]:
    if not local and (cluster := _cluster.get()):
        yield from cluster.results(_alone, jobs)
        return
    lib: Any = joblib
    # joblib replaces a worker whose memory has grown, as it does when it loads torch, and warns needlessly of a leak.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # After an error it also warns of the jobs that it has cancelled.
    warnings.filterwarnings("ignore", ".*tasks which were still being processed")
    # Or glibc returns a worker's large tensors to the system after each step, which then takes half as long again.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**27))
    workers = _workers(device) if len(jobs) > 1 else 1
    with lib.parallel_config("loky", inner_max_num_threads=1):
        yield from lib.Parallel(workers, return_as="generator")(lib.delayed(_in)(Path.cwd(), job) for job in jobs)


@functools.cache
def _workers(device: str) -> int:
    lib: Any = joblib
    free = [psutil.virtual_memory().available]
    if device == "cuda":
        import torch

        free.append(torch.cuda.mem_get_info()[0])
    return max(1, min(lib.cpu_count(), int(min(free) / _WORKER_BYTES)))


def _in(folder: Path, job: tuple[Any, ...]) -> _Done:
    """A worker outlives a run, and relative paths must not mean the folder in which it was started."""
    os.chdir(folder)
    return _alone(*job)


def _alone(work: Callable[..., Any], *arguments: Any) -> _Done:
    """One job at a time in a process, on one thread: torch's seed is global, and sums depend on how they are split."""
    limits: Any = threadpoolctl
    logger, kept = logging.getLogger("wer_monitor"), BufferingHandler(10**6)
    with _turn, limits.threadpool_limits(1):
        before = logger.handlers, logger.propagate, logger.level
        logger.handlers, logger.propagate = [kept], False
        logger.setLevel(logging.INFO)
        try:
            return work(*arguments), [(record.levelno, record.getMessage()) for record in kept.buffer]
        finally:
            logger.handlers, logger.propagate = before[:2]
            logger.setLevel(before[2])
