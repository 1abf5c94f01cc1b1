"""The exact optimum of the sparse program, certified by a duality gap."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from ssc_cli.model import Array, Problem, Solution
from ssc_cli.solvers.base import setting
from ssc_cli.solvers.sparse import SparseSolver
from ssc_cli.stages.lasso import solve_lassos
from ssc_cli.stages.neighbours import largest_in_rows
from ssc_cli.stages.program import Program

# Up to this many atoms share one Gram matrix. Beyond it, blocks of columns each grow a working set.
WHOLE = 1500
BLOCK = 48
ENTERING = 12
MAX_ROUNDS = 60


@dataclass(frozen=True, kw_only=True)
class ActiveSet(SparseSolver):
    """The exact optimum of the sparse program, certified by a duality gap; no N x N matrix.

    Each column adds a violator of the optimality conditions, solves on its support and drops sign changes.
    `iterations` is the mean number of such steps per column.
    """

    source = "The model of Elhamifar and Vidal, TPAMI 35(11), 2013; the method is ours"

    tolerance: float = setting(1e-6, "largest duality gap of a column, relative to its objective", above=0)
    max_iterations: int = setting(5000, "cap on the steps for one column", at_least=1)

    def minimise(self, program: Program, problem: Problem) -> Solution:
        atoms, counted = program.dictionary()
        if program.affine:
            # Penalising what the constraint holds at zero changes nothing but makes the Gram matrices definite.
            atoms = np.column_stack([atoms, counted * (np.linalg.norm(atoms) / np.sqrt(len(atoms)) or 1.0)])
        size = len(program.points)
        step = size if len(atoms) <= WHOLE else BLOCK
        blocks = []
        for first in range(0, size, step):
            blocks.append(self._solve_block(atoms, counted, np.arange(first, min(first + step, size))))
            problem.progress(min(first + step, size), size)
        rows, gaps, steps = zip(*blocks, strict=True)
        gap = np.concatenate(gaps).max()
        return Solution(
            coefficients=csc_array((vstack(rows) if len(rows) > 1 else rows[0])[:, :size].T),
            iterations=round(sum(steps) / size),
            converged=gap <= self.tolerance,
            arrays={"duality_gap": np.array(gap)},
        )

    def _solve_block(self, atoms: Array, counted: Array, targets: Array) -> tuple[csr_array, Array, int]:
        """The targets' coefficients as rows, their relative duality gaps, and the steps taken."""
        working = np.union1d(targets, np.arange(len(atoms) if len(atoms) <= WHOLE else BLOCK * ENTERING))
        places, steps = np.arange(len(targets)), 0
        for _ in range(MAX_ROUNDS):
            chosen = atoms[working]
            local = np.searchsorted(working, targets)
            found = solve_lassos(
                (chosen @ chosen.T)[None], counted[working], local, atoms.shape[1], self.max_iterations
            )
            steps += found.steps.sum()
            used = found.values != 0
            starts = np.append(0, used.sum(axis=1).cumsum())
            rows = csr_array((found.values[used], working[found.atoms[used]], starts), (len(targets), len(atoms)))

            # The residual, shrunk until no atom correlates with it by more than 1, is a point of the dual program.
            residual = atoms[targets] - rows @ atoms
            dual = residual.copy()
            if counted.any():
                dual[:, -1] += found.multipliers / atoms[0, -1]
            correlation = dual @ atoms.T
            np.abs(correlation, out=correlation)
            correlation[places, targets] = 0
            shrink = 1 / np.maximum(correlation.max(axis=1), 1)
            squares = (residual**2).sum(axis=1) / 2
            value = np.abs(found.values).sum(axis=1) + squares
            gaps = 1 - (shrink * (dual * atoms[targets]).sum(axis=1) - shrink**2 * squares) / np.maximum(value, 1e-300)
            gaps[value == 0] = 0
            unsettled = gaps > self.tolerance
            if not unsettled.any():
                break
            entering = largest_in_rows(correlation[unsettled], ENTERING)
            if np.isin(entering, working).all():
                break
            working = np.unique(np.concatenate([targets, rows.indices, entering.ravel()]))
        return rows, gaps, steps
