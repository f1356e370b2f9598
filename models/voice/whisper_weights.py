"""Gets the part of Whisper's encoder that the front end runs: from a folder, from the cache, or from the hub."""

import hashlib
import logging
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.home import home
from .spectra import Sound

log = logging.getLogger(__name__)

REPOSITORY, REVISION, FILE = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", "model.safetensors"
BLOCKS, WIDTH, INNER, BANDS = 3, 512, 2048, 80

_BLOCK = {
    "fc1": (INNER, WIDTH),
    "fc2": (WIDTH, INNER),
    "final_layer_norm": (WIDTH,),
    "self_attn_layer_norm": (WIDTH,),
    **{f"self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")},
}
_LAYERS = {
    "conv1": (WIDTH, BANDS, 3),
    "conv2": (WIDTH, WIDTH, 3),
    "embed_positions": (1500, WIDTH),
    "layer_norm": (WIDTH,),
    **{f"layers.{block}.{name}": shape for block in range(BLOCKS) for name, shape in _BLOCK.items()},
}
SHAPES: dict[str, tuple[int, ...]] = dict(
    sorted(
        [(f"{name}.weight", shape) for name, shape in _LAYERS.items()]
        + [(f"{name}.bias", shape[:1]) for name, shape in _LAYERS.items() if not name.endswith(("k_proj", "positions"))]
    )
)
"""In the hub's file of 290 MB these lie end to end, in this order, so that one request for 45 MB gets them."""
USED = [name for name in SHAPES if not name.startswith(("layer_norm", f"layers.{BLOCKS - 1}.fc2"))]
_FIRST_BYTE, _BYTES = 208_041_568, 4 * sum(map(math.prod, SHAPES.values()))
_SHA256 = "2fe9254e264324abc525c74cecf10ae2827e7dafee9945221681ec27bdef0c98"
_PATIENCE_S = 10


class Unavailable(MonitorError):
    """The weights are not on this computer, and could not be downloaded."""


def load(folder: Path | None) -> dict[str, Sound]:
    values = np.frombuffer(at_hand(folder) or _downloaded(), "<f4")
    parts = np.split(values, np.cumsum([math.prod(shape) for shape in SHAPES.values()])[:-1])
    return {name: part.reshape(SHAPES[name]) for name, part in zip(SHAPES, parts, strict=True) if name in USED}


def at_hand(folder: Path | None) -> bytes | bytearray | None:
    """Without a download."""
    return _from_folder(folder) if folder else _cached() or _in_hubs_cache()


def _in_hubs_cache() -> bytearray | None:
    import huggingface_hub

    whole = huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    return _from_folder(Path(whole)) if isinstance(whole, str) else None


def _genuine(content: bytes | bytearray) -> bool:
    return hashlib.sha256(content).hexdigest() == _SHA256


def _from_folder(folder: Path) -> bytearray:
    import safetensors

    file, content = folder if folder.is_file() else folder / FILE, bytearray()
    remedy = f"Put the {FILE} of {REPOSITORY} from huggingface.co there."
    if not file.is_file():
        raise MonitorError(f"There is no {file}. {remedy}")
    try:
        opened: Any = safetensors.safe_open(file, "numpy")
        for name in SHAPES:
            content += opened.get_tensor(f"model.encoder.{name}").tobytes()
    except Exception as error:  # Its errors have no common base.
        raise MonitorError(f"{file} is damaged or another model ({error}). {remedy}") from error
    if not _genuine(content):
        raise MonitorError(f"{file} has other weights than those that the voice models were trained on. {remedy}")
    return content


def _cache() -> Path:
    return home() / f"whisper-base-encoder-{REVISION[:7]}.bin"


def _cached() -> bytes | None:
    content = _cache().read_bytes() if _cache().is_file() else b""
    return content if _genuine(content) else None


def _downloaded() -> bytearray:
    import huggingface_hub
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    hub: Any = huggingface_hub
    log.info("Downloading %d MB of %s into %s, once.", round(_BYTES / 1e6), REPOSITORY, home())
    url, wanted = hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION), f"bytes={_FIRST_BYTE}-{_FIRST_BYTE + _BYTES - 1}"
    content, console = bytearray(), Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    try:
        with (
            hub.get_session().stream("GET", url, headers={"Range": wanted}, timeout=_PATIENCE_S) as response,
            Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as progress,
        ):
            if response.status_code != 206:
                raise ConnectionError(f"the server answers with status {response.status_code}")
            task = progress.add_task("Whisper", total=_BYTES)
            for block in response.iter_bytes():
                content += block
                progress.update(task, completed=len(content))
                if len(content) > _BYTES:
                    break
        if not _genuine(content):
            raise ConnectionError("what came does not have the expected hash")
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home()) as scratch:
            (file := Path(scratch, FILE)).write_bytes(content)
            file.replace(_cache())
    except Exception as error:  # Those of the hub, its HTTP client and the disk have no common base.
        raise Unavailable(
            f"Whisper's weights cannot be had ({str(error).rstrip('.') or type(error).__name__}). Connect once to "
            f"huggingface.co, or name a folder that holds the {FILE} of {REPOSITORY}: whisper_folder in the config, "
            "--whisper-folder in train and evaluate."
        ) from error
    return content
