"""Dataset + solver -> Segmentation."""

from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse
from threadpoolctl import ThreadpoolController

from ssc_cli.clustering.affinity import affinity_from
from ssc_cli.clustering.spectral import spectral_labels
from ssc_cli.errors import InputError, SolverError, UsageError
from ssc_cli.evaluation.scores import score
from ssc_cli.jit import clock
from ssc_cli.model import (
    Array,
    Dataset,
    Motions,
    Problem,
    Progress,
    Score,
    Segmentation,
    Solution,
    no_progress,
)
from ssc_cli.prepare.adapters import adapt
from ssc_cli.prepare.completion import complete
from ssc_cli.prepare.shots import apart_at_cuts
from ssc_cli.resources import memory_limit
from ssc_cli.solvers.base import Solver

_BYTES_PER_ENTRY = 40  # Filling the gaps holds about five copies of the N x D matrix.


def segment(
    dataset: Dataset,
    solver: Solver,
    motions: Motions = None,
    seed: int = 0,
    progress: Progress = no_progress,
    threads: int = 1,
) -> Segmentation:
    """Run one solver on one input. Error messages leave it to the caller to name the file."""
    _check_solver_fits(dataset, solver)
    solver.prepare()
    # The libraries round differently on different numbers of threads, and at these sizes more do not help.
    with _thread_pools(type(solver).__name__).limit(limits=1):
        started = clock()
        count, source = _motions_asked(dataset, motions)
        posed, selection, arrays = adapt(dataset).pose(seed, solver.handles_categories)
        problem = _fitted_to(solver, replace(posed, motions=count, seed=seed, progress=progress, threads=threads))
        solve_started = clock()
        solution = solver.solve(problem)
        solve_seconds = clock() - solve_started
        _check_solution(solution, len(problem))
        groups, affinity = _group(solution, problem)
        if posed.colours is not None:  # The tracks of a clip.
            solution, groups = apart_at_cuts(solution, groups, posed.observations)
        labels, group_order = largest_first(selection.spread(groups + 1))
        total_seconds = clock() - started

    if posed.frames is not None:
        arrays |= _frame_spans(posed, groups, group_order)
    arrays |= solution.arrays
    arrays |= {name: np.asarray(rows)[group_order] for name, rows in solution.group_arrays.items()}
    for name, rows in solution.track_arrays.items():
        arrays[name] = selection.spread(rows, np.nan if np.asarray(rows).dtype.kind == "f" else 0)
    return Segmentation(
        labels=labels,
        motions=problem.motions or len(group_order),
        motions_source=source,
        score=Score() if dataset.truth is None else score(labels, dataset.truth),
        background=None if posed.frames is None else _background(solution, group_order),
        warning=str(solution.warning),
        confidence=None if solution.confidence is None else selection.spread(solution.confidence),
        affinity=None if affinity is None else selection.spread_matrix(affinity, csr_array),
        coefficients=selection.spread_matrix(solution.coefficients, csc_array)
        if issparse(solution.coefficients)
        else None,
        iterations=int(solution.iterations),
        converged=bool(solution.converged),
        objective=None if solution.objective is None else float(solution.objective),
        history=dict(solution.history),
        arrays=arrays,
        solve_seconds=solve_seconds,
        total_seconds=total_seconds,
    )


@cache
def _thread_pools(solver_name: str) -> ThreadpoolController:
    """A controller knows only the libraries loaded before it, and each solver may bring its own."""
    return ThreadpoolController()


def _motions_asked(dataset: Dataset, motions: Motions) -> tuple[int | None, Literal["given", "truth", "estimated"]]:
    if motions is None and (true_motions := dataset.true_motions):
        return true_motions, "truth"
    if motions is None or motions == "auto":
        return None, "estimated"
    if not isinstance(motions, int | np.integer) or motions < 1:
        raise UsageError(f"the number of motions must be a whole number from 1, or 'auto', not {motions!r}")
    return int(motions), "given"


