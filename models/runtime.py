"""Opens ONNX Runtime sessions, on the CPU or on CUDA."""

import contextlib
import ctypes
import io
import os
import sys
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from ..devices.errors import MonitorError

# Official builds report to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Device(StrEnum):
    AUTO = "auto"
    CUDA = "cuda"
    CPU = "cpu"


class NoCuda(MonitorError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"CUDA cannot be used: {cause}. Use --device auto or --device cpu.")


@cache
def library() -> Any:
    import onnxruntime

    ort: Any = onnxruntime
    ort.disable_telemetry_events()
    ort.set_default_logger_severity(4)
    return ort


def open_session(path: Path, weights: Mapping[str, Any] | None = None) -> Any:
    """On the CPU. `weights` are the arrays that the graph names but does not hold."""
    ort, options = library(), _options()
    if weights:
        options.add_external_initializers(
            list(weights), [ort.OrtValue.ortvalue_from_numpy(one) for one in weights.values()]
        )
    try:
        return ort.InferenceSession(str(path), options, providers=[_CPU], enable_fallback=0)
    except Exception as error:  # Its errors have no common base.
        raise MonitorError(
            f"{path} is truncated, damaged or not an ONNX model. Copy or train it again. ({error})"
        ) from error


def open_cuda_session(path: Path, graphs: bool) -> Any:
    """Its constants, the reference subgraph among them, are worked out once and stay on the GPU."""
    ort = library()
    if cause := _without_cuda(ort):
        raise NoCuda(cause)
    _load_cuda()
    # TF32 would reorder near-tied neighbours.
    providers = [(_CUDA, {"use_tf32": 0, "enable_cuda_graph": int(graphs)}), _CPU]
    session = ort.InferenceSession(str(path), _options(), providers=providers, enable_fallback=0)
    # CUDA is listed as available even where it cannot load; only the session knows.
    if _CUDA not in session.get_providers():
        raise NoCuda("its libraries did not load (install them with this package's 'gpu' extra)")
    return session


def _options() -> Any:
    options = library().SessionOptions()
    options.log_severity_level = 4
    # The graphs are small: more threads would only spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return options


@cache
def _load_cuda() -> None:
    # It prints its troubles to standard output, where the estimates go.
    with contextlib.redirect_stdout(io.StringIO()):
        library().preload_dlls()


def _without_cuda(ort: Any) -> str | None:
    """Why CUDA is not worth trying. Loading its libraries in vain would cost time and hundreds of megabytes."""
    if _CUDA not in ort.get_available_providers():
        return "this build of ONNX Runtime lacks it"
    return None if has_nvidia_driver() else "there is no NVIDIA driver"


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
