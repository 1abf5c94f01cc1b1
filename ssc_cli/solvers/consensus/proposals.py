"""Graphs propose groupings of one window, one after another, until they agree on the best."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.clustering.embedding import embed
from ssc_cli.clustering.overlap import overlaps
from ssc_cli.clustering.spectral import labels_from_embedding
from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import Energy, Grouping, movers_of
from ssc_cli.solvers.consensus.search import Search

# Each graph in turn is cut into this many pieces more than the motions sought, so that small bodies get their own.
SURPLUS = (2, 4, 0, 6)
USUAL_SIZE = 300  # Larger windows get more pieces in proportion.
TRACKS_PER_PIECE = 8  # At least, on average; a motion fitted to fewer says little.
FIRST_GUESS = 3  # Motions sought by the first proposal when their number is unknown.
ALIKE = 0.9  # Groupings agree when each group, however small, overlaps its counterpart this much.
CLEAN_CUT = 0.5  # A grouping that has rivals, or cuts more of the graph than this, needs twice the agreement.
FINALISTS = 3
TEMPERATURE = 0.7  # Times the square root of the number of tracks: the difference in energy that gives odds of e.


class Verdict(NamedTuple):
    grouping: Grouping
    energies: list[float]
    """Of each proposal, in order."""
    agreed: bool
    rivals: list[tuple[Array, float]]
    """The labels of the groupings that were nearly as good, the best included, each with its probability."""


def choose_grouping(
    energy: Energy, graphs: Sequence[csr_array], motions: int | None, agreement: int, cap: int, rng: np.random.Generator
) -> Verdict:
    search, size = Search(energy), len(energy.window)
    plan = cycle((surplus, index) for surplus in SURPLUS for index in range(len(graphs)))
    embeddings = [np.empty((size, 0))] * len(graphs)
    proposals: list[tuple[float, Grouping]] = []
    met: list[tuple[float, Grouping]] = []
    sought = motions or FIRST_GUESS

    def best_from(labels: Array) -> tuple[float, Grouping]:
        levels = list(search.descend(labels, motions or 1))
        scored = [(energy(level), level) for level in (levels[-1:] if motions else levels)]
        met.extend(scored)
        return min(scored, key=_energy)

    for surplus, index in islice(plan, cap):
        pieces = max(motions or 1, min(sought + round(surplus * max(1, size / USUAL_SIZE)), size // TRACKS_PER_PIECE))
        if embeddings[index].shape[1] < pieces:
            embeddings[index] = embed(graphs[index], pieces, rng, tolerance=0.2)[1]
        proposals.append(best_from(labels_from_embedding(embeddings[index][:, :pieces], rng, starts=2)))
        ranked = [grouping for _, grouping in sorted(proposals, key=_energy)]
        others = [grouping for grouping in ranked if not _alike(grouping, ranked[0])]
        sought = motions or len(ranked[0].bodies)
        doubtful = bool(others) or energy.boundaries(ranked[0]).cut.sum() / 2 > CLEAN_CUT
        if len(ranked) - len(others) >= agreement * (1 + doubtful):
            break
    best = min(proposals, key=_energy)
    if others:
        polished = [(energy(grouping), grouping) for grouping in map(search.polish, [ranked[0], *others][:FINALISTS])]
        best = min(polished, key=_energy)
        met += polished
    if any(body.shape.pieces > 1 for body in movers_of(best[1].bodies)):
        best = min(best, best_from(search.movers_split(best[1])), key=_energy)
    if doubtful or search.has_misfits(best[1]):
        # With k given, missing a body means that another was split in two. So merge a pair before looking for it.
        look_again = search.swapped if motions and len(best[1].bodies) > 1 else search.misfits_apart
        best = min(best, best_from(look_again(best[1])), key=_energy)
    agreed = len(ranked) - len(others) >= agreement
    return Verdict(best[1], [value for value, _ in proposals], agreed, _with_probabilities(met, size))


def _energy(scored: tuple[float, Grouping]) -> float:
    return scored[0]


def _with_probabilities(met: list[tuple[float, Grouping]], size: int) -> list[tuple[Array, float]]:
    """Boltzmann weights. The temperature grows with the tracks, since the errors of neighbours are not independent."""
    energies = np.array([value for value, _ in met])
    odds = np.exp((energies.min() - energies) / (TEMPERATURE * size**0.5))
    return [
        (grouping.labels, share) for (_, grouping), share in zip(met, odds / odds.sum(), strict=True) if share > 1e-3
    ]


def _alike(first: Grouping, second: Grouping) -> bool:
    shared = overlaps(first.labels, second.labels)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return len(first.bodies) == len(second.bodies) and bool((shared >= ALIKE * either).any(axis=1).all())
