"""A clip's point tracks: chained optical flow, after Sundaram, Brox and Keutzer (ECCV 2010).

A track ends where the flow there and back disagree, where its colour changes, where its patch does not bear its
motion out, and at a cut between shots.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.observations import Observations
from ssc_cli.resources import single_threaded_opencv
from ssc_cli.threads import in_order
from ssc_cli.video.black_bars import picture_box
from ssc_cli.video.clip import MOST_THREADS, Box, Size
from ssc_cli.video.flow import Flow, flow_between
from ssc_cli.video.patches import refined, unfounded
from ssc_cli.video.seeds import Candidates, Grid
from ssc_cli.video.working_size import inside, rescale, sample, shrink, working_size

_SHORTEST_TRACK = 3  # Frames. Flow that passes the checks only once is too often wrong.
_ROUND_TRIP, _ROUND_TRIP_SHARE = 0.7, 0.2  # The error allowed there and back: pixels, and a share of the way.
_COLOUR_CHANGE = 20.0  # From the track's recent colour, in OpenCV's 8-bit CIELAB.
_COLOUR_WEIGHTS = np.array([0.6, 1, 1], np.float32)  # Lightness counts for less, since shade changes it.
_COLOUR_RENEWAL = 0.25
# A fast thing blurs and turns, so its tracks get up to this much more of the last two limits.
_EXTRA_SHARE, _EXTRA_COLOUR = 0.2, 12.0
# That starts at _FAST pixels off the dominant motion, and is full _FASTER pixels further on. Where the scene has
# parallax, the start rises by _PARALLAX times the frame's median departure.
_FAST, _FASTER, _PARALLAX = 1.0, 3.0, 25.0
_LEAST_SURVIVAL = 0.2  # A step that fewer tracks survive is a cut.


class _Picture(NamedTuple):
    grey: Array
    lab: Array


class _Step(NamedTuple):
    """What two consecutive frames give, whatever the tracks are."""

    before: _Picture
    after: _Picture
    box: Box
    flow: Flow
    candidates: Candidates


class _Points(NamedTuple):
    """The tracks in one frame, oldest first."""

    ids: Array
    xy: Array
    colours: Array
    speed: Array
    """From 0 to 1: how far its last step departed from the dominant motion."""

    def take(self, rows: Array) -> "_Points":
        return _Points(*(values.take(rows, axis=0) for values in self))


def follow(images: Iterable[Array], clip_size: Size, threads: int = 1) -> tuple[Observations, Array]:
    """The tracks through RGB images, and their colours in CIELAB.

    Positions are in the clip's pixels, with y downwards and the top left pixel's centre at (0, 0).
    """
    size = working_size(clip_size)
    with single_threaded_opencv():
        return _by_track(list(_by_frame(images, size, threads)), size, clip_size)


def _by_frame(images: Iterable[Array], size: Size, threads: int) -> Iterator[_Points]:
    """Each frame's points, with the colours under them as bytes."""
    grid, started = Grid(size), 0
    pictures = (_picture(shrink(image, size)) for image in images)
    points = _Points(np.empty(0, np.int32), *(np.empty((0, *shape), np.float32) for shape in ((2,), (3,), ())))
    step = None
    for step in in_order(partial(_step, grid), pairwise(pictures), threads=min(threads, MOST_THREADS)):
        new = step.candidates.away_from(points.xy)
        ids = started + np.arange(len(new), dtype=np.int32)
        born = ids, new, sample(step.before.lab, new), np.zeros(len(new), np.float32)
        points = _Points(*map(np.concatenate, zip(points, born, strict=True)))
        started += len(new)
        yield points._replace(colours=sample(step.before.lab, points.xy))
        points = _advance(points, step)
        points = points.take(grid.uncrowded(points.xy))
    if step is None:
        raise InputError("motion needs at least 2 frames, and fewer could be decoded")
    yield points._replace(colours=sample(step.after.lab, points.xy))


def _picture(image: Array) -> _Picture:
    blurred = cv2.GaussianBlur(image, (3, 3), 0)
    return _Picture(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.cvtColor(blurred, cv2.COLOR_RGB2Lab))


def _step(grid: Grid, pair: tuple[_Picture, _Picture]) -> _Step:
    before, after = pair
    box = picture_box(before.grey, after.grey)
    flow = flow_between(before.grey, after.grey, box)
    return _Step(before, after, box, flow, Candidates(grid, before.grey, after.grey, flow.forward, box))


def _advance(points: _Points, step: _Step) -> _Points:
    """The points that can be followed into the next frame."""
    if not len(points.ids):
        return points
    there = sample(step.flow.forward, points.xy)
    xy = points.xy + there
    miss = there + sample(step.flow.backward, xy)
    xy = refined(step.before.grey, step.after.grey, points.xy, xy)
    change = sample(step.after.lab, xy) - points.colours
    homography = step.candidates.homography
    usual = xy if homography is None else cv2.perspectiveTransform(points.xy[None], homography)[0]
    departure = np.sqrt(_squared(xy - usual))
    speed = np.clip((departure - _FAST - _PARALLAX * np.median(departure)) / _FASTER, 0, 1)
    alive = (
        inside(xy, step.box)
        & (_squared(miss) < _ROUND_TRIP**2 + (_ROUND_TRIP_SHARE + _EXTRA_SHARE * speed) ** 2 * _squared(there))
        & (_squared(change * _COLOUR_WEIGHTS) < (_COLOUR_CHANGE + _EXTRA_COLOUR * speed) ** 2)
    )
    if alive.sum() < _LEAST_SURVIVAL * len(alive):
        alive[:] = False
    alive &= ~unfounded(step.before.grey, step.after.grey, points.xy, xy, usual)
    return _Points(points.ids, xy, points.colours + _COLOUR_RENEWAL * change, speed).take(np.flatnonzero(alive))


def _squared(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)


def _by_track(seen: list[_Points], size: Size, clip_size: Size) -> tuple[Observations, Array]:
    """The observations of the tracks that are long enough, and their mean colours.

    Both are rounded to float32, as they are saved, so that saved tracks give the same labels.
    """
    lengths = np.bincount(np.concatenate([points.ids for points in seen]))
    kept = lengths >= min(_SHORTEST_TRACK, len(seen))
    for points in seen:
        kept[points.ids[points.speed > 0.5]] = True  # A fast thing may have no longer ones.
    if not kept.any():
        raise InputError("no point can be followed: the frames are blank, or do not show one scene in order")
    new_ids, starts = np.cumsum(kept) - 1, np.append(0, np.cumsum(lengths[kept]))
    frame, xy = np.empty(starts[-1], np.int32), np.empty((starts[-1], 2))
    next_row, colours = starts[:-1].copy(), np.zeros((len(starts) - 1, 3))
    for index, points in enumerate(seen):
        points = points.take(np.flatnonzero(kept[points.ids]))
        ids = new_ids[points.ids]
        frame[next_row[ids]], xy[next_row[ids]] = index, rescale(points.xy, size, clip_size).astype(np.float32)
        next_row[ids] += 1
        colours[ids] += points.colours
    lab = colours / lengths[kept, None] * [100 / 255, 1, 1] - [0, 128, 128]
    return Observations(starts, frame, xy, len(seen)), lab.astype(np.float32)
