"""The probability that a track's label is right."""

from collections.abc import Sequence

import numpy as np

from ssc_cli.clustering.overlap import overlaps
from ssc_cli.model import Array
from ssc_cli.solvers.consensus.labelling import Labelling
from ssc_cli.solvers.consensus.neighbourhood import ADJACENT
from ssc_cli.solvers.consensus.proposals import Verdict
from ssc_cli.solvers.consensus.window import Window

# A logistic regression of being right, fitted on the real clips used in design and on very noisy simulated ones.
INTERCEPT, MARGIN_SLOPE, DISSENT_SLOPE, FAINT_SLOPE = 2.8, 1.0, 2.7, 3.0
# A clip of several windows has tracks that come and go, as a tracker left them. Those at a motion boundary slip, and
# a mover's may belong to a limb or a shadow.
BOUNDARY_SLOPE, MOVER_SLOPE = 3.0, 1.3
CLEAR_MARGIN = 20.0  # A larger margin says no more.
DISPUTED, MANY_DISPUTED = 0.75, 0.05  # A warning needs this share of tracks with less than that agreement.


def rival_agreement(windows: Sequence[Window], verdicts: Sequence[Verdict], labels: Array) -> Array:
    """For each track, the probability of the windows' groupings that put it where `labels` do."""
    agreeing = []
    for window, verdict in zip(windows, verdicts, strict=True):
        own = np.unique(labels[window.tracks], return_inverse=True)[1]
        total = np.zeros(len(own))
        for rival, probability in verdict.rivals:
            shared = overlaps(own, rival)
            total += probability * ((shared.argmax(axis=1)[own] == rival) & (shared.argmax(axis=0)[rival] == own))
        agreeing.append(total / sum(probability for _, probability in verdict.rivals))
    return _track_means(windows, agreeing, labels)


def confidence(found: Labelling, agreed: Array, windows: Sequence[Window], backgrounds: list[int]) -> Array:
    """0 for an outlier."""
    labels, margins = found.labels, np.clip(found.margins, 0.01, CLEAR_MARGIN)
    faintness, coverage = np.mean([(window.faintness, window.coverage) for window in windows], axis=0)
    odds = INTERCEPT + MARGIN_SLOPE * np.log(margins) - DISSENT_SLOPE * (1 - agreed) - FAINT_SLOPE * faintness
    if len(windows) > 1:
        boundary = _track_means(windows, [_unlike_neighbours(window, labels) for window in windows], labels)
        odds -= coverage * (BOUNDARY_SLOPE * boundary + MOVER_SLOPE * ~np.isin(labels, backgrounds))
    inlier = 1 / (1 + np.exp(np.minimum(found.outlier_odds, 0)))
    return np.where(found.unplaced, 0, inlier / (1 + np.exp(-odds)))


def doubt(agreed: Array) -> str:
    """A warning, if rival groupings place many of the sampled tracks otherwise."""
    share = np.mean(agreed < DISPUTED)
    if share < MANY_DISPUTED:
        return ""
    return f"other groupings are nearly as good for {share:.0%} of the tracks, which have a lower confidence"


def _unlike_neighbours(window: Window, labels: Array) -> Array:
    """For each of the window's tracks, the share of the adjacent ones that have another label."""
    own = labels[window.tracks]
    return (own[window.near.indices[:, :ADJACENT]] != own[:, None]).mean(axis=1)


def _track_means(windows: Sequence[Window], by_window: Sequence[Array], labels: Array) -> Array:
    """Each track's mean over the windows that sampled it. A track that none sampled gets the mean of its group."""
    sampled, values = np.concatenate([window.tracks for window in windows]), np.concatenate(by_window)
    groups, size = labels[sampled] + 1, labels.max() + 2
    by_group = np.bincount(groups, values, size) / np.maximum(np.bincount(groups, minlength=size), 1)
    times = np.bincount(sampled, minlength=len(labels))
    return np.where(times > 0, np.bincount(sampled, values, len(labels)) / np.maximum(times, 1), by_group[labels + 1])
