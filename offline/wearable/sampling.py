"""Draws the subgraph, and the windows that attach to it, for each step of training."""

import numpy as np

from ...devices.events import Floats, Ints
from .windows import Windows

_UNLABELLED_POOL = 2048


class Sampler:
    """Draws whole people first, then their windows by `weights`, which keeps the classes in balance."""

    def __init__(self, windows: Windows, weights: Floats, rng: np.random.Generator) -> None:
        self._rng = rng
        self._rows = {
            int(person): np.flatnonzero((windows.people == person) & (weights > 0))
            for person in np.unique(windows.people[weights > 0])
        }
        self._cumulative = {person: weights[rows].cumsum() for person, rows in self._rows.items()}
        unlabelled = np.flatnonzero(windows.labels < 0)
        self.pool: Ints = rng.permutation(unlabelled)[:_UNLABELLED_POOL]
        """The unlabelled windows in use: few enough for each to be seen often, and to collect votes for its label."""
        self._pool_people = windows.people[self.pool]

    @property
    def people(self) -> Ints:
        return np.array(list(self._rows))

    def split(self, labelled: int, unlabelled: int) -> tuple[Ints, Ints, Ints]:
        """The people who give a subgraph its labelled and its unlabelled nodes, and the others, who attach to it."""
        people = self._rng.permutation(self.people)
        first = min(labelled, max(1, len(people) // 2))
        # People who have no labels at all can only ever take part here, so they come first.
        strangers = self._rng.permutation(np.setdiff1d(self._pool_people, people))[:unlabelled]
        second = first + min(unlabelled - len(strangers), len(people) // 4)
        others = people[second:] if len(people) > 1 else people
        return people[:first], np.concatenate((people[first:second], strangers)), others

    def labelled(self, people: Ints, count: int) -> Ints:
        totals = np.array([self._cumulative[person][-1] for person in people.tolist()])
        counts = self._rng.multinomial(count, totals / totals.sum())
        return np.concatenate(
            [
                self._rows[person][self._cumulative[person].searchsorted(self._rng.uniform(0, float(total), int(size)))]
                for person, size, total in zip(people.tolist(), counts.tolist(), totals.tolist(), strict=True)
            ]
        )

    def unlabelled(self, people: Ints, count: int) -> Ints:
        """Positions in `pool`."""
        return self._rng.permutation(np.flatnonzero(np.isin(self._pool_people, people)))[:count]
