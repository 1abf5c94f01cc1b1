"""What one frame says of each pixel: the log odds that it moves, and to which mover it would belong.

The odds add up six cues: the labels of the tracks, spread up to the image's edges; how long the moving ones last; the
pixel's distance from the nearest of them; its colour; how badly the background's motion explains it; and how well the
movers' motion does. Water and shadows fail the second and the last.
"""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.model import Array
from ssc_cli.video.clip import Box, Size
from ssc_cli.video.colour_model import ColourModel
from ssc_cli.video.labelled_tracks import BACKGROUND, LabelledTracks, Points
from ssc_cli.video.smoothing import Smoother, colour_distance

STEP = 2  # Frames to the images that the motions are checked against.
CERTAIN = 3.0  # Log odds are clipped here, so that no pixel outvotes a region.
_VOTES, _LIFETIME, _DISTANCE, _COLOUR, _BACKGROUND_MOTION, _OWN_MOTION = 2.3, 1.9, -0.125, 1.75, 2.2, -1.1
_MARGIN = 30  # Pixels around the moving tracks that may belong to a mover.
_EDGE_SCALE, _VOTE_SPREAD = 2.6, 3000.0
_NOISE = 2.0  # Of a colour distance between frames.


class Evidence(NamedTuple):
    """Every array covers `box` alone."""

    box: Box
    log_odds: Array
    movers: Array
    """The label that each pixel would take."""
    origins: Array | None
    """Where each pixel was a frame ago, if it moves."""
    smoother: Smoother


def gather(tracks: LabelledTracks, colours: ColourModel, frame: int, images: Mapping[int, Array]) -> Evidence | None:
    """`images` holds this frame and those up to STEP from it, in CIELAB. None stands for a frame without movers."""
    points = tracks.at(frame)
    moving, still = points.where(points.values != BACKGROUND), points.where(points.values == BACKGROUND)
    if not len(moving.rows):
        return None
    left, top = np.maximum(moving.xy.min(axis=0) - _MARGIN, 0).astype(int)
    right, bottom = np.minimum(moving.xy.max(axis=0) + _MARGIN, tracks.size).astype(int)
    box = slice(top, bottom), slice(left, right)
    image = images[frame][box]
    smoother = Smoother(image, _EDGE_SCALE)

    labels = np.unique(moving.values)
    marks = _marks(points, points.values.astype(np.int16), -1, tracks.size)[box]
    lifetimes = _marks(moving, tracks.lifetimes[tracks.track[moving.rows]], 0, tracks.size)[box]
    lifetime, against, *votes = smoother(_VOTE_SPREAD, lifetimes, *(marks == value for value in (BACKGROUND, *labels)))
    movers, most = np.full(image.shape[:2], labels[0]), votes[0]
    for label, vote in zip(labels[1:], votes[1:], strict=True):
        movers[vote > most], most = label, np.maximum(vote, most)
    in_favour = sum(votes[1:], votes[0])
    voters = in_favour + against + 1e-12
    lead = (in_favour - against) / voters

    distance = cv2.distanceTransform((marks <= BACKGROUND).view(np.uint8), cv2.DIST_L2, 3)
    log_odds = _VOTES * lead + _LIFETIME * lifetime / voters + _DISTANCE * distance
    log_odds += _COLOUR * colours.log_odds(frame, image)
    if changes := _changes(tracks, still, frame, images, box):
        residual = np.minimum(changes[0], changes[-1])  # Background beside a mover is hidden on one side only.
        if len(of_background := residual[::4, ::4][lead[::4, ::4] < 0]):
            typical = np.median(of_background)
            log_odds += _BACKGROUND_MOTION * np.log(residual / typical)
            if changes := _changes(tracks, moving, frame, images, box):
                log_odds += _OWN_MOTION * np.log(np.maximum(changes[0], changes[-1]) / typical)
    return Evidence(box, log_odds.clip(-CERTAIN, CERTAIN), movers, tracks.destinations(moving, -1, box), smoother)


def _marks(points: Points, values: Array, elsewhere: int, size: Size) -> Array:
    """An image with each point's value at its pixel."""
    marks = np.full(size[::-1], elsewhere, values.dtype)
    column, row = np.rint(points.xy).astype(np.intp).T
    marks[row, column] = values
    return marks


def _changes(tracks: LabelledTracks, points: Points, frame: int, images: Mapping[int, Array], box: Box) -> list[Array]:
    """Each pixel's change of colour if it moves as `points` do: to an earlier frame and to a later, if they last."""
    changes = []
    for other in {max(frame - STEP, min(images)), min(frame + STEP, max(images))} - {frame}:
        if (destinations := tracks.destinations(points, other - frame, box)) is not None:
            there = cv2.remap(images[other], destinations, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            changes.append(cv2.boxFilter(colour_distance(images[frame][box], there), cv2.CV_32F, (3, 3)) + _NOISE)
    return changes
