"""Greedy neighbour selection, after patent publication CN105139031A."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from ssc_cli.clustering.neighbours import argmax, itself_first, largest_in_rows, neighbourhoods
from ssc_cli.jit import kernel, subroutine
from ssc_cli.linear_systems import solve_positive_definite
from ssc_cli.model import Array, Problem, Solution
from ssc_cli.solvers.base import Solver, setting
from ssc_cli.solvers.sparse.base import ALPHA
from ssc_cli.solvers.sparse.lasso import solve_lassos
from ssc_cli.solvers.sparse.program import pose_program

# On large inputs, this many points share one pool of candidates.
BLOCK = 32


class Pool(NamedTuple):
    """The candidates among which a block of points finds its neighbours."""

    rows: slice
    points: Array
    gram: Array
    """Their Gram matrix is its leading block."""
    nearest: Array
    """For each point of the block, the places in the pool of itself and its nearest points."""


@dataclass(frozen=True, kw_only=True)
class GreedyNeighbor(Solver):
    """Grows each track's neighbours along the subspace that they span; no N x N matrix.

    `iterations` is the mean number of neighbours tried per track. The objective is that of the sparse solvers'
    default program at the neighbours' least-squares coefficients, which this method does not try to minimise.
    """

    source = "Sun, Tan, Song, Zhang and He, patent publication CN105139031A"

    nearest: int = setting(10, "nearest points among which the l1 start chooses (P)", at_least=1, at_most=100)
    start_weight: float = setting(1000.0, "weight of the fit in the l1 start", above=1)
    neighbors: int = setting(6, "neighbours to find for each point", at_least=1, at_most=100)
    basis: int = setting(5, "most dimensions of the subspace that they span", at_least=2, at_most=100)
    drop: bool = setting(True, "drop the weakest neighbour whenever it is not the newest")
    lift: float = setting(3.0, "height of the constant row that makes affine subspaces linear; 0 for none", at_least=0)
    candidates: int = setting(
        1500, "on larger inputs, search a sample of this size and the nearest points", at_least=10
    )
    max_iterations: int = setting(200, "cap on the neighbours tried for one point", at_least=1)

    def solve(self, problem: Problem) -> Solution:
        size = len(problem.points)
        if size == 1:
            return Solution(labels=np.zeros(1, int))
        lifted = np.column_stack([problem.points, np.full(size, self.lift)])
        lengths = np.maximum(np.linalg.norm(lifted, axis=1), 1e-12)
        unit = lifted / lengths[:, None]

        wanted = min(self.neighbors, size - 1)
        members, weights = np.zeros((size, wanted), np.int64), np.zeros((size, wanted))
        counts, tried = np.zeros(size, np.int64), np.zeros(size, np.int64)
        for rows, pool, gram, local in self._pools(unit):
            pairs = np.column_stack([local[:, 0], self._l1_start(gram, local)])
            found = members[rows], weights[rows], counts[rows], tried[rows]
            _grow(gram, len(pool), pairs, self.basis, self.drop, self.max_iterations, *found)
            members[rows] = pool[members[rows]]
            problem.progress(min(rows.stop, size), size)

        used, starts = np.arange(wanted) < counts[:, None], np.append(0, counts.cumsum())
        weights *= lengths[:, None] / lengths[members]
        coefficients = csc_array((weights[used], members[used], starts), shape=(size, size))
        return Solution(
            # The pipeline takes the mean of this and its transpose, which is Z + Z'.
            affinity=csr_array((np.full(starts[-1], 2.0), members[used], starts), shape=(size, size)),
            coefficients=coefficients,
            iterations=round(tried.mean()),
            converged=bool((counts == wanted).all()),
            objective=pose_program(problem.points, ALPHA, affine=True).objective(coefficients),
        )

    def _pools(self, unit: Array) -> Iterator[Pool]:
        """For each block of points: the first `candidates` points, a random sample, and those nearest to the block."""
        size, sample = len(unit), min(len(unit), max(self.candidates, self.neighbors + 1))
        if sample == size:  # One pool holds all points. They have unit length, so its products also rank distances.
            gram = unit @ unit.T
            yield Pool(slice(0, size), np.arange(size), gram, itself_first(largest_in_rows(gram, 1 + self.nearest)))
            return
        close = neighbourhoods(unit, self.nearest)
        room = min(size, sample + BLOCK * close.shape[1])
        pooled, gram = unit[:room].copy(), np.empty((room, room))
        np.matmul(unit[:sample], unit[:sample].T, out=gram[:sample, :sample])
        for first in range(0, size, BLOCK):
            rows = slice(first, first + BLOCK)
            pool = np.append(np.arange(sample), np.unique(close[rows][close[rows] >= sample]))
            added = slice(sample, len(pool))
            pooled[added] = unit[pool[added]]
            np.matmul(pooled[added], pooled[: len(pool)].T, out=gram[added, : len(pool)])
            np.matmul(pooled[:sample], pooled[added].T, out=gram[:sample, added])
            yield Pool(rows, pool, gram, np.searchsorted(pool, close[rows]))

    def _l1_start(self, gram: Array, close: Array) -> Array:
        """For each row of `close`, which of the others has the largest l1 coefficient in expressing the first."""
        count, width = close.shape
        grams = self.start_weight * gram[close[:, :, None], close[:, None, :]]
        found = solve_lassos(grams, np.zeros((1, width)), np.zeros(count, np.int64), width, 10 * width)
        best = np.abs(found.values).argmax(axis=1)
        return close[np.arange(count), np.maximum(best, 1)]


@subroutine
def _extend_basis(gram: Array, point: int, projections: Array, rank: int, lengths: Array) -> int:
    """Gram-Schmidt on inner products: add every point's projection on the new direction. Returns the new rank."""
    remainder = gram[point, point]
    for axis in range(rank):
        remainder -= projections[axis, point] ** 2
    if rank == len(projections) or remainder < 1e-12:
        return rank
    for j in range(len(lengths)):
        projections[rank, j] = gram[point, j]
    for axis in range(rank):
        along = projections[axis, point]
        for j in range(len(lengths)):
            projections[rank, j] -= along * projections[axis, j]
    scale = 1 / np.sqrt(remainder)
    for j in range(len(lengths)):
        projections[rank, j] *= scale
        lengths[j] += projections[rank, j] ** 2
    return rank + 1


