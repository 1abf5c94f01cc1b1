"""Exact nearest neighbours, in tiles so that no N x N matrix is held."""

import numpy as np

from ssc_cli.jit import kernel, larger, subroutine
from ssc_cli.model import Array

BLOCK_ENTRIES = 1 << 22
"""The most entries in a block of a matrix that is too large to hold whole."""
# A tile of products stays in the processor's cache.
TILE_QUERIES, TILE_REFERENCES = 256, 512


def nearest(queries: Array, references: Array, count: int) -> Array:
    """(Q, count) indices of each query's nearest references, nearest first.

    Both are sorted along one axis, and a tile of queries skips the references that are too far along it alone. That
    saves most of the work on tracks. Unlike a k-d tree, it costs nothing on data that fills many dimensions.
    """
    queries, references = np.asarray(queries, np.float64), np.asarray(references, np.float64)
    axis = _widest_axis(references) if len(references) > TILE_REFERENCES else np.zeros(references.shape[1])
    query_places, places = queries @ axis, references @ axis
    query_order, order = np.argsort(query_places, kind="stable"), np.argsort(places, kind="stable")
    references, places = references[order], places[order]
    half_norms, firsts = np.vecdot(references, references) / 2, np.arange(0, len(order), TILE_REFERENCES)
    lowest, highest = places[firsts], np.maximum.reduceat(places, firsts)

    found = np.empty((len(queries), min(count, len(order))), np.int64)
    for rows in np.split(query_order, range(TILE_QUERIES, len(queries), TILE_QUERIES)):
        tile, here = queries[rows], query_places[rows, None]
        # Each query's least squared distance to each tile of references.
        bounds = np.maximum(np.maximum(lowest - here, here - highest), 0) ** 2
        norms, (best, scores) = np.vecdot(tile, tile), _empty_ranking(len(rows), found.shape[1])
        for part in np.argsort(bounds.sum(axis=0), kind="stable"):
            # A score is q . r - |r|^2 / 2, so the squared distance is |q|^2 less twice the score.
            if not (bounds[:, part] > norms - 2 * scores[:, -1]).all():
                columns = slice(firsts[part], firsts[part] + TILE_REFERENCES)
                _rank(tile @ references[columns].T, half_norms[columns], int(firsts[part]), best, scores)
        found[rows] = order[best]
    return found


def neighbourhoods(points: Array, count: int) -> Array:
    """(N, 1 + count) indices: each point itself, then its nearest others."""
    return itself_first(nearest(points, points, 1 + count))


def itself_first(found: Array) -> Array:
    """Each point's ranking of all points, put right where an equal point has taken the first place."""
    itself = np.arange(len(found))
    found = np.where(found == itself[:, None], found[:, :1], found)
    found[:, 0] = itself
    return found


def largest_in_rows(values: Array, count: int) -> Array:
    """(R, count) column indices of each row's largest values, largest first."""
    best, scores = _empty_ranking(len(values), min(count, values.shape[1]))
    _rank(np.ascontiguousarray(values, dtype=np.float64), np.zeros(values.shape[1]), 0, best, scores)
    return best


@subroutine
def argmax(values: Array) -> int:
    """In a kernel, the first place of the largest value. These two passes vectorise, and NumPy's one does not."""
    largest, place = values[0], len(values)
    for j in range(len(values)):
        largest = larger(largest, values[j])
    for j in range(len(values)):
        place = min(place, j if values[j] == largest else len(values))
    return place


def _widest_axis(points: Array) -> Array:
    """The first principal axis of a sample."""
    sample = points[:: max(1, len(points) // 64)]
    return np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]


def _empty_ranking(rows: int, count: int) -> tuple[Array, Array]:
    """Columns and their scores. NaN marks an empty place, which any score takes, -inf too."""
    return np.zeros((rows, count), np.int64), np.full((rows, count), np.nan)


@kernel
def _rank(values: Array, offsets: Array, first: int, best: Array, scores: Array) -> None:
    """Insert `values - offsets`, whose columns count from `first`, into each row's ranking of the largest."""
    last = best.shape[1] - 1
    for row in range(len(values)):
        least = scores[row, last]
        for j in range(values.shape[1]):
            score = values[row, j] - offsets[j]
            if not score <= least:
                place = last
                while place > 0 and not scores[row, place - 1] >= score:
                    scores[row, place], best[row, place] = scores[row, place - 1], best[row, place - 1]
                    place -= 1
                scores[row, place], best[row, place] = score, first + j
                least = scores[row, last]
