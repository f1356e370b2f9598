"""Runs a graph on buffers that stay on its device, in batches padded to a few sizes: what CUDA graphs need."""

import queue
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..devices.events import Floats
from .runtime import Device, library

SIZES = (1, 8, 64, 256, 1024)
_WARM_UPS = 4
"""ONNX Runtime runs a size plainly, until its memory is allotted, before it captures it."""
_TYPES = {"tensor(double)": np.float64, "tensor(int64)": np.int64}
_thread = ThreadPoolExecutor(1, "gpu")
"""ONNX Runtime keeps CUDA graphs by thread, and a capture fails if another thread uses the GPU meanwhile."""
_unused = queue.SimpleQueue[object]()
"""What that thread is to free. A finalizer can run anywhere, also inside `submit`, and so cannot call that."""


class _Size:
    def __init__(self, session: Any, device: Device, rows: int) -> None:
        ort, self._session = library(), session
        self._staged = np.zeros((rows, session.get_inputs()[0].shape[1]))
        self._input = ort.OrtValue.ortvalue_from_numpy(self._staged.copy(), device.value)
        self._outputs = {
            one.name: ort.OrtValue.ortvalue_from_shape_and_type([rows, *one.shape[1:]], _TYPES[one.type], device.value)
            for one in session.get_outputs()
        }
        self._binding, self._options = session.io_binding(), ort.RunOptions()
        self._binding.bind_ortvalue_input("features", self._input)
        for name, value in self._outputs.items():
            self._binding.bind_ortvalue_output(name, value)
        self._options.add_run_config_entry("gpu_graph_id", str(rows))
        for _ in range(_WARM_UPS):
            self.run((), self._staged)

    def run(self, outputs: Sequence[str], values: Floats) -> list[Any]:
        """The rows after `values` are left from earlier batches. No row's result depends on another."""
        self._staged[: len(values)] = values
        self._input.update_inplace(self._staged)
        self._session.run_with_iobinding(self._binding, self._options)
        return [self._outputs[name].numpy()[: len(values)].copy() for name in outputs]


class Bound:
    """Every size is warmed up here, one at a time, so that ticks pass between them and none meets a cold one."""

    def __init__(self, session: Any, device: Device) -> None:
        self.device = device
        self._sizes: dict[int, _Size] = {}
        weakref.finalize(self, _unused.put, self._sizes).atexit = False
        _thread.submit(_free_unused)
        for rows in SIZES:
            self._sizes[rows] = _thread.submit(_Size, session, device, rows).result()

    def run(self, outputs: Sequence[str], values: Floats) -> list[Any]:
        """`values` has at most `SIZES[-1]` rows."""
        size = self._sizes[next(rows for rows in SIZES if rows >= len(values))]
        return _thread.submit(size.run, outputs, values).result()


def _free_unused() -> None:
    while not _unused.empty():
        _unused.get()
