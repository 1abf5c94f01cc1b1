"""The exact optimum of the sparse program, certified by a duality gap."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from ssc_cli.model import Array, Problem, Solution
from ssc_cli.solvers.base import setting
from ssc_cli.solvers.sparse.base import SparseSolver
from ssc_cli.solvers.sparse.column_generation import ColumnGeneration, Columns
from ssc_cli.solvers.sparse.duality import dual_vectors, duality_gaps, with_constraint
from ssc_cli.solvers.sparse.lasso import solve_lassos
from ssc_cli.solvers.sparse.program import Program

# Up to this many atoms share one Gram matrix. Beyond it, each column has a working set of its own.
MOST_SHARED = 1500


@dataclass(frozen=True, kw_only=True)
class ActiveSet(SparseSolver):
    """The exact optimum of the sparse program, certified by a duality gap; no N x N matrix.

    Each column adds a violator of the optimality conditions, solves on its support and drops sign changes.
    `iterations` is the mean number of such steps per column.
    """

    source = "The model of Elhamifar and Vidal, TPAMI 35(11), 2013; the method is ours"

    tolerance: float = setting(1e-6, "largest duality gap of a column, relative to its objective", above=0)
    max_iterations: int = setting(5000, "cap on the steps for one column in one working set", at_least=1)

    def minimise(self, program: Program, problem: Problem) -> Solution:
        atoms, constraint = program.dictionary()
        size = len(program.points)
        if len(atoms) <= MOST_SHARED:
            parts = [self._solve_together(with_constraint(atoms, constraint), constraint, size)]
        else:
            parts = list(ColumnGeneration(atoms, constraint, self.tolerance, self.max_iterations).solve(problem))
        targets, sources, values, gaps, steps = map(np.concatenate, zip(*parts, strict=True))
        tracks = sources < size  # The other atoms are the error term's.
        return Solution(
            coefficients=csc_array((values[tracks], (sources[tracks], targets[tracks])), shape=(size, size)),
            iterations=round(steps.sum() / size),
            converged=gaps.max() <= self.tolerance,
            arrays={"duality_gap": np.array(gaps.max())},
        )

    def _solve_together(self, atoms: Array, constraint: Array, size: int) -> Columns:
        found = solve_lassos(
            (atoms @ atoms.T)[None], constraint[None], np.arange(size), atoms.shape[1], self.max_iterations
        )
        targets, sources = np.divmod(np.flatnonzero(found.values != 0), len(atoms))
        values = found.values[targets, sources]
        rows = csr_array((values, sources, targets.searchsorted(np.arange(size + 1))), found.values.shape)
        residuals = atoms[:size] - rows @ atoms
        correlations = dual_vectors(residuals, found, atoms) @ atoms.T
        np.fill_diagonal(correlations, 0)
        gaps = duality_gaps(atoms[:size], found, residuals, np.abs(correlations, out=correlations).max(axis=1))
        return Columns(targets, sources, values, gaps, found.steps)
