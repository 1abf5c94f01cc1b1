"""Low-rank representation: minimise |C|_* + lambda |E|_{2,1} subject to Y = YC + E."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.clustering.spectral import spectral_labels
from ssc_cli.model import Array, Problem, Solution
from ssc_cli.solvers.base import setting
from ssc_cli.solvers.baselines.sampled_graph import SampledGraphSolver, extend_labels, strongest_links
from ssc_cli.solvers.baselines.subspaces import RANK_TOLERANCE, homogeneous, unit_rows

WEAKEST_DIRECTION = 1e-3  # Singular values of C below this share of the largest count as zero.


class Representation(NamedTuple):
    """The optimal C by its singular values and vectors, since C itself is N x N."""

    projection: Array
    """(D, r): a point times this is its row of C's left singular vectors."""
    singular_values: Array
    objectives: list[float]
    converged: bool


@dataclass(frozen=True, kw_only=True)
class Lrr(SampledGraphSolver):
    """Low-rank representation, sparsified to each point's strongest links."""

    source = "Liu, Lin and Yu, ICML 2010; Xu, Wu and Yin, 2016"

    error_weight: float = setting(300.0, "lambda times the number of points; higher trusts the data more", above=0)
    affine: bool = setting(True, "append a constant coordinate, for subspaces that miss the origin")
    neighbors: int = setting(40, "the largest affinities kept for each point (top-k)", at_least=1)
    power: float = setting(8.0, "the exponent that sharpens the affinity", above=0)
    block: int = setting(1024, "points solved at a time; the result does not depend on it", at_least=1)
    tolerance: float = setting(1e-3, "stop when the objective falls by less than this share", above=0)
    max_iterations: int = setting(200, "the iteration cap", at_least=1)

    def solve(self, problem: Problem) -> Solution:
        points = homogeneous(problem.points) if self.affine else problem.points
        found = self.represent(points)
        strong = found.singular_values >= WEAKEST_DIRECTION * found.singular_values.max()
        directions = unit_rows(points @ (found.projection * np.sqrt(found.singular_values))[:, strong])

        size = self.sample_size(problem)
        links, cosines = strongest_links(directions[:size], directions[:size], self.neighbors + 1)
        weights = cosines**self.power
        weights[links == np.arange(size)[:, None]] = 0
        graph = csr_array((weights.ravel(), links.ravel(), np.arange(size + 1) * links.shape[1]), shape=(size, size))
        graph = graph + graph.T
        labels = None
        if size < len(points):
            labels = spectral_labels(graph, problem.groups, points[:size], np.random.default_rng(problem.seed))
            labels = extend_labels(labels, directions, self.power)
        return Solution(
            labels=labels,
            affinity=graph if labels is None else None,
            iterations=len(found.objectives),
            converged=found.converged,
            objective=found.objectives[-1],
            history={"objective": np.array(found.objectives)},
        )

    def represent(self, points: Array) -> Representation:
        """Solve for (N, D) points by iteratively reweighted least squares.

        With Y = U S V', the optimum is C = V W for an r x N matrix W. Given (W W')^(1/2) and the lengths of the
        errors, every column of W has a closed form, so blocks of points share nothing but an r x r sum.
        """
        weight = self.error_weight / len(points)
        scales, axes = np.linalg.svd(np.linalg.qr(points, mode="r"), full_matrices=False)[1:]
        scales = np.maximum(scales, 1e-100)
        spanned = scales > RANK_TOLERANCE * scales[0]
        scales, axes = scales[spanned], axes[spanned].T
        root, errors = np.eye(len(scales)), np.full(len(points), 0.01)
        objectives: list[float] = []
        converged = False
        while not converged and len(objectives) < self.max_iterations:
            eigenvalues, rotation = np.linalg.eigh(scales[:, None] * root * scales)
            rotated_axes, to_coefficients = axes @ rotation, (root * scales) @ rotation
            gram = np.zeros_like(root)
            for first in range(0, len(points), self.block):
                rows = slice(first, first + self.block)
                ridges = np.maximum(errors[rows], 1e-10) / weight
                multipliers = points[rows] @ rotated_axes / (np.maximum(eigenvalues, 0) + ridges[:, None])
                errors[rows] = ridges * np.linalg.norm(multipliers, axis=1)
                coefficients = multipliers @ to_coefficients.T
                gram += coefficients.T @ coefficients
            squares, vectors = np.linalg.eigh(gram)
            singular_values = np.sqrt(np.maximum(squares, 0))
            root = (vectors * singular_values) @ vectors.T
            objectives.append(singular_values.sum() + weight * errors.sum())
            converged = len(objectives) > 1 and objectives[-2] - objectives[-1] <= self.tolerance * objectives[-1]
        return Representation((axes / scales) @ vectors, singular_values, objectives, converged)

    def memory(self, points: int, dimensions: int) -> int:
        size = min(points, self.sample)
        return 24 * points * dimensions + 100 * size * min(size, self.neighbors)
