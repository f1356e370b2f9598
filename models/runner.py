"""Runs a model's graph on the device that was asked for, and on the CPU where `auto` finds that CUDA fails."""

import ctypes
import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..devices.errors import MonitorError
from ..devices.events import Floats
from .bound import SIZES, Bound
from .runtime import Device, NoCuda, open_cuda_session, open_session

log = logging.getLogger(__name__)

FORCE_BOUND = "WER_MONITOR_FORCE_BOUND"
"""With this variable set, `auto` takes the GPU's path on the CPU."""
PARITY = 1e-6
_CACHED_VALUES = 2**15
"""Larger batches fall out of the processor's cache, and are slower."""
_TRIED_ROWS = 7
_loading = threading.Lock()
"""Opening one session on the GPU would break the capture of another's CUDA graphs."""


class Runner:
    """It starts on the CPU, and keeps that session to check the GPU against, and to fall back on."""

    def __init__(self, path: Path) -> None:
        self._path, self._session = path, open_session(path)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._bound: Bound | None = None
        self._gpu_session: Any = None
        self._wanted = Device.CPU

    @property
    def device(self) -> Device:
        return bound.device if (bound := self._bound) else Device.CPU

    def move_to(self, device: Device, examples: Floats) -> None:
        """Only if each size of batch gives there what the CPU gives, for inputs like `examples`."""
        self._wanted = device
        try:
            if device is Device.AUTO and os.environ.get(FORCE_BOUND):
                self._bound = self._checked(Bound(self._session, Device.CPU), examples)
            elif device is not Device.CPU:
                with _loading:
                    self._bound = self._on_cuda(examples)
        except NoCuda:
            if device is Device.CUDA:
                raise
        except Exception as error:  # ONNX Runtime's errors have no common base.
            self._give_up(error)

    def __call__(self, outputs: Sequence[str], values: Floats) -> list[Any]:
        if bound := self._bound:
            try:
                return _in_parts(bound.run, outputs, values, SIZES[-1])
            except Exception as error:
                self._give_up(error)
        return _in_parts(self._on_cpu, outputs, values, 1 + _CACHED_VALUES // values.shape[1])

    def _on_cpu(self, outputs: Sequence[str], values: Floats) -> list[Any]:
        return self._session.run(outputs, {"features": np.asarray(values, np.float64)})

    def _on_cuda(self, examples: Floats) -> Bound:
        """ONNX Runtime captures CUDA graphs only of a model that has a CUDA kernel for every node."""

        def bound(graphs: bool) -> Bound:
            self._gpu_session = open_cuda_session(self._path, graphs)
            return self._checked(Bound(self._gpu_session, Device.CUDA), examples)

        try:
            return bound(graphs=True)
        except NoCuda:
            raise
        except Exception as error:
            cause = self._abandon(error)
        plain = bound(graphs=False)
        log.warning("%s runs on the GPU without CUDA graphs (%s).", self._path.name, cause)
        return plain

    def _checked(self, bound: Bound, examples: Floats) -> Bound:
        outputs = [output.name for output in self._session.get_outputs()]
        values = np.resize(examples, (_TRIED_ROWS, examples.shape[1]))
        values = values * np.random.default_rng(0).uniform(0.99, 1.01, values.shape)
        expected = self._on_cpu(outputs, values)
        for size in SIZES:
            rows = (size + np.arange(size)) % _TRIED_ROWS
            for given, wanted in zip(bound.run(outputs, values[rows]), expected, strict=True):
                if not np.allclose(given, wanted[rows], 0, PARITY):
                    raise ArithmeticError(f"a batch of {size} gives other results than on the CPU")
        return bound

    def _give_up(self, error: Exception) -> None:
        cause = self._abandon(error)
        if self._wanted is Device.CUDA:
            raise MonitorError(f"CUDA has failed on {self._path} ({cause}). Use --device auto or --device cpu.")
        self._bound = None
        log.warning("CUDA has failed (%s). %s goes on on the CPU.", cause, self._path.name)

    def _abandon(self, error: Exception) -> str:
        """Gives the cause. The session is never freed, even at exit: after a CUDA error, that aborts the process."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._gpu_session))
        return str(error).strip().partition("\n")[0][:300]


def _in_parts(
    run: Callable[[Sequence[str], Floats], list[Any]], outputs: Sequence[str], values: Floats, rows: int
) -> list[Any]:
    if len(values) <= rows:
        return run(outputs, values)
    parts = [run(outputs, values[at : at + rows]) for at in range(0, len(values), rows)]
    return [np.concatenate(own) for own in zip(*parts, strict=True)]
