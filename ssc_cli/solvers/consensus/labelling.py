"""From the groups found on the windows' samples to a label for every track, in time linear in the observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.model import Array
from ssc_cli.observations import Observations
from ssc_cli.solvers.consensus.colours import colour_scores, colour_weights
from ssc_cli.solvers.consensus.neighbourhood import NEIGHBOURS, NONE, neighbours
from ssc_cli.solvers.consensus.outliers import Residuals, outlier_odds, residuals
from ssc_cli.solvers.consensus.sampling import Sample
from ssc_cli.solvers.consensus.schedule import Schedule
from ssc_cli.solvers.consensus.steps import NEXT_X, SEEN, X, make_steps, positions_at, step_counts
from ssc_cli.solvers.consensus.voting import Block, evidence, summed, vote
from ssc_cli.solvers.consensus.window import Window
from ssc_cli.threads import Map

BLOCK_STEPS = 30_000  # A block of tracks with this many steps stays in the processor's cache.
CLOSE = 2.0  # A smaller margin, for each window of a track's life, is a close call: votes could overturn it.
SUSPECT = 2.0  # Only tracks with this many times a typical error are examined as outliers.


class Labelling(NamedTuple):
    labels: Array
    """The best group, for outliers too; -1 for a track that no window sees."""
    margins: Array
    """Over the second-best group."""
    outlier_odds: Array

    @property
    def unplaced(self) -> Array:
        """Whether each track is in no group."""
        return (self.outlier_odds > 0) | (self.labels < 0)


@dataclass(frozen=True)
class Labeller:
    tracks: Observations
    schedule: Schedule
    sampled: Array
    """A label for every track that some window sampled, and -1 for the others."""
    refinement: float
    """How many times closer the frames of the second measurement lie."""
    outlier_ratio: float
    colours: Array | None

    def label(self, windows: Sequence[Window], graph: csr_array, each: Map) -> Labelling:
        """Every track is measured against the windows' motions. Close calls also get closer frames, and votes."""
        size = len(self.tracks)
        shape = (size, self.sampled.max() + 1)
        jobs = [(window, block) for window in windows for block in _blocks(window.span.tracks, window)]
        blocks, suspects, counts = zip(*each(lambda job: self._measure(*job), jobs), strict=True)
        scores = summed(blocks, shape)
        measured = np.concatenate([tracks for _, tracks in jobs])
        steps = np.bincount(measured, np.concatenate(counts), size)
        lifetimes = np.bincount(measured, minlength=size)  # In windows.
        close = vote(scores)[1] < CLOSE * lifetimes

        # A window that has finer ones inside it has been measured on closer frames already.
        levels = [window.span.level for window in windows]
        finest = [level >= following for level, following in zip(levels, [*levels[1:], 0], strict=True)]
        calls = [window.span.tracks[close[window.span.tracks]] for window in windows]
        second = [block for part in each(self._measure_closer, windows, calls, finest) for block in part]
        links = summed(each(self._links, windows, calls), (size, size))
        scores = summed([*blocks, *second], shape) if second else scores
        links = graph + links
        if self.colours is not None:
            scores.data += colour_scores(scores, self.colours, self.sampled, lifetimes)
            links.data = colour_weights(links, self.colours)
        return Labelling(*vote(scores, links), outlier_odds(list(suspects), steps, self.outlier_ratio))

    def _measure(self, window: Window, tracks: Array) -> tuple[Block, Residuals, Array]:
        groups, bodies = window.bodies_of(self.sampled)
        steps = make_steps(positions_at(self.tracks, tracks, window.span.frames))
        counts, fits = step_counts(steps), window.measure(steps, bodies)
        costs = np.column_stack([fit.costs for fit in fits])
        best = costs.argmin(axis=1)
        typical = np.array([np.median(body.motion.variances) for body in bodies])[best]
        variances = np.array([fit.variances for fit in fits])[best, np.arange(len(best))]
        suspect = np.flatnonzero((variances > SUSPECT**2 * typical) & (counts > 0))
        errors = np.array([fit.errors[:, suspect] for fit in fits])[best[suspect], :, np.arange(len(suspect))].T
        found = residuals(tracks[suspect], steps[..., suspect], errors, typical[suspect], window.scales.floor)
        return evidence(tracks, groups, costs, counts / window.length), found, counts

    def _measure_closer(self, window: Window, tracks: Array, finest: bool) -> list[Block]:
        span = window.span
        stride = max(1, int(span.stride / self.refinement))
        if not finest or stride >= span.stride or not len(tracks):
            return []
        frames = self.schedule.key_frames(span.frames[0], span.frames[-1], stride)
        steps = make_steps(positions_at(self.tracks, window.tracks, frames))
        sample = Sample(window.tracks, steps, window.near, window.at_edge, window.coverage)
        finer = Window(span._replace(frames=frames), sample, window.tolerance, np.random.default_rng(0))
        return [self._measure(finer, block)[0] for block in _blocks(tracks, finer)]

    def _links(self, window: Window, tracks: Array) -> Block:
        """From tracks outside the window's sample to its nearest ones, the stronger the more alike they move."""
        tracks = np.setdiff1d(tracks, window.tracks, assume_unique=True)
        steps = make_steps(positions_at(self.tracks, tracks, window.span.frames))
        counts = step_counts(steps)
        presence = np.minimum(1, np.maximum(counts, 1) / window.length)
        # A track that makes no step stands still, at its first position, in the step in which it appears.
        idle = np.flatnonzero(counts == 0)
        first = self.tracks.starts[tracks[idle]]
        step = np.clip(window.span.frames.searchsorted(self.tracks.frame[first], "right") - 1, 0, len(steps) - 1)
        for axis in range(2):
            steps[step, X + axis, idle] = steps[step, NEXT_X + axis, idle] = self.tracks.xy[first, axis]
        steps[step, SEEN, idle] = 1
        near = neighbours(steps, window.steps)
        scale = np.sort(near.differences, axis=1)[:, NEIGHBOURS // 3, None] + window.noise
        weights = np.exp(-np.sqrt(near.differences / scale))
        weights[idle] = 1 / np.arange(1, NEIGHBOURS + 1)
        weights *= near.differences < NONE
        weights *= presence[:, None] / (weights.sum(axis=1, keepdims=True) + 1e-30)
        return Block(tracks[:, None], window.tracks[near.indices], weights)


def _blocks(tracks: Array, window: Window) -> Iterator[Array]:
    size = max(256, BLOCK_STEPS // len(window.steps))
    return (tracks[first : first + size] for first in range(0, len(tracks), size))
