"""Exact lasso solutions among many atoms: each column is solved on a small working set, which pricing renews."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ssc_cli.clustering.neighbours import neighbourhoods
from ssc_cli.model import Array, Problem
from ssc_cli.solvers.sparse.duality import dual_vectors, duality_gaps, with_constraint
from ssc_cli.solvers.sparse.lasso import Lassos, solve_lassos
from ssc_cli.solvers.sparse.pricing import best_in_buckets
from ssc_cli.solvers.sparse.program import project
from ssc_cli.threads import in_order

# Columns that are priced together, and working sets whose Gram matrices are held at once.
BLOCK, BATCH = 2048, 16
# A new working set holds the support, the KEPT other atoms of the old set that are nearest to entering it, and the
# ENTERING best atoms from outside. Without the kept ones, the next solution would violate them again.
KEPT, ENTERING = 32, 48
# The first rounds price only the first atoms, a random sample, which brings a column near its optimum cheaply.
SAMPLES = (ENTERING, 1024, 4096, 16384)
MAX_ROUNDS = 100
# Pricing in single precision is twice as fast, and can miss a violation of about a tenth of this.
SINGLE_PRECISION_TOLERANCE = 1e-6


class Columns(NamedTuple):
    """The entries of some finished columns of C, those columns' duality gaps, and the steps spent."""

    targets: Array
    sources: Array
    values: Array
    gaps: Array
    steps: Array


class ColumnGeneration:
    def __init__(self, atoms: Array, constraint: Array, tolerance: float, max_steps: int) -> None:
        # Along principal axes, a dual is small wherever atoms are large, so their products lose little to rounding.
        self.atoms = with_constraint(project(atoms, atoms.shape[1]), constraint)
        self.priced = self.atoms.astype(np.float32) if tolerance >= SINGLE_PRECISION_TOLERANCE else self.atoms
        self.constraint, self.tolerance, self.max_steps = constraint, tolerance, max_steps

    def solve(self, problem: Problem) -> Iterator[Columns]:
        """The columns of the problem's points, which are the first atoms."""
        size = len(problem)
        # A track inside the others' convex hull has many optima. Starting from its neighbours finds a local one,
        # which is likelier to stay within its motion.
        blocks = np.split(neighbourhoods(self.atoms[:size], ENTERING), range(BLOCK, size, BLOCK))
        for block, columns in zip(blocks, in_order(self._solve_block, blocks, threads=problem.threads), strict=True):
            yield from columns
            problem.progress(int(block[-1, 0]) + 1, size)

    def _solve_block(self, working: Array) -> list[Columns]:
        """Solve on working sets, price the other atoms, and go on with the columns that some atom would improve.

        Each row of `working` starts with its target.
        """
        values, finished = np.zeros(working.shape), []
        for round_ in range(MAX_ROUNDS):
            found, residuals, inside = self._solve_working_sets(working, values)
            targets, duals = working[:, 0], dual_vectors(residuals, found, self.atoms)
            sample = self.priced[: SAMPLES[round_]] if round_ < len(SAMPLES) else self.priced
            candidates, outside = _outside(working, *best_in_buckets(duals, sample, targets))
            worst = self.atoms[candidates[np.arange(len(targets)), outside.argmax(axis=1)]]
            largest = np.maximum(inside.max(axis=1), np.abs(np.vecdot(duals, worst)))
            gaps = duality_gaps(self.atoms[targets], found, residuals, largest)

            done = (gaps <= self.tolerance) | (found.steps == self.max_steps) | (round_ == MAX_ROUNDS - 1)
            done &= len(sample) == len(self.atoms)
            done |= (found.steps == 1) & (round_ > len(SAMPLES))  # Rounding keeps the worst violator from entering.
            used = found.values != 0
            rows, places = np.nonzero(used & done[:, None])
            entries = targets[rows], working[rows, places], found.values[rows, places]
            finished.append(Columns(*entries, gaps[done], found.steps))
            if done.all():
                break
            staying = 1 + _largest(np.where(used, np.inf, inside)[~done, 1:], used[~done].sum(axis=1).max() + KEPT)
            entering = np.take_along_axis(candidates[~done], _largest(outside[~done], ENTERING), axis=1)
            working = np.column_stack([targets[~done], np.take_along_axis(working[~done], staying, axis=1), entering])
            values = np.pad(np.take_along_axis(found.values[~done], staying, axis=1), ((0, 0), (1, entering.shape[1])))
        return finished

    def _solve_working_sets(self, working: Array, start: Array) -> tuple[Lassos, Array, Array]:
        """The optima on (T, W) working sets, their residuals, and the size of each working atom's correlation."""
        parts = []
        for first in range(0, len(working), BATCH):
            rows = slice(first, first + BATCH)
            chosen, constraints = self.atoms.take(working[rows], axis=0), self.constraint[working[rows]]
            targets, rank = np.zeros(len(chosen), np.int64), chosen.shape[2]
            found = solve_lassos(chosen @ chosen.mT, constraints, targets, rank, self.max_steps, start[rows])
            residuals = chosen[:, 0] - (found.values[:, None] @ chosen)[:, 0]
            parts.append((*found, residuals, (chosen @ dual_vectors(residuals, found, self.atoms)[..., None])[..., 0]))
        *lassos, residuals, correlations = map(np.concatenate, zip(*parts, strict=True))
        correlations[:, 0] = 0
        return Lassos(*lassos), residuals, np.abs(correlations)


def _outside(working: Array, candidates: Array, correlations: Array) -> tuple[Array, Array]:
    """Rank last the candidates that are in the working set already, and replace them so that none is the target."""
    rows, buckets = np.arange(len(working))[:, None], working % candidates.shape[1]
    rows, places = np.nonzero(candidates[rows, buckets] == working)
    inside = rows, buckets[rows, places]
    candidates[inside], correlations[inside] = working[rows, 1], -1
    return candidates, correlations


def _largest(scores: Array, count: int) -> Array:
    """The places of each row's `count` largest scores, in no order."""
    count = min(count, scores.shape[1])
    return np.argpartition(scores, -count, axis=1)[:, -count:]
