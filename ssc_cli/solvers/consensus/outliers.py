"""The outlier class: tracks that no motion explains better than chance would."""

from typing import NamedTuple

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.steps import SEEN, quantile_seen, squared_lengths

FIRST_SHARE = 0.1  # Of outliers, before any is found.
SHARE_ROUNDS = 4
EVIDENCE_SLOPE, EVIDENCE_OFFSET = 1.6, 4.5  # The log-likelihood ratio is linear in the statistic `unexplained`.
EXCESS_SLOPE = 4.0  # The log-odds are also capped, at this times the logarithm of `excess` over its least value.
RARE = 0.015  # Past this share of outliers, the cap rises by the logarithm of their share over it.


class Residuals(NamedTuple):
    """Of some tracks in one window. The last two are logarithms, times the number of steps, so that they add up."""

    tracks: Array
    counts: Array
    excess: Array
    """The track's error over that of a typical member of its group."""
    unexplained: Array
    """Its error over the length of its own steps."""


def residuals(tracks: Array, steps: Array, errors: Array, typical: Array, floor: float) -> Residuals:
    """From (S, N) squared errors. Medians over the steps keep a few corrupted entries from condemning a track."""
    seen = steps[:, SEEN] > 0
    error, length = (
        quantile_seen(np.where(seen, values, np.nan), 0.4) + floor for values in (errors, squared_lengths(steps))
    )
    counts = seen.sum(axis=0)
    return Residuals(tracks, counts, counts * np.log(error / typical) / 2, counts * np.log(error / length) / 2)


def outlier_odds(parts: list[Residuals], steps: Array, least_excess: float) -> Array:
    """The log-odds that each track is an outlier. `steps` counts its steps in all windows, suspect there or not."""
    tracks, counts, excess, unexplained = map(np.concatenate, zip(*parts, strict=True))
    size, suspects = len(steps), np.unique(tracks)
    counts, excess, unexplained = (
        np.bincount(tracks, values, size)[suspects] for values in (counts, excess, unexplained)
    )
    # A track of S steps has 2 S - 1 degrees of freedom, so a given ratio is the less likely by chance the longer it is.
    ratio = EVIDENCE_SLOPE * unexplained / counts * np.sqrt(2 * counts - 1) + EVIDENCE_OFFSET
    limit = EXCESS_SLOPE * (excess / steps[suspects] - np.log(least_excess))
    # The prior is the share of outliers in this input, so in a clean one badly tracked points keep their labels.
    odds, share = np.full(size, -np.inf), FIRST_SHARE
    for _ in range(SHARE_ROUNDS):
        easing = max(np.log(share / RARE), 0)
        odds[suspects] = np.minimum(ratio + np.log(share / (1 - share)), limit + easing)
        share = (np.count_nonzero(odds[suspects] > 0) + 0.5) / (size + 1)
    return odds
