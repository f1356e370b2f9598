"""The config file and the profiles, checked so that a mistake names its key and the valid choices."""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..devices.errors import MonitorError
from ..devices.lsl.custom import Custom
from ..models.runtime import Device

FILE_NAME = "config.yaml"
_MARKER = "wer_monitor"
_MAX_BYTES = 100_000
_CHOICES = ("device", "routes", "kind", "voice_front_end")
_LISTS = {"model": (0,), "routes": (2,), "labels": (2,), "channels": (2,)}


class Route(StrEnum):
    E4_LSL = "e4-lsl"
    E4_SERVER = "e4-server"
    E4_BLE = "e4-ble"


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    routes: Annotated[list[Route], Field(min_length=1)]


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    wer_monitor: Literal["1"] = "1"
    profile: str | None = None
    rate_hz: Annotated[int, Field(ge=1, le=10)] = 1
    device: Device = Device.AUTO
    e4_server_port: Annotated[int, Field(ge=1, le=65535)] = 28000
    person: str | None = None
    source: str | None = None
    model: list[Path] = []
    seated: bool = False
    voice_front_end: Literal["whisper", "attributes"] | None = None
    whisper_folder: Path | None = None
    voice_gate_db: Annotated[float, Field(ge=-100, le=0)] | None = None
    profiles: dict[str, Profile] = {}
    streams: list[Custom] = []

    def routes(self, names: Sequence[str]) -> list[Route]:
        """Of the named profiles, or of the config's own."""
        built_in = _parse(Path(__file__).with_name("profiles.yaml"))
        profiles = {name: Profile.model_validate(fields) for name, fields in built_in.items()} | self.profiles
        names = names or ([self.profile] if self.profile else [])
        choices = f"The profiles are: {', '.join(profiles)}."
        if not names:
            raise MonitorError(f"Say what to look for with --profile, or with 'profile' in the config. {choices}")
        if unknown := [name for name in names if name.lower() not in profiles]:
            raise MonitorError(f"There is no profile {unknown[0]!r}. {choices}")
        return list(dict.fromkeys(route for name in names for route in profiles[name.lower()].routes))


def load(path: Path | None) -> Config:
    """The named file, else the current folder's if it is ours, else the defaults."""
    if path is None:
        path = Path(FILE_NAME)
        if not path.is_file() or not _is_ours(path):
            return Config()
    fields = _parse(path)
    try:
        config = Config.model_validate(fields)
    except ValidationError as error:
        raise MonitorError("\n".join(f"{path}: {_explain(problem)}" for problem in error.errors())) from error

    def beside(other: Path) -> Path:
        return path.parent / os.path.expanduser(other)  # noqa: PTH111

    folder = config.whisper_folder and beside(config.whisper_folder)
    return config.model_copy(update={"model": [beside(model) for model in config.model], "whisper_folder": folder})


def _is_ours(path: Path) -> bool:
    """Told without parsing, so that a mistake in our file is reported, and one in another program's is not."""
    lines = path.read_text("utf-8-sig", errors="replace").lower().splitlines()
    return any(line.partition(":")[0].strip("{\"' \t") == _MARKER for line in lines)


def _parse(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise MonitorError(f"{path} is larger than {_MAX_BYTES // 1000} kB, so it is no config file.")
    try:
        node = yaml.compose(path.read_bytes(), yaml.BaseLoader)
        fields: Any = _plain(node, path, 0) if node else {}
    except (yaml.YAMLError, RecursionError) as error:
        problem = str(error).replace('"<byte string>"', str(path))
        raise MonitorError(f"{path} is not valid YAML: {problem}") from error
    if not isinstance(fields, dict):
        raise MonitorError(f"{path} must hold lines such as 'profile: empatica'.")
    return cast("dict[str, Any]", fields)


def _plain(node: Any, path: Path, depth: int, key: str = "") -> Any:
    """Every value stays text until its key says otherwise: YAML itself would read the person 010 as the number 8."""
    if isinstance(node, yaml.ScalarNode):
        return node.value.lower() if key in _CHOICES else node.value
    if depth > 3:
        raise MonitorError(f"{path}, line {node.start_mark.line + 1}: nothing in a config is nested this deeply.")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, path, depth + 1, key) for item in node.value]
    fields: dict[str, Any] = {}
    for name_node, value in node.value:
        name = str(_plain(name_node, path, depth + 4)).lower()
        if name in fields:
            raise MonitorError(f"{path}, line {name_node.start_mark.line + 1}: '{name}' is set twice. Keep one.")
        if value.value not in ("", "null", "~"):
            plain = _plain(value, path, depth + 1, name)
            fields[name] = (
                [plain] if name in _LISTS and depth in _LISTS[name] and not isinstance(plain, list) else plain
            )
    return fields


def _explain(problem: Any) -> str:
    location = problem["loc"]
    key = ".".join(str(part) for part in location)
    if problem["type"] == "extra_forbidden":
        valid = (Profile if len(location) > 1 else Config).model_fields
        return f"'{key}' is not a key. The keys are: {', '.join(valid)}."
    if problem["type"] == "missing":
        return f"'{key}' is missing. It lists some of: {', '.join(Route)}."
    expected = _RANGES.get(key) or problem["msg"].removeprefix("Input ")
    return f"'{key}' is {problem['input']!r}, but {expected}."


_RANGES = {
    "rate_hz": "should be a whole number from 1 to 10",
    "e4_server_port": "should be a whole number from 1 to 65535",
}
