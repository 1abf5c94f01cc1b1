"""What the tracks' colours say about their groups, where the tracks come from images."""

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.model import Array

COLOUR_WEIGHT = 0.4  # Of the log-likelihood ratio, for each window of a track's life.
BANDWIDTH = (12.0, 5.0, 5.0)  # In CIELAB. Shading changes the lightness more than the hue.
PALETTE = 64  # So many tracks lend their colours as the bins of a histogram.
PRIOR_TRACKS = 20  # A group's histogram is drawn towards the whole clip's with the weight of this many tracks.
LEAST_LIKENESS = 0.05


def colour_scores(scores: csr_array, colours: Array, labels: Array, windows: Array) -> Array:
    """For each entry of (N, groups) `scores`: how much likelier the track's colour is in that group than in the clip.

    `labels` are -1 for tracks that were not sampled, and `windows` counts those in which each track lives.
    """
    from scipy.spatial.distance import cdist  # Only clips have colours, and the import would slow every other run.

    distances = cdist(colours / BANDWIDTH, colours[:PALETTE] / BANDWIDTH, "sqeuclidean").astype(np.float32)
    bins = np.exp(np.maximum(distances.min(axis=1, keepdims=True) - distances, -50) / 2)
    bins /= bins.sum(axis=1, keepdims=True)
    known = np.flatnonzero(labels >= 0)
    counts = csr_array((np.ones(len(known)), (labels[known], known)), scores.shape[::-1]) @ bins
    overall = counts.sum(axis=0) / len(known)
    ratios = ((counts / overall + PRIOR_TRACKS) / (counts.sum(axis=1, keepdims=True) + PRIOR_TRACKS)).astype(np.float32)
    rows = scores.tocoo().row
    return COLOUR_WEIGHT * windows[rows] * np.log(np.vecdot(bins[rows], ratios[scores.indices]))


def colour_weights(graph: csr_array, colours: Array) -> Array:
    """The graph's weights, moved towards each track's links to tracks of its own colour."""
    rows, scaled = graph.tocoo().row, (colours / BANDWIDTH).astype(np.float32)
    apart = np.linalg.norm(scaled[rows] - scaled[graph.indices], axis=1)
    weights = graph.data * (LEAST_LIKENESS + np.exp(-apart))
    return weights * (np.bincount(rows, graph.data) / (np.bincount(rows, weights) + 1e-30))[rows]
