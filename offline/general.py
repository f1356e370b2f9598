"""Compares a model that was trained for everybody with the present one on people whom neither has seen."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..devices.events import Floats
from ..models.card import Header
from ..models.model import Model
from ..models.voice.opening import front_end_of, has_features
from . import jobs, recipes
from .comparing import Answers, Comparison, compare
from .datasets import sessions
from .graph import loaded
from .holdout import unseen
from .labelled import Block, blocks_of
from .recording import Recording


def compared(
    new: Model, folds: Sequence[recipes.Fold], present: Model, recordings: Sequence[Recording], whisper: Path | None
) -> Comparison:
    """On the user's own sessions, where they have labels: those are what the model is for."""
    fresh = [recording for recording in unseen(recordings, present) if recording.spans]
    fresh = [recording for recording in fresh if recording.dataset == sessions.SOURCE.name] or fresh
    if not fresh:
        return Comparison(f"It cannot be compared with {present.id}, which was trained on all of these people.")
    if any(recording.heard and not has_features(recording.heard.names, present) for recording in fresh):
        return Comparison(
            f"It cannot be compared with {present.id}, whose front end is {front_end_of(present)}. "
            f"Name a model of its own front end with --model, such as voice-{front_end_of(new)}."
        )
    arguments = [
        (some, fold, present.content, new.header, whisper)
        for fold in folds
        if (some := [recording for recording in fresh if recording.person in fold.held_out])
    ]
    rows = [
        row for some in jobs.run("Comparing with the present model", _answered, arguments, local=True) for row in some
    ]
    blocks, people = [row[0] for row in rows], len({row[0].person for row in rows})
    data = f"{'1 person,' if people == 1 else f'{people} people, each'} judged by a copy that was trained without them"
    answers = Answers(new.header, [row[1] for row in rows]), Answers(present.header, [row[2] for row in rows])
    return compare(blocks, *answers, present.id, data)


def _answered(
    recordings: Sequence[Recording], fold: recipes.Fold, content: bytes, header: Header, whisper: Path | None
) -> list[tuple[Block, Floats, Floats]]:
    """Each block, with what the fold's model said, in the columns of `header`, and what the present one said."""
    copy, present = loaded(fold.content), loaded(content)
    widen = np.equal.outer((*copy.header.classes, *copy.header.axes), (*header.classes, *header.axes))
    pairs = zip(
        blocks_of(recordings, copy, fold.rule, whisper), blocks_of(recordings, present, None, whisper), strict=True
    )
    return [(block, block.said_by(copy) @ widen, same.said_by(present)) for block, same in pairs]