def _check_solver_fits(dataset: Dataset, solver: Solver) -> None:
    if solver.needs_frames and dataset.frames is None:
        raise SolverError("this solver needs tracks over frames, and a table has none; try active-set or kmeans")
    adapter = adapt(dataset)
    needed = solver.memory(len(dataset), adapter.dimensions)
    if not solver.handles_gaps:
        needed = max(needed, _BYTES_PER_ENTRY * len(dataset) * adapter.dimensions)
    if needed > 0.8 * memory_limit():
        raise SolverError(
            f"this solver needs about {needed / 1e9:,.1f} GB for {len(dataset):,} points, of "
            f"{memory_limit() / 1e9:,.1f} GB in all; use --solver {adapter.default_solver}, which holds no N x N matrix"
        )


def _fitted_to(solver: Solver, problem: Problem) -> Problem:
    """The problem with a count of motions and without gaps, where the solver needs that."""
    if len(problem) < (problem.motions or 1):
        raise InputError(f"{len(problem)} distinct usable tracks cannot form {problem.motions} motions; lower -k")
    if problem.motions is None and not solver.estimates_motions:
        from ssc_cli.solvers.counting import count_groups

        problem = replace(problem, motions=count_groups(problem))
    if problem.frames is not None and not solver.handles_gaps:
        problem = replace(problem, data=complete(problem.points, rank=4 * (problem.motions or 3)))
    return problem


def _frame_spans(problem: Problem, groups: Array, group_order: Array) -> dict[str, Array]:
    """The first and the last frame, counted from 0, in which each group is seen."""
    tracks = problem.observations
    first, last = np.full(groups.max() + 2, tracks.frames, np.int32), np.zeros(groups.max() + 2, np.int32)
    starts, ends = tracks.ends()
    np.minimum.at(first, groups, starts)
    np.maximum.at(last, groups, ends)
    return {"first_frame": first[group_order], "last_frame": last[group_order]}


def _background(solution: Solution, group_order: Array) -> int | None:
    if not len(group_order):
        return None
    return 1 + int(np.argmax(group_order == solution.background))


def _check_solution(solution: Solution, size: int) -> None:
    if not isinstance(solution, Solution):
        raise SolverError(f"the solver returned {type(solution).__name__}, not a Solution")
    if solution.labels is None and solution.affinity is None and solution.coefficients is None:
        raise SolverError("the solver returned no labels, affinity or coefficients")
    shapes = {"labels": (size,), "confidence": (size,), "affinity": (size, size), "coefficients": (size, size)}
    for name, shape in shapes.items():
        if (value := getattr(solution, name)) is None:
            continue
        if np.shape(value) != shape:
            raise SolverError(f"the solver returned {name} of shape {np.shape(value)}, not {shape}")
        entries = csr_array(value).data if issparse(value) else np.asarray(value)
        if not np.isfinite(entries).all():
            raise SolverError(f"the solver returned {name} with values that are not finite")
        if name == "affinity" and entries.min(initial=0) < 0:
            raise SolverError(
                "the solver returned an affinity with negative entries; return their absolute values, "
                "or return the matrix as coefficients"
            )
    for name, rows in solution.track_arrays.items():
        if np.shape(rows)[:1] != (size,):
            raise SolverError(f"the solver's track array '{name}' has shape {np.shape(rows)}, not {size} rows")


def _group(solution: Solution, problem: Problem) -> tuple[Array, csr_array | None]:
    """Labels from 0 (-1 for an outlier), and the graph behind them if there is one."""
    affinity = None
    if solution.affinity is not None:
        affinity = csr_array(solution.affinity, dtype=np.float64)
        affinity.eliminate_zeros()
        if solution.labels is None:  # Spectral clustering needs an undirected graph, which one of neighbours is not.
            affinity = (affinity + affinity.T) / 2
    elif solution.coefficients is not None:
        affinity = affinity_from(solution.coefficients, solution.kept_mass)
    if solution.labels is not None:
        return np.maximum(np.asarray(solution.labels, dtype=np.int64), -1), affinity
    if problem.motions is None:
        raise SolverError("a solver that sets estimates_motions must return labels")
    rng = np.random.default_rng(problem.seed)
    return spectral_labels(affinity, problem.motions, np.nan_to_num(problem.points), rng), affinity


def largest_first(labels: Array) -> tuple[Array, Array]:
    """Renumber the groups from 1 by falling size, keeping 0. Also give the solver's label for each new one."""
    old, inverse, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    order = order[old[order] > 0]
    new = np.zeros(len(old), np.int32)
    new[order] = np.arange(1, len(order) + 1)
    return new[inverse], old[order] - 1
