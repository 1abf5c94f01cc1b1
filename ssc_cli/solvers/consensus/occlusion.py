"""One label for a thing that passes behind another: its tracks end there, and new ones start where it was heading."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.merging import merged
from ssc_cli.solvers.consensus.steps import NEXT_X, NEXT_Y, SEEN, X, Y
from ssc_cli.solvers.consensus.window import Window

FEWEST_SEEN, IN_VIEW = 3, 0.25  # A group is in view with this many tracks, and this share of the most that it has.
END_STEPS = 4  # Its state at either end is the mean over this many steps.
# The time between two groups, in units of the shorter life: they may overlap while both ends of a thing show.
EARLIEST, LATEST = -0.5, 1.5
VELOCITY_ERROR = 0.4  # Against the background, as a share of the sum of both speeds.
POSITION_ERROR = 0.6  # As a share of the sum of both radii.
SIZE_RATIO = 2.7


class _State(NamedTuple):
    """Of a group, in one step or in several: each array may have a leading axis."""

    frame: Array
    seen: Array
    radius: Array
    position: Array
    velocity: Array
    relative_velocity: Array
    """Less the background's."""


class _Life(NamedTuple):
    group: int
    shot: int
    first: float
    last: float
    radius: float
    start: _State
    end: _State


def rejoined(windows: Sequence[Window], labels: Array, still: list[int]) -> Array:
    """The labels with each mover that continues an earlier one merged into it. `still` lists the backgrounds."""
    lives = sorted(_lives(windows, labels, still), key=lambda life: life.first)
    merges: dict[int, int] = {}
    open_ended: list[_Life] = []
    for life in lives:
        open_ended = [
            earlier
            for earlier in open_ended
            if earlier.shot == life.shot and life.first - earlier.last <= LATEST * (earlier.last - earlier.first)
        ]
        mismatches = [_mismatch(earlier, life) for earlier in open_ended]
        if min(mismatches, default=np.inf) < 1:
            continued = open_ended.pop(np.argmin(mismatches)).group
            merges[life.group] = merges.get(continued, continued)
        open_ended.append(life)
    return merged(labels, merges)


def _mismatch(earlier: _Life, later: _Life) -> float:
    """Under 1 if `later` looks like the same thing, having gone on at the same velocity."""
    end, start, norm = earlier.end, later.start, np.linalg.norm
    gap = (later.first - earlier.last) / min(earlier.last - earlier.first, later.last - later.first)
    if not EARLIEST <= gap <= LATEST or abs(np.log(earlier.radius / later.radius)) > np.log(SIZE_RATIO):
        return np.inf
    expected = end.position + (start.frame - end.frame) * (end.velocity + start.velocity) / 2
    speeds = norm(end.relative_velocity) + norm(start.relative_velocity)
    return max(
        float(norm(expected - start.position) / (POSITION_ERROR * (earlier.radius + later.radius))),
        float(norm(end.relative_velocity - start.relative_velocity) / (VELOCITY_ERROR * speeds + 1e-30)),
    )


def _lives(windows: Sequence[Window], labels: Array, still: list[int]) -> Iterator[_Life]:
    seen: dict[tuple[int, int], list[_State]] = defaultdict(list)
    for window in windows:
        own = labels[window.tracks]
        background = _states(window, np.isin(own, still), np.zeros(2)).velocity
        for group in np.setdiff1d(own, still).tolist():
            seen[group, window.span.shot].append(_states(window, own == group, background))
    for (group, shot), parts in seen.items():
        states = _State(*map(np.concatenate, zip(*parts, strict=True)))
        steps = np.flatnonzero(states.seen >= max(FEWEST_SEEN, IN_VIEW * states.seen.max()))
        steps = steps[states.frame[steps].argsort()]
        if len(steps) and (first := states.frame[steps[0]]) < (last := states.frame[steps[-1]]):
            start, end = (
                _State(*(row[some].mean(axis=0) for row in states)) for some in (steps[:END_STEPS], steps[-END_STEPS:])
            )
            yield _Life(group, shot, first, last, states.radius[states.seen.argmax()] + 1e-9, start, end)


def _states(window: Window, members: Array, background: Array) -> _State:
    steps, frames = window.steps[..., members], window.span.frames
    counts = steps[:, SEEN].sum(axis=1)
    means = steps.sum(axis=2) / np.maximum(counts, 1)[:, None]
    position = means[:, [X, Y]]
    squares = (steps[:, [X, Y]] ** 2).sum(axis=(1, 2)) / np.maximum(counts, 1) - (position**2).sum(axis=1)
    velocity = (means[:, [NEXT_X, NEXT_Y]] - position) / np.diff(frames)[:, None]
    return _State(frames[:-1], counts, np.sqrt(np.maximum(squares, 0)), position, velocity, velocity - background)
