"""Where a running monitor can be reached, in a file that only its owner reads."""

import contextlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ...devices import home

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    pid: int
    port: int
    token: str

    @property
    def file(self) -> Path:
        return _folder() / f"{self.pid:d}-{self.port:d}.json"

    @property
    def url(self) -> str:
        """The dashboard's."""
        return self.page(self.token)

    @property
    def websocket(self) -> str:
        return f"ws://{HOST}:{self.port}/estimates?token={self.token}"

    def page(self, token: str) -> str:
        return f"http://{HOST}:{self.port}/?token={token}"

    def publish(self) -> None:
        home.private_folder(_folder())
        home.write_private(self.file, json.dumps(asdict(self)).encode())

    def withdraw(self) -> None:
        self.file.unlink(missing_ok=True)


def published() -> list[Address]:
    """Those of monitors that were killed are among them."""
    found: list[Address] = []
    for file in sorted(_folder().glob("*.json")):
        with contextlib.suppress(OSError, ValueError, TypeError):
            found.append(Address(**json.loads(file.read_bytes())))
    return found


def _folder() -> Path:
    return home.home() / "running"
