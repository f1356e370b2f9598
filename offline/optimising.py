"""The settings that both networks have, and the steps of their training."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    from torch import Tensor, nn

Share = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, le=1000)]


class Optimising(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    optimiser: Literal["adam", "adamw"] = "adamw"
    schedule: Literal["constant", "cosine"] = "cosine"
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.0055
    weight_decay: Amount = 1.0

    def descend(self, network: nn.Module, loss: Callable[[int], Tensor], steps: int) -> Iterator[int]:
        """Gives the number of steps that are left, after each."""
        import torch

        optimiser: torch.optim.Optimizer = (torch.optim.AdamW if self.optimiser == "adamw" else torch.optim.Adam)(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for step in range(steps):
            optimiser.zero_grad()
            torch.autograd.backward(loss(step))
            optimiser.step()  # pyright: ignore[reportUnknownMemberType]
            if self.schedule == "cosine":
                schedule.step()
            yield steps - 1 - step


def seed_torch(seed: int) -> None:
    import torch

    torch.manual_seed(seed)  # pyright: ignore[reportUnknownMemberType]
    # The matrices are small, and one thread makes the result the same on any number of cores.
    torch.set_num_threads(1)
