"""Coordinates that the subspace methods share. Points are rows."""

import numpy as np

from ssc_cli.model import Array

# Singular values below this share of the largest are rounding error.
RANK_TOLERANCE = 1e-7


def homogeneous(points: Array, height: float = 1.0) -> Array:
    """With a constant coordinate appended, which makes affine subspaces linear."""
    return np.pad(points, ((0, 0), (0, 1)), constant_values=height)


def leading_singular_vectors(points: Array, count: int) -> Array:
    """The first `count` columns of V in Y = U S V', one row per point; fewer if Y has lower rank, but at least one."""
    vectors, values, _ = np.linalg.svd(points, full_matrices=False)
    return vectors[:, : np.clip(np.count_nonzero(values > RANK_TOLERANCE * values[0]), 1, count)]


def varying_axes(points: Array) -> Array:
    """(D,) booleans: the axes that are not constant, or all of them if every one is."""
    varies = np.ptp(points, axis=0) > 0
    return varies | (not varies.any())


def unit_rows(points: Array) -> Array:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
