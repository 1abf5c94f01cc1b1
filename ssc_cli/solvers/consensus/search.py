"""The energy of a grouping, and the moves that lower it: reassigning tracks and merging groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.scene import Body, Scene

ROUNDS = 2  # Of reassigning, in one refinement.
FEW_TRACKS = 200.0  # Over a group's size: a motion fitted to few tracks flatters them.
FEW_GROUPS = 8  # While there are more, merges follow each other without reassigning.


class Grouping(NamedTuple):
    labels: Array
    bodies: list[Body]


@dataclass(frozen=True)
class Search:
    """Weights are in nats per step of a typical track, since a tracker's errors are alike from step to step."""

    scene: Scene
    graph: csr_array
    """Its weights sum to 1 per track."""
    cut: float
    entropy: float
    price: float

    def energy(self, grouping: Grouping) -> float:
        sizes = np.bincount(grouping.labels)
        own = sum(self._own_energy(body, size) for body, size in zip(grouping.bodies, sizes, strict=True))
        return own + self.cut * self.cut_weight(grouping)

    def cut_weight(self, grouping: Grouping) -> float:
        links = self._links(grouping)
        return (links.sum() - links.trace()) / 2

    def votes(self, labels: Array, groups: int) -> Array:
        """(N, groups): the weight of each track's links into each group."""
        return self.graph @ np.eye(groups)[labels]

    def refine(self, labels: Array, starts: list[Body] | None, fewest: int) -> Grouping:
        """Fit each group, give each track to the body that suits it and its neighbours best, and repeat."""
        grouping = self._fitted(labels, starts)
        for _ in range(ROUNDS):
            costs = np.column_stack([body.costs for body in grouping.bodies]) / self.scene.length
            labels = grouping.labels
            for _ in range(2):
                labels = (costs - self.votes(labels, len(grouping.bodies))).argmin(axis=1)
            if (labels == grouping.labels).all() or np.count_nonzero(np.bincount(labels)) < fewest:
                break
            grouping = self._fitted(labels, grouping.bodies)
        return grouping

    def descend(self, labels: Array, fewest: int) -> Iterator[Grouping]:
        """Refined groupings with fewer and fewer groups, down to `fewest`, each time by the cheapest merge."""
        grouping = self.refine(labels, None, fewest)
        while len(grouping.bodies) > fewest:
            yield grouping
            grouping = self._merge_cheapest(grouping)
            if len(grouping.bodies) <= max(fewest, FEW_GROUPS):
                grouping = self.refine(*grouping, fewest)
        yield grouping

    def polish(self, grouping: Grouping) -> Grouping:
        bodies = [self.scene.fit_thoroughly(grouping.labels == label) for label in range(len(grouping.bodies))]
        return self.refine(grouping.labels, bodies, len(bodies))

    def _fitted(self, labels: Array, starts: list[Body] | None) -> Grouping:
        present = np.bincount(labels).nonzero()[0]
        bodies = [self.scene.fit(labels == label, starts[label] if starts else None) for label in present]
        return Grouping(present.searchsorted(labels), bodies)

    def _merge_cheapest(self, grouping: Grouping) -> Grouping:
        labels, bodies = grouping
        links, sizes = self._links(grouping), np.bincount(labels)
        own = [self._own_energy(body, size) for body, size in zip(bodies, sizes, strict=True)]
        members = [labels == label for label in range(len(bodies))]

        def rise(pair: tuple[int, int]) -> float:
            a, b = pair
            joint = self._own_energy(self.scene.fit(members[a] | members[b]), sizes[a] + sizes[b])
            return joint - own[a] - own[b] - self.cut * links[a, b]

        kept, gone = min(_likely_pairs(grouping, links), key=rise)
        return self._fitted(np.where(members[gone], kept, labels), None)

    def _links(self, grouping: Grouping) -> Array:
        groups = len(grouping.bodies)
        return np.eye(groups)[grouping.labels].T @ self.votes(grouping.labels, groups)

    def _own_energy(self, body: Body, size: int) -> float:
        return (
            body.motion.misfit / self.scene.length
            - self.entropy * size * np.log(size / len(self.scene))
            + self.price
            + FEW_TRACKS / size
        )


def _likely_pairs(grouping: Grouping, links: Array) -> list[tuple[int, int]]:
    """Each group with the one it is most linked to, and with the two whose motions suit its tracks best."""
    apart = np.diag(np.full(len(links), np.inf))
    costs = np.column_stack([np.bincount(grouping.labels, body.costs) for body in grouping.bodies]) + apart
    partners = np.column_stack([(links - apart).argmax(axis=1), costs.argsort(axis=1)[:, :2]]).tolist()
    return sorted({(min(a, b), max(a, b)) for a, others in enumerate(partners) for b in others if a != b})
