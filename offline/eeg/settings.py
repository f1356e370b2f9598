"""What can be set in GraphEmotionNet's training. The defaults are the bundled model's."""

from typing import Annotated

from pydantic import Field

from ..optimising import Amount, Optimising, Share


class Settings(Optimising):
    steps: Annotated[int, Field(ge=1, le=100_000)] = 100
    """For each class."""
    epochs: Annotated[int, Field(ge=1, le=1000)] | None = None
    """In place of `steps`: passes over the training windows."""
    batch: Annotated[int, Field(ge=2, le=16_384)] = 128
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.005
    weight_decay: Amount = 2.0
    dropout: Share = 0.4
    feature_noise: Amount = 0.5
    person_noise: Amount = 0.5
    """Noise that all of a window's epochs and sites share, as they do the difference between two people."""
    absolute_noise: Amount = 3.0
    """The features that are not relative to the person get this many times as much of both."""
    graph_weight: Amount = 0.05
    earlier_window: bool = True
    """Whether the 10 s before the window have a learned share in its inputs."""
    drop_nodes: bool = True
    calibrated: bool = True
    balanced: bool = True
    """Whether classes count alike, however rare one is, before their `class_weights`."""
    class_weights: dict[str, Annotated[float, Field(gt=0, le=10**6)]] = Field(default_factory=dict[str, float])
