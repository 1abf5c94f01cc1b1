"""Labels against ground truth."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ssc_cli.clustering.overlap import overlaps
from ssc_cli.model import Array, Score

SMALLEST_REGION = 10  # True regions with fewer scored tracks are left out of region F.


def wrong_tracks(labels: Array, truth: Array) -> Array:
    """(N,) booleans: true inliers that are mislabelled under the best one-to-one matching of groups."""
    wrong = truth > 0
    both = wrong & (labels > 0)
    if both.any():
        found, true = (np.unique(values[both], return_inverse=True)[1] for values in (labels, truth))
        rows, columns = best_matching(overlaps(found, true))
        partner = np.full(found.max() + 1, -1)
        partner[rows] = columns
        wrong[both] = partner[found] != true
    return wrong


def consecutive(labels: Array) -> Array:
    """The groups renumbered 1, 2, ... in their order. Label 0 and negative labels become 0."""
    return np.unique(np.append(0, np.maximum(labels, 0)), return_inverse=True)[1][1:]


def best_matching(gains: Array) -> tuple[Array, Array]:
    """The rows and columns of the one-to-one matching with the largest sum of non-negative gains."""
    # Not linear_sum_assignment: importing scipy.optimize would add a sixth to a small `ssc segment`.
    # The 1 keeps a gain of zero from being taken for a missing edge.
    return min_weight_full_bipartite_matching(csr_array(gains + 1.0), maximize=True)


def region_f(shared: Array, group_sizes: Array, region_sizes: Array) -> float | None:
    """The mean over true regions of the F-measure with their matched group. `shared` is (groups, regions)."""
    counted = region_sizes >= SMALLEST_REGION
    if not counted.any():
        return None
    measures = (2 * shared / np.maximum(group_sizes[:, None] + region_sizes, 1))[:, counted]
    return float(measures[best_matching(measures)].sum() / counted.sum()) if len(measures) else 0.0


def score(labels: Array, truth: Array) -> Score:
    """True outliers (0) are left out of the rate and scored by precision and recall; an inlier labelled 0 is wrong."""
    scored = truth >= 0
    if not scored.any():
        return Score()
    labels, truth = labels[scored], truth[scored]
    outliers, rejected = truth == 0, labels == 0
    caught, wrong = (outliers & rejected).sum(), wrong_tracks(labels, truth).sum()
    shared = overlaps(consecutive(labels), consecutive(truth))
    return Score(
        misclassification_rate=_share(wrong, (truth > 0).sum()),
        outlier_precision=_share(caught, rejected.sum()) if outliers.any() else None,
        outlier_recall=_share(caught, outliers.sum()),
        total_error=_share(wrong + outliers.sum() - caught, len(truth)),
        region_f=region_f(shared[1:, 1:], shared.sum(axis=1)[1:], shared.sum(axis=0)[1:]),
        nmi=_normalised_mutual_information(shared),
        ari=_adjusted_rand_index(shared),
    )


# These two follow from the table of overlaps. scikit-learn, whose values they give, takes a second to import.
def _normalised_mutual_information(shared: Array) -> float:
    """The mutual information over the mean of the two entropies."""
    found, true, joint = (_entropy(counts) for counts in (shared.sum(axis=1), shared.sum(axis=0), shared))
    return float(np.clip(2 - 2 * joint / (found + true), 0, 1)) if found + true else 1.0


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _adjusted_rand_index(shared: Array) -> float:
    """The pairs of tracks that both labellings put together, from 0 as by chance to 1 (Hubert and Arabie, 1985)."""
    margins = shared.sum(axis=1), shared.sum(axis=0), shared, shared.sum()
    found, true, both, pairs = (int((counts * (counts - 1)).sum()) // 2 for counts in margins)
    if found == true == both:
        return 1.0
    by_chance = found * true / pairs
    return (both - by_chance) / ((found + true) / 2 - by_chance)


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
