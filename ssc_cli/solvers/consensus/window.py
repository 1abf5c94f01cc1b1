"""The sampled tracks of one window, its noise, and the motions fitted to sets of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssc_cli.clustering.kmeans import kmeans
from ssc_cli.model import Array
from ssc_cli.solvers.consensus.motion import Misfits, Motion, Scales, fit_motion, measure_tracks
from ssc_cli.solvers.consensus.sampling import Sample
from ssc_cli.solvers.consensus.schedule import Span
from ssc_cli.solvers.consensus.shape import Shape, shape_of
from ssc_cli.solvers.consensus.steps import mean_positions, mean_squared_lengths, squared_lengths, step_counts

FRESH_ROUNDS, ONWARD_ROUNDS, THOROUGH_ROUNDS = 8, 2, 20
RESOLUTION = 0.0003  # In normalised units, about a tenth of a pixel. Smaller errors say nothing about motion.
EXACT = 1e-12  # The least variance: single precision resolves no finer.
PATCHES, PATCH_SIZE, PATCH_ROUNDS = 8, 12, 4  # Of the fits that measure the noise.
WILD_STEP = 0.5  # A quarter of the image; a longer step counts as this long in the window's mean.
CLEAR = 20.0  # The ratio of step to noise at which a window is half faint.
# The weights in a track's cost. In a faint window the noise hides part of every misfit, so what shows counts more.
LIKELIHOOD, FAINT_GAIN, PARALLAX_COST = 0.21, 8.0, 0.55
# Neighbours go the same way if their steps differ by less than this share of a step, plus this many times the noise.
SAME_WAY, SAME_NOISE = 0.4, 5.0
REACH = 12  # Only so many of a track's nearest can be its companions.
EDGE_WEIGHT = 10  # In choosing the background, a track at the edge of the image counts this many times more.
FEWEST_MEMBERS, FEWEST_SHARE = 6, 0.05  # A group with less than both of a window's tracks has no motion there.


class Tolerance(NamedTuple):
    """What is added to each track's variance, so that a closer fit earns nothing."""

    noise: float
    """A share of the window's noise variance."""
    step: float
    """A share of the track's own step, for what the model leaves out, such as the lens."""


@dataclass(frozen=True, eq=False)
class Body:
    """A set of a window's tracks with the motion fitted to them."""

    motion: Motion
    size: int
    weight: float
    """Its tracks, with brief ones counting for less, as their evidence does."""
    shape: Shape
    steps: Array
    floors: Array
    scales: Scales

    @cached_property
    def costs(self) -> Array:
        """Of every track of the window under this motion."""
        return measure_tracks(self.steps, self.floors, self.motion, self.scales).costs

    @property
    def extent(self) -> float:
        """The body with the largest extent is taken for the background."""
        return self.shape.area * (self.size + EDGE_WEIGHT * self.shape.at_edge) ** 0.5


class Window:
    def __init__(self, span: Span, sample: Sample, tolerance: Tolerance, rng: np.random.Generator) -> None:
        self.span, self.tolerance = span, tolerance
        self.tracks, self.steps, self.near, self.at_edge, self.coverage = sample
        self.counts = step_counts(self.steps)
        observed = max(1.0, float(self.counts.sum()))
        self.length = observed / len(self)  # Steps per track.
        self.presence = np.minimum(self.counts / self.length, 1)
        self.centres = mean_positions(self.steps)
        step = float(np.minimum(squared_lengths(self.steps), WILD_STEP**2).sum()) / observed + EXACT
        self.noise = self._noise(Scales(step, EXACT, 1.0, 0.0), rng)
        self.faintness = 1 / (1 + (step / self.noise) ** 0.5 / CLEAR)
        """Near 0 where steps are far longer than the noise, and near 1 where they barely rise above it."""
        likelihood = LIKELIHOOD * (1 + FAINT_GAIN * self.faintness)
        self.scales = Scales(step, EXACT + RESOLUTION**2 + tolerance.noise * self.noise, likelihood, PARALLAX_COST)
        self.floors = self._floors(self.steps)
        limits = SAME_WAY**2 * mean_squared_lengths(self.steps) + SAME_NOISE**2 * self.noise
        same_way, itself = self.near.differences[:, :REACH] < limits[:, None], np.arange(len(self))
        self.companions = np.where(same_way, self.near.indices[:, :REACH], itself[:, None])
        """Each track's neighbours that go its way, with the track itself in place of the others."""
        self._bodies: dict[bytes, Body] = {}
        self._thorough: set[bytes] = set()

    def __len__(self) -> int:
        return len(self.tracks)

    def fit(self, members: Array, start: Body | None = None) -> Body:
        """The body of the tracks marked in `members`. The search often meets a set again, so fits are remembered."""
        key = members.tobytes()
        if key not in self._bodies:
            self._bodies[key] = self._fit(members, *((FRESH_ROUNDS, None) if start is None else (ONWARD_ROUNDS, start)))
        return self._bodies[key]

    def fit_thoroughly(self, members: Array) -> Body:
        """The better of the usual fit and a longer fresh one, which escapes most of its local minima."""
        key = members.tobytes()
        if key not in self._thorough:
            self._thorough.add(key)
            fits = self.fit(members), self._fit(members, THOROUGH_ROUNDS, None)
            self._bodies[key] = min(fits, key=lambda body: body.motion.misfit)
        return self._bodies[key]

    def keep_only(self, bodies: list[Body]) -> None:
        """Forget the other fits, which would add up over a long clip."""
        self._bodies = {key: body for key, body in self._bodies.items() if body in bodies}
        self._thorough.clear()

    def bodies_of(self, labels: Array) -> tuple[Array, list[Body]]:
        """The groups that have a motion here, and their bodies, given labels for all the problem's tracks."""
        own = labels[self.tracks]
        groups, sizes = np.unique(own, return_counts=True)
        groups = groups[sizes >= min(FEWEST_MEMBERS, FEWEST_SHARE * len(self), sizes.max())]
        return groups, [self.fit(own == group) for group in groups]

    def measure(self, steps: Array, bodies: list[Body]) -> list[Misfits]:
        """Other tracks' steps between the same frames, under each body's motion."""
        floors = self._floors(steps)
        return [measure_tracks(steps, floors, body.motion, self.scales) for body in bodies]

    def _fit(self, members: Array, rounds: int, start: Body | None) -> Body:
        indices = members.nonzero()[0]
        motion = fit_motion(self.steps, self.floors, indices, self.scales, rounds, start.motion if start else None)
        shape = shape_of(indices, motion.parallax, self.centres, self.near.indices, self.companions, self.at_edge)
        return Body(
            motion, len(indices), float(self.presence[indices].sum()), shape, self.steps, self.floors, self.scales
        )

    def _floors(self, steps: Array) -> Array:
        return (self.scales.floor + self.tolerance.step**2 * mean_squared_lengths(steps)).astype(np.float32)

    def _noise(self, scales: Scales, rng: np.random.Generator) -> float:
        """The median variance left by motions fitted to small patches of the image, most of which hold one motion."""
        patch = kmeans(self.centres, min(PATCHES, 1 + len(self) // PATCH_SIZE), rng, starts=1).labels
        variances, floors = np.zeros(len(self)), np.full(len(self), EXACT, np.float32)
        for label in np.unique(patch):
            members = np.flatnonzero(patch == label)
            variances[members] = fit_motion(self.steps, floors, members, scales, PATCH_ROUNDS).variance
        return float(np.median(variances))
