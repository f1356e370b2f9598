"""The config file and the profiles, checked so that a mistake names its key and the valid choices."""

import os
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..devices.errors import MonitorError
from ..devices.limits import MAX_CONFIG_BYTES
from ..devices.lsl.custom import KINDS, Custom
from ..devices.session.conditions import Condition
from ..models.modalities import Modality
from ..models.ratings import USUAL_SCALE, scale_of
from ..models.runtime import Device
from .prompts import Prompt
from .routes import Route, every_route, route_named, sought
from .yaml_file import read_yaml

FILE_NAME = "config.yaml"
_MARKER = "wer_monitor"
_MOST_PROBLEMS = 20


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]  # pyright: ignore[reportUnknownVariableType]


def _scale(text: str) -> str:
    try:
        scale_of(text)
    except MonitorError as error:
        raise ValueError("should be LOW:HIGH, such as 1:9") from error
    return text


_OneOrMore = BeforeValidator(_listed)
_Decibels = Annotated[float, Field(ge=-100, le=0)]
_Port = Annotated[int, Field(ge=1, le=65535)]


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    routes: Annotated[list[Annotated[str, AfterValidator(route_named)]], Field(min_length=1)]
    modalities: list[Modality] = []
    """In place of those that the routes lead to."""


class Person(BaseModel):
    """One of several. What is not set here is as the config has it, apart from `source`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    person: str
    profile: list[str] = []
    source: Annotated[list[str], _OneOrMore] = []
    model: Annotated[list[Path], _OneOrMore] = []
    markers: Annotated[list[str], _OneOrMore] = []
    baseline: str | None = None
    seated: bool | None = None
    voice_gate_db: _Decibels | None = None


def _apart(people: list[Person]) -> list[Person]:
    for values in ([one.person for one in people], [name for one in people for name in {*one.source}]):
        if twice := [name for name, count in Counter(map(str.casefold, values)).items() if count > 1]:
            raise ValueError(f"has {twice[0]!r} twice. Each person needs an id and devices of their own")
    return people


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    wer_monitor: Literal["1"] = "1"
    profile: list[str] = []
    rate_hz: Annotated[int, Field(ge=1, le=10)] = 1
    device: Device = Device.AUTO
    e4_server_port: _Port = 28000
    person: str | None = None
    source: Annotated[list[str], _OneOrMore] = []
    model: Annotated[list[Path], _OneOrMore] = []
    seated: bool = False
    voice_front_end: Literal["whisper", "attributes"] | None = None
    whisper_folder: Path | None = None
    voice_gate_db: _Decibels | None = None
    people: Annotated[list[Person], _OneOrMore, AfterValidator(_apart)] = []
    osc: str | None = None
    lsl: bool = False
    port: _Port | None = None
    profiles: dict[str, Profile] = {}
    streams: Annotated[list[Custom], _OneOrMore] = []
    markers: Annotated[list[str], _OneOrMore] = []
    """The LSL marker streams to record: all by default, or `none`."""
    conditions: Annotated[list[Condition], _OneOrMore] = []
    prompts: Annotated[list[Prompt], _OneOrMore] = []
    rating_scale: Annotated[str, AfterValidator(_scale)] = USUAL_SCALE

    def of(self, person: Person) -> Config:
        own = person.model_dump(exclude_unset=True, exclude={"model", "baseline"})
        return self.model_copy(update=own | ({"source": person.source} if person in self.people else {}))

    def chosen(self, names: Sequence[str]) -> dict[str, Profile]:
        """The named profiles, or the config's own."""
        profiles = built_in_profiles() | self.profiles
        names = [name.strip().lower() for listed in names or self.profile for name in listed.split(",")]
        if not names or not profiles.keys() >= {*names}:
            profiles |= {name: one for name, one in added_profiles().items() if name not in profiles}
        choices = f"The profiles are: {', '.join(profiles)}."
        if not names:
            raise MonitorError(f"Say what to look for with --profile, or with 'profile' in the config. {choices}")
        if unknown := [name for name in names if name not in profiles]:
            raise MonitorError(f"There is no profile {unknown[0]!r}. {choices}")
        return {name: profiles[name] for name in names}


