"""Runs independent pieces of work in parallel, behind a progress bar on standard error."""

import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import joblib
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from ..devices.errors import MonitorError
from ..models.runtime import Device

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MOST_WORKERS = 4
"""Each one that trains holds its own copy of the windows."""


def torch_device(device: Device) -> str:
    import torch

    if device is Device.CUDA and not torch.cuda.is_available():
        raise MonitorError("This torch cannot use CUDA. Install a CUDA build of it, or use --device auto.")
    return "cuda" if device is not Device.CPU and torch.cuda.is_available() else "cpu"


def run(
    description: str, work: Callable[..., _T], arguments: Sequence[tuple[Any, ...]], parallel: bool = True
) -> list[_T]:
    lib: Any = joblib
    console = Console(stderr=True)
    if not console.is_terminal:
        log.info("%s (%d)...", description, len(arguments))
    workers = min(lib.cpu_count(), _MOST_WORKERS, len(arguments)) if parallel else 1
    columns = (SpinnerColumn(), *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    # joblib replaces a worker whose memory has grown, as it does when it loads torch, and warns needlessly of a leak.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # One thread each, so that results do not depend on the number of cores.
    with (
        lib.parallel_config("loky", inner_max_num_threads=1),
        Progress(*columns, console=console, disable=not console.is_terminal) as progress,
    ):
        results = lib.Parallel(workers, return_as="generator")(lib.delayed(work)(*item) for item in arguments)
        return list(progress.track(results, len(arguments), description=description))
