"""Asks for a rating at the times that the config sets."""

import random
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

QUESTION = "How do you feel?"
_Seconds = Annotated[float, Field(ge=1, le=1e6)]


class Prompt(BaseModel):
    """Its times count from the first sample."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    at_s: list[_Seconds] = []
    every_s: _Seconds | None = None
    jitter_s: Annotated[float, Field(ge=0)] = 0.0
    """Each of `every_s` comes up to this much earlier or later, so that it cannot be foreseen."""
    text: Annotated[str, Field(max_length=500)] = QUESTION

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.at_s or self.every_s):
            raise ValueError("needs 'every_s' or 'at_s'")
        if self.jitter_s > (self.every_s or 0) / 2:
            raise ValueError("needs an 'every_s' of at least twice its 'jitter_s'")
        return self


class Schedule:
    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._coming = [(at_s, 0, prompt) for prompt in prompts for at_s in prompt.at_s]
        self._coming += [_turn(prompt, 1) for prompt in prompts if prompt.every_s]

    def due(self, elapsed_s: float) -> str | None:
        """Of those that fall together, one is asked."""
        text = None
        while come := [entry for entry in self._coming if entry[0] <= elapsed_s]:
            self._coming = [entry for entry in self._coming if entry[0] > elapsed_s]
            self._coming += [_turn(prompt, turn + 1) for _, turn, prompt in come if turn]
            text = text or come[0][2].text
        return text


def _turn(prompt: Prompt, turn: int) -> tuple[float, int, Prompt]:
    return turn * (prompt.every_s or 0) + random.uniform(-prompt.jitter_s, prompt.jitter_s), turn, prompt