def built_in_profiles() -> dict[str, Profile]:
    fields = read_yaml(Path(__file__).with_name("profiles.yaml"))
    return {name: Profile.model_validate(profile) for name, profile in fields.items()}


def added_profiles() -> dict[str, Profile]:
    """One for each route that another package adds."""
    return {name: Profile(routes=[name]) for name in every_route() if not isinstance(name, Route)}


def modalities_for(profiles: Iterable[Profile]) -> list[Modality]:
    given = {
        modality
        for profile in profiles
        for route in profile.routes
        for modality in profile.modalities or sought(route).modalities
    }
    return [modality for modality in Modality if modality in given]


def load(path: Path | None) -> Config:
    """The named file, else the current folder's if it is ours, else the defaults."""
    if path is None:
        path = Path(FILE_NAME)
        if not path.is_file() or not _is_ours(path):
            return Config()
    fields = read_yaml(path)
    try:
        config = Config.model_validate(fields)
    except ValidationError as error:
        problems = error.errors()[:_MOST_PROBLEMS]
        raise MonitorError("\n".join(f"{path}: {_explain(problem)}" for problem in problems)) from error

    def beside(other: Path) -> Path:
        return path.parent / os.path.expanduser(other)  # noqa: PTH111

    folder = config.whisper_folder and beside(config.whisper_folder)
    people = [one.model_copy(update={"model": [*map(beside, one.model)]}) for one in config.people]
    return config.model_copy(update={"model": [*map(beside, config.model)], "whisper_folder": folder, "people": people})


def _is_ours(path: Path) -> bool:
    """Told without parsing, so that a mistake in our file is reported, and one in another program's is not."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(MAX_CONFIG_BYTES).lower().splitlines()
    return any(line.partition(":")[0].strip("{\"' \t") == _MARKER for line in lines)


def _explain(problem: Any) -> str:
    location = problem["loc"]
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in location)
    if problem["type"] == "extra_forbidden":
        valid = (Config if len(location) == 1 else _ENTRIES[location[0]]).model_fields
        return f"'{key}' is not a key. The keys are: {', '.join(valid)}."
    if problem["type"] == "missing":
        return f"'{key}' is missing. It {_NEEDED[location[-1]]}."
    if problem["type"] == "value_error":
        return f"'{key}' {problem['ctx']['error']}."
    expected = _EXPECTED.get(location[0]) or _SHAPES.get(problem["type"]) or problem["msg"].removeprefix("Input ")
    return f"'{key}' is {reprlib.repr(problem['input'])}, but {expected}."


_ENTRIES: dict[str, type[BaseModel]] = {
    "profiles": Profile,
    "streams": Custom,
    "conditions": Condition,
    "prompts": Prompt,
    "people": Person,
}
_NEEDED = {
    "kind": f"is one of: {', '.join(KINDS)}, ignore",
    "routes": f"lists some of: {', '.join(Route)}",
    "marker": "is the text or number of the marker at which the condition starts",
    "person": "is their id, such as p01",
    "label": "says what the condition stands for, such as calm or stress",
}
_EXPECTED = {
    "rate_hz": "should be a whole number from 1 to 10",
    **dict.fromkeys(("e4_server_port", "port"), "should be a whole number from 1 to 65535"),
    "model": "should be the path of a model, or a list of such paths",
    **dict.fromkeys(("seated", "lsl"), "should be true or false"),
    "whisper_folder": "should be the path of one folder",
    "voice_gate_db": "should be a number from -100 to 0, in dB below full scale, such as -40",
}
_SHAPES = {
    "model_type": "should hold keys with their values, as in the example config.yaml",
    "string_type": "should be one piece of text",
    "too_short": "should not be empty",
}
