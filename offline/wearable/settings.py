"""What can be set in the GCN's training. The defaults are the bundled model's, and a paper's recipe gives its own."""

from typing import Annotated, Literal

from pydantic import Field

from ..optimising import Amount, Optimising, Share

Augmentation = Literal["node_masking", "attribute_masking", "noise", "edge_removal"]


class Settings(Optimising):
    steps: Annotated[int, Field(ge=1, le=100_000)] = 200
    labelled_people: Annotated[int, Field(ge=1)] = 11
    unlabelled_people: Annotated[int, Field(ge=0)] = 6
    labelled_nodes: Annotated[int, Field(ge=16, le=4096)] = 256
    unlabelled_nodes: Annotated[int, Field(ge=0, le=2048)] = 64
    attached: Annotated[int, Field(ge=1, le=65_536)] = 256
    edges: bool = True
    direct_links: bool = True
    """Whether logistic regression on all features has a share in the logits."""
    dropout: Share = 0.3
    feature_noise: Amount = 0.3
    label_smoothing: Share = 0.1
    entropy_weight: Amount = 0.3
    """With 0 there are no pseudo-labels either."""
    self_weight: Amount = 0.2
    selection_strength: Annotated[float, Field(gt=0, le=1000)] = 0.005
    augmentations: dict[Augmentation, Share] = Field(
        default={
            "node_masking": 0.1,
            "attribute_masking": 0.25,
            "noise": 0.15,
            "edge_removal": 0.15,
        }
    )
    """Each one's probability. They take turns, one in each step."""
