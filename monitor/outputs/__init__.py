"""Where estimates go."""

from collections.abc import Callable, Sequence

from ...models.estimate import Estimate

Output = Callable[[Sequence[Estimate]], None]
"""Takes one person's estimates of a tick or block, and has passed them on when it returns."""
