"""Opens ONNX Runtime sessions on the device that was asked for, and on no other."""

import contextlib
import ctypes
import io
import os
import sys
from collections.abc import Mapping
from enum import StrEnum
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


def open_session(path: Path, device: Device, weights: Mapping[str, Any] | None = None) -> Any:
    """`weights` are the arrays that the graph names but does not hold."""
    import onnxruntime

    ort: Any = onnxruntime
    ort.disable_telemetry_events()
    ort.set_default_logger_severity(4)
    options = ort.SessionOptions()
    options.log_severity_level = 4
    # The graphs are small: more threads would only spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    if weights:
        options.add_external_initializers(
            list(weights), [ort.OrtValue.ortvalue_from_numpy(one) for one in weights.values()]
        )
    providers: list[Any] = [_CPU]
    cause = None if device is Device.CPU else _without_cuda(ort)
    # ONNX Runtime prints its troubles to standard output, where the estimates go.
    with contextlib.redirect_stdout(io.StringIO()):
        if device is not Device.CPU and cause is None:
            ort.preload_dlls()
            # TF32 would reorder near-tied neighbours.
            providers.insert(0, (_CUDA, {"use_tf32": 0}))
        try:
            session = ort.InferenceSession(str(path), options, providers=providers)
        except Exception as error:  # Its errors have no common base.
            raise MonitorError(
                f"{path} is truncated, damaged or not an ONNX model. Copy or train it again. ({error})"
            ) from error
    # CUDA is listed as available even where it cannot load; only the session knows.
    if device is Device.CUDA and device_of(session) is not Device.CUDA:
        cause = cause or "its libraries did not load (install them with this package's 'gpu' extra)"
        raise MonitorError(f"CUDA cannot be used: {cause}. Use --device auto or --device cpu.")
    if device is Device.CUDA:
        session.disable_fallback()
    return session


def device_of(session: Any) -> Device:
    return Device.CUDA if _CUDA in session.get_providers() else Device.CPU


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
