"""An entry under `conditions:` in the config, or a row of a table of them. A session keeps those that it ran with."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_Text = Annotated[str, Field(min_length=1, max_length=1000)]


class Condition(BaseModel):
    """It starts at each marker that fits. Without `until` or `seconds`, it ends where the next condition starts."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)

    marker: _Text
    label: _Text
    until: _Text | None = None
    seconds: Annotated[float, Field(gt=0, le=1e6)] | None = None
    name: _Text | None = None
    """Where several conditions share a label."""
    stream: _Text | None = None
    """Only this LSL stream's markers count."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.until and self.seconds:
            raise ValueError("has both 'until' and 'seconds'. Keep one")
        return self
