"""The Python API. Import it from `wer_monitor.monitor`."""

from ...devices.errors import MonitorError
from ...devices.events import Kind, Stream
from ...devices.link import Link, Sender
from ...devices.plugins import Plugin
from ...models.estimate import Estimate, Reading
from .feed import Feed
from .frames import replay
from .monitor import Monitor

__all__ = [
    "Estimate", "Feed", "Kind", "Link", "Monitor", "MonitorError", "Plugin", "Reading", "Sender", "Stream", "replay",
]  # fmt: skip
