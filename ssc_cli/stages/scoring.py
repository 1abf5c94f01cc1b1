"""Labels against ground truth."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ssc_cli.model import Array, Score


def wrong_tracks(labels: Array, truth: Array) -> Array:
    """(N,) booleans: true inliers that are mislabelled under the best one-to-one matching of groups."""
    wrong = truth > 0
    both = wrong & (labels > 0)
    if both.any():
        found, true = (np.unique(values[both], return_inverse=True)[1] for values in (labels, truth))
        groups, true_groups = found.max() + 1, true.max() + 1
        overlap = csr_array((np.ones(len(found)), (found, true)), shape=(groups, true_groups)).tocoo()
        # Each group also gets a partner of its own that is worth next to nothing, so that a full matching exists.
        spare = np.arange(groups)
        weights = np.append(overlap.data + 1, np.ones(groups))
        graph = csr_array((weights, (np.append(overlap.row, spare), np.append(overlap.col, true_groups + spare))))
        partner = min_weight_full_bipartite_matching(graph, maximize=True)[1]
        wrong[both] = partner[found] != true
    return wrong


def score(labels: Array, truth: Array) -> Score:
    """True outliers (0) are left out of the rate and scored by precision and recall; an inlier labelled 0 is wrong."""
    outliers, rejected = truth == 0, (labels == 0) & (truth >= 0)
    caught = (outliers & rejected).sum()
    return Score(
        misclassification_rate=_share(wrong_tracks(labels, truth).sum(), (truth > 0).sum()),
        outlier_precision=_share(caught, rejected.sum()) if outliers.any() else None,
        outlier_recall=_share(caught, outliers.sum()),
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
