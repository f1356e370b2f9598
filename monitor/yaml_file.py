"""Reads a config or a recipe as plain text, lists and mappings, within the limits on size and nesting."""

import re
from pathlib import Path
from typing import Any, cast

import yaml

from ..devices.errors import MonitorError
from ..devices.limits import MAX_CONFIG_BYTES, MAX_CONFIG_DEPTH

_CHOICES = ("device", "routes", "modalities", "kind", "voice_front_end")
_WORD_LISTS = ("profile", "routes", "modalities", "labels", "channels", "at_s")
"""These may be written without brackets."""
_NO_TEXT = re.compile(r"[\0\ud800-\udfff]")
_TOO_LARGE = f"larger than the limit of {MAX_CONFIG_BYTES // 1000} kB"
_TOO_DEEP = f"nothing here is nested this deeply. The limit is {MAX_CONFIG_DEPTH} levels."


def read_yaml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise MonitorError(f"{path} is {_TOO_LARGE}, so it is no config or recipe.")
    try:
        node = yaml.compose(content, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        problem = str(error).replace('"<byte string>"', str(path))
        raise MonitorError(f"{path} is not valid YAML: {problem}") from error
    except RecursionError as error:
        raise MonitorError(f"{path}: {_TOO_DEEP}") from error
    fields: Any = _Expansion(path).plain(node, 1) if node else {}
    if not isinstance(fields, dict):
        raise MonitorError(f"{path} must hold keys with their values, in lines such as 'profile: empatica'.")
    return cast("dict[str, Any]", fields)


class _Expansion:
    """An alias counts each time that it is used, or a few lines could stand for billions of values."""

    def __init__(self, path: Path) -> None:
        self._path, self._size = path, 0

    def plain(self, node: Any, level: int, key: str = "", in_list: bool = False) -> Any:
        """Every value stays text until its key says otherwise: YAML would read the person 010 as the number 8."""
        self._size += max(1, len(node.value))
        if self._size > MAX_CONFIG_BYTES:
            raise MonitorError(f"With its aliases (*name) written out, {self._path} is {_TOO_LARGE}. Use fewer.")
        if isinstance(node, yaml.ScalarNode):
            if _NO_TEXT.search(node.value):
                raise self._error(node, "a backslash here makes a character that is no text. Use single quotes.")
            text = node.value.lower() if key in _CHOICES else node.value
            return [word.strip() for word in text.split(",")] if key in _WORD_LISTS and not in_list else text
        if level > MAX_CONFIG_DEPTH:
            raise self._error(node, _TOO_DEEP)
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(item, level + 1, key, True) for item in node.value]
        fields: dict[str, Any] = {}
        for name_node, value in node.value:
            name = str(self.plain(name_node, MAX_CONFIG_DEPTH + 1)).lower()
            if name in fields:
                raise self._error(name_node, f"'{name}' is set twice. Keep one.")
            if value.value not in ("", "null", "~"):
                fields[name] = self.plain(value, level + 1, name)
        return fields

    def _error(self, node: Any, cause: str) -> MonitorError:
        return MonitorError(f"{self._path}, line {node.start_mark.line + 1}: {cause}")
