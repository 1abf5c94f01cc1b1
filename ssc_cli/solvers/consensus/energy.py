"""The energy of a grouping of one window's tracks. docs/consensus.md gives the reason for each term."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.boundaries import Boundaries, boundaries
from ssc_cli.solvers.consensus.window import Body, Window

FEW_TRACKS = 700.0  # Penalty FEW_TRACKS / n on a group of n tracks, because a motion overfits a small group.
# For each group, times the logarithm of its area over the usual one. Full coverage adds the second weight.
AREA_COST, COVERED_AREA_COST = 21.0, 8.0
USUAL_AREA, LEAST_AREA = 0.1, 0.003
ROUGHNESS_COST = 1.55  # For each track, times its group's mean difference in parallax between neighbours.
MOVER_GAIN, EDGE_COST = 2.1, 10.0  # Refund for each track of a mover, and cost of each at the edge of the image.
MOST_NATS = 1.2  # For each track, to say which mover it is in. Without a cap, one mover among many would cost more.
GAIN_SHARE = 0.22  # At most this share of the tracks earns the refund, or halving a still scene would pay.
PIECE_COST = 150.0  # For each piece of a mover beyond the first.
# Where noise hides the motion, the graphs link neighbours whatever they do. So this much of a cut's cost is taken off
# again for each unit of contact between the groups.
BLUR = 18.0
MOVER_CUT, BACKGROUND_CUT = 48.0, 20.0  # For each unit of cut between two movers that touch, or one and the background.
ATTACHED_COST = 5.0  # For each track of the smaller of two movers that touch and move continuously.


class Weights(NamedTuple):
    cut: float
    entropy: float
    motion: float


class Grouping(NamedTuple):
    labels: Array
    bodies: list[Body]

    def costs(self) -> Array:
        """(groups, N): of every track under every motion."""
        return np.array([body.costs for body in self.bodies])


def background_of(bodies: Sequence[Body]) -> int:
    extents = [body.extent for body in bodies]
    return extents.index(max(extents))


def movers_of(bodies: Sequence[Body]) -> list[Body]:
    background = background_of(bodies)
    return [*bodies[:background], *bodies[background + 1 :]]


@dataclass(frozen=True)
class Energy:
    window: Window
    graph: csr_array
    """Links tracks that prefer the same motions. Its weights sum to 1 for each track."""
    weights: Weights

    def __call__(self, grouping: Grouping) -> float:
        between = self.boundaries(grouping)
        prices = self.cut_prices(between) + attachment_prices(between, grouping.bodies)
        return self.of_bodies(grouping.bodies) + prices.sum() / 2

    def of_bodies(self, bodies: Sequence[Body]) -> float:
        """All terms but those on the boundaries."""
        movers = movers_of(bodies)
        entropy = _entropy(bodies) + _entropy(movers, MOST_NATS)
        return sum(map(self._of_body, bodies)) + sum(map(self._of_mover, movers)) + self.weights.entropy * entropy

    def grouping_of(self, labels: Array) -> tuple[Array, Grouping]:
        """Given labels for all the problem's tracks: the groups that have a motion here, and their grouping.

        The tracks of the other groups get the label past the last.
        """
        own, (groups, bodies) = labels[self.window.tracks], self.window.bodies_of(labels)
        return groups, Grouping(np.where(np.isin(own, groups), groups.searchsorted(own), len(groups)), bodies)

    def boundaries(self, grouping: Grouping) -> Boundaries:
        return boundaries(grouping.labels, grouping.costs(), self.graph, self.window.near, self.window.noise)

    def cut_prices(self, between: Boundaries) -> Array:
        """(groups, groups): what the cut between each two groups costs."""
        blur = BLUR * self.window.faintness * self.window.coverage
        return self.weights.cut * between.soft_cut - blur * between.contact

    def rise(self, bodies: Sequence[Body], pair: tuple[int, int], members: Array) -> float:
        """The change in `of_bodies` when two bodies give way to the one fitted to `members`."""
        others = [body for label, body in enumerate(bodies) if label not in pair]
        return self.of_bodies([*others, self.window.fit(members)]) - self.of_bodies(bodies)

    def _of_body(self, body: Body) -> float:
        area_cost = AREA_COST + COVERED_AREA_COST * self.window.coverage
        return (
            body.motion.misfit
            + ROUGHNESS_COST * body.size * body.shape.roughness
            + self.weights.motion
            + area_cost * log((body.shape.area + LEAST_AREA) / USUAL_AREA)
            + FEW_TRACKS / body.size
        )

    def _of_mover(self, body: Body) -> float:
        """A mover is in one piece, and seldom lines the edge of the image as a floor or a wall does."""
        pieces = PIECE_COST * max(body.shape.pieces - 1, 0)
        gain = MOVER_GAIN * min(body.size, GAIN_SHARE * len(self.window))
        return self.window.coverage * (pieces + EDGE_COST * body.shape.at_edge - gain)


def attachment_prices(between: Boundaries, bodies: Sequence[Body]) -> Array:
    """(groups, groups): the cost of keeping apart two groups that touch, such as a torso and a limb."""
    sizes = np.array([body.size for body in bodies])
    sizes[background_of(bodies)] = 0
    smaller = np.minimum.outer(sizes, sizes)
    prices = np.where(smaller > 0, MOVER_CUT, BACKGROUND_CUT) * between.cut
    if len(bodies) > 2:
        prices += ATTACHED_COST * smaller * between.continuity()
    return between.touch() * prices


def _entropy(bodies: Sequence[Body], most: float = inf) -> float:
    """The nats that it takes to say which of these bodies each of their tracks is in, at `most` for each."""
    total = sum(body.weight for body in bodies)
    return sum(body.weight * min(log(total / body.weight), most) for body in bodies)
