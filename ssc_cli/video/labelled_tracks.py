"""A clip's labelled tracks, frame by frame and at the working size."""

from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.model import Array
from ssc_cli.observations import Observations
from ssc_cli.video.clip import Box, Size
from ssc_cli.video.working_size import rescale, working_size

BACKGROUND, UNKNOWN = 0, 255  # As in DAVIS's masks. A mover's value is its label.
_LONG_LIFE = 0.75  # A quantile over a group's observations.
_CELL = 8  # Pixels between the nodes of an interpolated motion.


class Points(NamedTuple):
    rows: Array
    """Of the observations."""
    xy: Array
    values: Array
    """BACKGROUND, or a mover's label."""

    def where(self, kept: Array) -> "Points":
        return Points(*(values.compress(kept, axis=0) for values in self))


class LabelledTracks:
    def __init__(self, tracks: Observations, clip_size: Size, labels: Array, backgrounds: list[int]) -> None:
        """`labels` is (N,), with 0 for a track that says nothing. `backgrounds` lists the labels of static scenes."""
        self.tracks, self.clip_size, self.size = tracks, clip_size, working_size(clip_size)
        values = np.where(labels > 0, np.minimum(labels, UNKNOWN), UNKNOWN)
        self.values = np.where(np.isin(labels, backgrounds), BACKGROUND, values).astype(np.uint8)
        self.track = tracks.track()
        self.lifetimes = _relative_lifetimes(tracks.lengths(), self.values)
        self._by_frame = np.argsort(tracks.frame.astype(np.uint16), kind="stable").astype(np.int32)
        self._starts = np.append(0, np.cumsum(np.bincount(tracks.frame, minlength=tracks.frames)))

    def rows(self, first: int, stop: int) -> Array:
        """The observations of labelled tracks in these frames."""
        first, stop = np.clip([first, stop], 0, self.tracks.frames)
        rows = self._by_frame[self._starts[first] : self._starts[stop]]
        return rows[self.values[self.track[rows]] != UNKNOWN]

    def at(self, frame: int) -> Points:
        rows = self.rows(frame, frame + 1)
        return Points(rows, self._positions(rows), self.values[self.track[rows]])

    def destinations(self, points: Points, step: int, box: Box) -> Array | None:
        """(height, width, 2): where the box's pixels are `step` frames on, if they move as the nearest points do.

        None where no point's track lasts that long, as at a cut.
        """
        later = np.clip(points.rows + step, 0, len(self.track) - 1)
        lasting = (self.track[later] == self.track[points.rows]) & (later - points.rows == step)
        if not lasting.any():
            return None
        xy = points.xy.compress(lasting, axis=0)
        moves = self._positions(later[lasting]) - xy
        columns, rows = (side // _CELL + 1 for side in self.size)
        cells = (xy / _CELL).astype(np.intp) @ [1, columns]
        sums = [np.bincount(cells, weights, rows * columns) for weights in (*moves.T, None)]
        grid = np.stack(sums, axis=1, dtype=np.float32).reshape(rows, columns, 3)
        # Near points count most, and the mean of all fills what no blur reaches.
        overall = np.array(cv2.mean(grid)[:3], np.float32)
        grid = cv2.GaussianBlur(grid, (5, 5), 0.8) + 0.02 * cv2.GaussianBlur(grid, (17, 17), 3) + 1e-3 * overall
        motion = cv2.resize(grid[..., :2] / grid[..., 2:], None, fx=_CELL, fy=_CELL)[box]
        motion[..., 0] += np.arange(box[1].start, box[1].stop, dtype=np.float32)
        motion[..., 1] += np.arange(box[0].start, box[0].stop, dtype=np.float32)[:, None]
        return motion

    def _positions(self, rows: Array) -> Array:
        xy = rescale(self.tracks.xy.take(rows, axis=0), self.clip_size, self.size)
        return xy.clip(0, np.subtract(self.size, 1))  # Noise that was added to a track may take it off the image.


def _relative_lifetimes(lengths: Array, values: Array) -> Array:
    """(N,) the logarithm of each track's length over that of a long-lived one in its group.

    Groups are not compared, since all of a fast thing's tracks are short.
    """
    lengths, long_lives = np.maximum(lengths, 1), np.ones(UNKNOWN + 1)
    for value in np.unique(values):
        own = lengths[values == value]
        long_lives[value] = np.quantile(own, _LONG_LIFE, weights=own, method="inverted_cdf")
    return np.log(lengths / long_lives[values], dtype=np.float32)
