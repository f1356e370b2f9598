"""The running product: profiles, the live loop, outputs and the command line. What is named here is its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403

__all__ = [  # noqa: F405
    "Estimate", "Feed", "Kind", "Link", "Monitor", "MonitorError", "Plugin", "Reading", "Sender", "Stream", "replay",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """The command line lives in this package too, and must not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)
