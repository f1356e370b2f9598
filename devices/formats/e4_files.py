"""Finds and opens the files of an E4 export, in a folder or in a zip."""

import contextlib
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from .. import lines
from ..errors import MonitorError
from ..limits import MAX_UNPACKED_BYTES

_FILE_NAME = re.compile(r"(bvp|eda|temp|acc|tags)(?:(?<=tags)_\w+)?\.csv", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    export: Path
    name: str

    def __str__(self) -> str:
        return str(self.export / self.name)

    def blocks(self, after: int = 0) -> Iterator[tuple[int, str]]:
        with self._opened() as file:
            yield from lines.blocks(str(self), file, after)

    def verify(self) -> None:
        """Damage in a zip can change digits, and its checksum shows that only at the file's end."""
        if not self.export.is_dir():
            with self._opened() as file:
                while file.read(2**18):
                    pass

    @contextlib.contextmanager
    def _opened(self) -> Generator[IO[bytes]]:
        if self.export.is_dir():
            with (self.export / self.name).open("rb") as file:
                yield file
            return
        with _archive(self.export) as archive:
            about = archive.getinfo(self.name)
            if about.file_size > MAX_UNPACKED_BYTES:
                raise MonitorError(
                    f"{self} unpacks to {about.file_size / 1e6:.0f} MB, and the limit is "
                    f"{MAX_UNPACKED_BYTES / 1e6:.0f} MB. If that is as it should be, unpack it and give the folder."
                )
            # The other methods are unpacked without a bound, whatever size is declared.
            if about.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or about.flag_bits & 1:
                raise MonitorError(f"{self} has a password or an unusual compression. Unpack it and give the folder.")
            with archive.open(about) as file:
                yield file


def members(path: Path) -> dict[str, Member]:
    """By their names in lower case."""
    if path.is_dir():
        names = [child.name for child in path.iterdir() if child.is_file()]
    elif path.is_file() and zipfile.is_zipfile(path):
        with _archive(path) as archive:
            names = archive.namelist()
    else:
        return {}
    found: dict[str, Member] = {}
    for name in sorted(names):
        if match := _FILE_NAME.fullmatch(PurePosixPath(name).name):
            other = found.setdefault(match[1].lower(), Member(path, name))
            if other.name != name:
                raise MonitorError(f"{path} holds both {other.name} and {name}. Give one E4 session at a time.")
    return found


@contextlib.contextmanager
def _archive(path: Path) -> Generator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise MonitorError(f"{path} is a damaged zip ({error}). Copy or download it again.") from error
