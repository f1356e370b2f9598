"""A paragraph that says how a report's numbers were made."""

from collections.abc import Sequence
from importlib.metadata import version

from ...models.modalities import Modality
from ..recording import WINDOW_S
from .visit import BY_MARKER, Visit

_ARCHITECTURES = {
    Modality.WEARABLE: "a subgraph graph convolutional network, after Ziogas et al., 2025",
    Modality.EEG: "GraphEmotionNet, after Wierciński et al., 2022",
    Modality.VOICE: "an extreme learning machine, after Drakopoulos et al., 2022",
}


def paragraph(study: Sequence[Visit]) -> str:
    people, devices = {one.person for one in study}, {tally.stream.device for one in study for tally in one.tallies}
    versions = ", ".join(sorted({visit.session.manifest.version for visit in study}))
    parts = [
        f"Signals of {counted(len(people), 'person', 'people')} in {counted(len(study), 'session', 'sessions')} "
        f"({', '.join(sorted(devices))}) were processed by wer-monitor {versions}, and summarised by wer-monitor "
        f"{version('wer-monitor')}. Each estimate used only earlier samples."
    ]
    for name, header in {name: header for visit in study for name, header in visit.models.items()}.items():
        modality, card = Modality(header.modality), header.card
        data = "; ".join(f"{source.name} ({source.credit})" for source in card.sources)
        parts.append(
            f"The model {name} ({_ARCHITECTURES[modality]}) gave {' and '.join(header.axes) or 'classes'} "
            f"for windows of {WINDOW_S[modality]:g} s. It was trained on {data or 'data that its card does not name'}"
            f"{', and adapted to one person' * bool(card.personal)}; its main limit: {card.caveat}."
        )
    parts.append(
        "Arousal and valence are 2 P(high) − 1. The modalities were averaged with weights from their held-out skill "
        "and signal quality, and smoothed with a time constant of 3 s."
    )
    rested = sum(visit.rested for visit in study)
    parts.append(
        f"Features were relative to a running baseline of each person; {rested or 'none'} of the sessions "
        "had a recorded rest too, which served from its end on."
    )
    if blocks := [block for visit in study for block in visit.blocks]:
        windows = " or ".join(f"{one:g}" for one in sorted({visit.window_s("arousal") for visit in study}))
        parts += ["Each condition ran from its marker to the next marker."] * (blocks[0].origin == BY_MARKER)
        parts.append(
            "A condition's mean is of one value a second, without the windows that crossed its boundary "
            f"({windows} s for the fused values) or gave no estimate."
        )
        parts.append(
            "Each person's mean counted once. Intervals are 95% by Student's t over people; a contrast is paired "
            "over those who had both conditions, or by Welch's method if under half had."
            if len(people) > 1
            else "Intervals are 95% by Student's t over batches of a window's length, with their number reduced for "
            "their autocorrelation. They describe this person on this occasion, and nobody else."
        )
        parts.append("They are not corrected for multiple comparisons.")
    return " ".join(parts)


def counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
