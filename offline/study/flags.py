"""What a reader must know before they trust a study's numbers."""

from collections.abc import Iterable, Iterator, Sequence

from ...devices.home import alias
from ...models.modalities import Modality
from .visit import Visit

_MOST_NAMED = 10


def of(study: Sequence[Visit]) -> list[str]:
    return [*_simulated(study), *_mixed(study), *_seen(study), *_incomplete(study)]


def _simulated(study: Sequence[Visit]) -> Iterator[str]:
    if people := [visit.person for visit in study if visit.simulated]:
        yield f"Simulated signals: {_listed(people)}. These are not measurements of people."


def _mixed(study: Sequence[Visit]) -> Iterator[str]:
    for modality in Modality:
        users: dict[str, list[str]] = {}
        for visit in study:
            for model in (model for model, header in visit.models.items() if header.modality == modality):
                users.setdefault(model, []).append(visit.person)
        if len(users) > 1:
            yield (
                f"Mixed {modality} models: {'; '.join(f'{model} for {_listed(own)}' for model, own in users.items())}. "
                "A difference may be one between models. To have one throughout: "
                "wer-monitor replay SESSION --model FILE --record DIR"
            )
    if len(setups := {" + ".join(visit.columns.modalities) for visit in study}) > 1:
        yield (
            f"Mixed modalities: {'; '.join(sorted(setups))}. The fused values then come from different models, "
            "so compare each modality's own."
        )
    if any(visit.rested for visit in study) and (others := [visit.person for visit in study if not visit.rested]):
        yield f"Mixed baselines: {_listed(others)} had no recorded rest, and the others had. That shifts the values."


def _incomplete(study: Sequence[Visit]) -> Iterator[str]:
    if cut := [visit.name for visit in study if not visit.session.whole]:
        yield f"Cut short or still being recorded, and read as far as they go: {_listed(cut)}."
    expected = any(visit.blocks or visit.ruled for visit in study)
    if expected and (without := [visit.name for visit in study if not visit.blocks]):
        yield f"No condition fits the markers of {_listed(without)}. To see them: wer-monitor label SESSION"


def _seen(study: Sequence[Visit]) -> Iterator[str]:
    found: dict[str, list[str]] = {}
    for visit in study:
        for model, header in visit.models.items():
            card, beginning = header.card, visit.beginnings.get(header.modality)
            if beginning and beginning.fingerprints() & {*card.fingerprints}:
                text = f"{model} was trained on {{}}. Its estimates for them are no independent evidence."
            elif card.personal and card.personal.person == alias(visit.person):
                text = f"{model} was trained on {{}}, by adapting it. It has learned their earlier labels, so its "
                text += "estimates for those blocks are no evidence, and later ones repeat what it was taught."
            elif card.personal:
                text = f"{model} was adapted to another person than {{}}. Its scores do not hold for them."
            else:
                continue
            found.setdefault(text, []).append(visit.person)
    return (text.format(_listed(people)) for text, people in found.items())


def _listed(people: Iterable[str]) -> str:
    names = [*dict.fromkeys(people)]
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