@subroutine
def _least_squares(gram: Array, point: int, members: Array, count: int, system: Array, weights: Array) -> None:
    """pinv(members) x by elimination on the normal equations; the tiny ridge stands in for the pseudo-inverse."""
    for row in range(count):
        for column in range(row, count):
            system[row, column] = gram[members[row], members[column]]
        system[row, row] += 1e-11
        weights[row] = gram[point, members[row]]
    solve_positive_definite(system, weights, count)


@kernel
def _grow(
    gram: Array,
    size: int,
    pairs: Array,
    max_rank: int,
    drop: bool,
    max_tried: int,
    all_members: Array,
    all_weights: Array,
    counts: Array,
    tried: Array,
) -> None:
    """From each pair of a point and its first neighbour, add the candidate with the longest projection on their span.

    `lengths` holds those projections' squares.
    """
    wanted = all_members.shape[1]
    projections, lengths, system = np.empty((max_rank, size)), np.empty(size), np.empty((wanted, wanted))
    taken = -1e3  # Below any squared length, so that no point enters twice.
    for t in range(len(pairs)):
        point, newest, members, weights = pairs[t, 0], pairs[t, 1], all_members[t], all_weights[t]
        lengths[:] = 0.0
        count = counts[t]  # This is 0. A literal would make numba compile each subroutine twice.
        rank = _extend_basis(gram, point, projections, count, lengths)
        lengths[point] = taken
        while True:
            rank = _extend_basis(gram, newest, projections, rank, lengths)
            members[count], lengths[newest] = newest, taken
            count += 1
            tried[t] += 1
            _least_squares(gram, point, members, count, system, weights)
            weakest = count - 1
            for row in range(count - 1):
                if abs(weights[row]) < abs(weights[weakest]):
                    weakest = row
            # Dropping ends when every point that is left is needed to fill the set.
            if drop and weakest < count - 1 and size - 1 - tried[t] > wanted - count:
                count -= 1
                for row in range(weakest, count):
                    members[row] = members[row + 1]
            if count == wanted or tried[t] == max_tried:
                break
            newest = argmax(lengths)
        _least_squares(gram, point, members, count, system, weights)
        counts[t] = count
