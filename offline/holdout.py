"""Keeps what is scored apart from what is trained on, and refuses labels that are too few for both."""

from collections.abc import Sequence
from dataclasses import replace

from ..devices.errors import MonitorError
from ..models.model import Model
from .recording import Recording

SMALLEST_TRAINING_SET = 4
FEWEST_PEOPLE = SMALLEST_TRAINING_SET + 1
_MOST_NAMED = 5


def require_labels(recordings: Sequence[Recording], fewest: int = FEWEST_PEOPLE, needed: Sequence[str] = ()) -> None:
    """`fewest` people must each have two classes, with the `needed` ones among them."""
    labels = {recording.person: set[str]() for recording in recordings}
    for recording in recordings:
        labels[recording.person] |= {span.label for span in recording.spans}
    short = {person: own for person, own in labels.items() if len(own) < 2 or not own >= {*needed}}
    if (have := len(labels) - len(short)) >= fewest:
        return
    wanted = " and ".join([*needed, "another class"][:2]) if needed else "two classes"
    named = [
        f"{person.partition('/')[2]} has {'only ' + ', '.join(sorted(own)) if own else 'no labels'}"
        for person, own in short.items()
    ]
    raise MonitorError(
        f"Too few labels. Training needs {fewest} people who each have {wanted}, and these data have {have}: "
        f"{fewest - have} more {'is' if fewest - have == 1 else 'are'} needed. "
        + "".join(f"{text}. " for text in named[:_MOST_NAMED])
        + "Add sessions or a public dataset, or adapt the present model to one person with `train --person`."
    )


def require_apart(training: Sequence[Recording], tested: Sequence[Recording]) -> None:
    """By name, and by the samples, under whatever name they come back."""
    marks = {mark: recording for recording in training for mark in recording.fingerprints()}
    for recording in tested:
        if twin := next((marks[mark] for mark in recording.fingerprints() if mark in marks), None):
            raise MonitorError(
                f"{recording.name} is to be tested on, and has the person or the samples of {twin.name}, which is to "
                "be trained on. Give it on one side only."
            )


def unseen(recordings: Sequence[Recording], model: Model) -> list[Recording]:
    """Those of other people. Of the person to whom the model was adapted, the spans after all that it learned."""
    card, found = model.header.card, list[Recording]()
    trained_on, adapted_on = set(card.fingerprints), set(card.personal.fingerprints if card.personal else ())
    for recording in recordings:
        marks = recording.fingerprints()
        if card.personal and marks & adapted_on:
            after_s = card.personal.until - recording.origin - 1e-3
            if recording.samples_fingerprint() not in trained_on and (
                later := tuple(span for span in recording.spans if span.start_s >= after_s)
            ):
                found.append(replace(recording, spans=later))
        elif not marks & trained_on:
            found.append(recording)
    return found


def refusing_seen(recordings: Sequence[Recording], model: Model) -> list[Recording]:
    """What `model` may be scored on. Only the blocks that it was adapted on are left out without a refusal."""
    personal, kept = model.header.card.personal, unseen(recordings, model)
    names, adapted_on = {recording.name for recording in kept}, set(personal.fingerprints if personal else ())
    if seen := [one.name for one in recordings if one.name not in names and not one.fingerprints() & adapted_on]:
        raise MonitorError(
            f"{model.id} was trained on the people in {len(seen)} of these recordings, such as {seen[0]}. "
            "Give it other people, or leave out --model to score the recipe on held-out folds."
        )
    if not kept:
        raise MonitorError(f"These sessions have no labels after those that {model.id} learned from. Record more.")
    return kept
