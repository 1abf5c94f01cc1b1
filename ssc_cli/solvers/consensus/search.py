"""The moves that lower the energy within one window: reassigning tracks, merging groups and splitting them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import FEW_TRACKS, Energy, Grouping, attachment_prices, background_of
from ssc_cli.solvers.consensus.shape import LEAST_PIECE
from ssc_cli.solvers.consensus.window import Body

CLEAR_VOTE, FAINT_VOTE = 1.0, 5.0  # The weight of a track's links against its costs, and what a faint window adds.
FEW_GROUPS = 8  # While there are more, merges follow each other without reassigning.
PARTNERS = 2  # A group is tried with this many groups whose motions suit it best.
# A merge is taken without trying the others if it gains this much, and costs at most this much apart from the cut.
CLEAR_GAIN, SMALL_RISE = 20.0, 30.0
SEEDS, SEED_SIZE = 2, 8  # New groups tried where tracks fit worst.
GLARING = 7.0  # An excess cost for each of their tracks that always calls for them.


@dataclass(frozen=True)
class Search:
    energy: Energy

    def refine(self, labels: Array, starts: list[Body] | None, fewest: int) -> Grouping:
        """Fit each group, give each track to the body that suits it and its neighbours best, and fit again."""
        grouping = self._fitted(labels, starts)
        labels = self.reassigned(grouping) if len(grouping.bodies) > 1 else grouping.labels
        if (labels == grouping.labels).all() or np.count_nonzero(np.bincount(labels)) < fewest:
            return grouping
        return self._fitted(labels, grouping.bodies)

    def reassigned(self, grouping: Grouping) -> Array:
        """Each track's label by its costs and the votes of its links. A label past the last group casts none."""
        (labels, bodies), costs = grouping, grouping.costs().T
        votes = (CLEAR_VOTE + FAINT_VOTE * self.energy.window.faintness) * np.eye(len(bodies) + 1, len(bodies))
        for _ in range(2):
            labels = (costs - self.energy.graph @ votes.take(labels, axis=0)).argmin(axis=1)
        return labels

    def descend(self, labels: Array, fewest: int) -> Iterator[Grouping]:
        """Refined groupings with fewer and fewer groups, down to `fewest`, each time by the cheapest merge."""
        grouping = self.refine(labels, None, fewest)
        while len(grouping.bodies) > fewest:
            yield grouping
            grouping = self._merge_cheapest(grouping)
            if len(grouping.bodies) <= max(fewest, FEW_GROUPS):
                grouping = self.refine(*grouping, fewest)
        yield grouping

    def movers_split(self, grouping: Grouping) -> Array:
        """The labels with each mover split where its tracks are not adjacent or go different ways.

        Small movers with nothing else in common are linked in the graphs, because none of them is like the background.
        """
        window, labels = self.energy.window, grouping.labels
        moving, indices = labels != background_of(grouping.bodies), window.companions
        linked = (labels[indices] == labels[:, None]) & moving[:, None]
        links = coo_array((np.ones(linked.sum()), (linked.nonzero()[0], indices[linked])), (len(labels),) * 2)
        piece = connected_components(links, directed=False)[1]
        large, split = np.bincount(piece)[piece] >= LEAST_PIECE, labels.copy()
        for label in np.unique(labels[large]):
            leaving = large & (labels == label) & (piece != np.bincount(piece[labels == label]).argmax())
            split[leaving] = len(grouping.bodies) + piece[leaving]
        return split

    def misfits_apart(self, grouping: Grouping) -> Array:
        """The labels with new groups where tracks that move alike fit their motion worst, as a missed body's do."""
        labels, (patches, excess) = grouping.labels.copy(), self._excess(grouping)
        for seed in range(SEEDS):
            worst = patches[np.median(excess[patches], axis=1).argmax()]
            labels[worst], excess[worst] = len(grouping.bodies) + seed, 0
        return labels

    def has_misfits(self, grouping: Grouping) -> bool:
        """Whether some tracks that move alike fit so badly that a group of their own could pay."""
        patches, excess = self._excess(grouping)
        return bool(np.median(excess[patches], axis=1).max() > GLARING)

    def swapped(self, grouping: Grouping) -> Array:
        return self.misfits_apart(self._merge_cheapest(grouping))

    def polish(self, grouping: Grouping) -> Grouping:
        window = self.energy.window
        bodies = [window.fit_thoroughly(grouping.labels == label) for label in range(len(grouping.bodies))]
        return self.refine(grouping.labels, bodies, len(bodies))

    def _excess(self, grouping: Grouping) -> tuple[Array, Array]:
        """Each track with the neighbours that move most like it, and how far its cost exceeds its group's usual one."""
        window, labels = self.energy.window, grouping.labels
        tracks, scale = np.arange(len(labels)), np.sqrt(window.counts)  # Costs grow as the root of a track's length.
        costs = grouping.costs()[labels, tracks] / scale
        typical = np.array([np.median(costs[labels == label]) for label in range(len(grouping.bodies))])
        alike = np.take_along_axis(window.near.indices, window.near.differences.argsort(axis=1), axis=1)
        return np.column_stack([tracks, alike[:, : SEED_SIZE - 1]]), (costs - typical[labels]) * scale

    def _fitted(self, labels: Array, starts: list[Body] | None) -> Grouping:
        present = np.bincount(labels).nonzero()[0]
        bodies = [self.energy.window.fit(labels == label, starts[label] if starts else None) for label in present]
        return Grouping(present.searchsorted(labels), bodies)

    def _merge_cheapest(self, grouping: Grouping) -> Grouping:
        labels, bodies = grouping
        between, sizes = self.energy.boundaries(grouping), [body.size for body in bodies]
        pairs = likely_pairs(grouping, between.cut)
        pairs.sort(key=lambda pair: -between.cut[pair] / min(sizes[pair[0]], sizes[pair[1]]))
        prices, rises = self.energy.cut_prices(between), {}
        for a, b in pairs:
            # The penalty on few tracks is left out, or a small body would be the first to go.
            few = FEW_TRACKS * (1 / sizes[a] + 1 / sizes[b] - 1 / (sizes[a] + sizes[b]))
            rises[a, b] = self.energy.rise(bodies, (a, b), (labels == a) | (labels == b)) + few
            if rises[a, b] < min(prices[a, b] - CLEAR_GAIN, SMALL_RISE):
                break
        # Until the rigid merges are done, a "mover" may be a piece of the background, so attachment comes last.
        if all(rise >= prices[pair] for pair, rise in rises.items()):
            prices += attachment_prices(between, bodies)
        kept, gone = min(rises, key=lambda pair: rises[pair] - prices[pair])
        return self._fitted(np.where(labels == gone, kept, labels), None)


def likely_pairs(grouping: Grouping, cut: Array) -> list[tuple[int, int]]:
    """Each group with the one that it is most linked to, and with those whose motions suit its tracks best."""
    groups = len(cut)
    apart = np.diag(np.full(groups, np.inf))
    costs = np.column_stack([np.bincount(grouping.labels, body.costs, groups)[:groups] for body in grouping.bodies])
    chosen = np.column_stack([(cut - apart).argmax(axis=1), (costs + apart).argsort(axis=1)[:, :PARTNERS]])
    return sorted({(min(a, b), max(a, b)) for a, others in enumerate(chosen.tolist()) for b in others if a != b})
