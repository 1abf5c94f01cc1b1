"""What the patch around a point says of its motion. Dense flow is smooth, so it bleeds past edges; a patch is not."""

import cv2
import numpy as np

from ssc_cli.model import Array

_WINDOW = (7, 7)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.03)
_LEAST_CORNER = 0.003  # In OpenCV's unit. On a plainer patch, the flow is the better guess.
_LONGEST_CORRECTION = 1.5  # Pixels.
_OFFSETS = np.mgrid[-2:3, -2:3].reshape(2, -1).T.astype(np.float32)
_LEAST_DEPARTURE = 0.7  # Pixels.
_LEAST_GAIN = 0.3  # Grey levels.


def refined(before: Array, after: Array, xy: Array, moved: Array) -> Array:
    """`moved` after a few steps of Lucas and Kanade's method, where they end nearby."""
    options = {"flags": cv2.OPTFLOW_USE_INITIAL_FLOW, "minEigThreshold": _LEAST_CORNER, "criteria": _STOP}
    better, found, _ = cv2.calcOpticalFlowPyrLK(before, after, xy, moved.copy(), winSize=_WINDOW, maxLevel=0, **options)
    trusted = (found[:, 0] > 0) & (np.hypot(*(better - moved).T) < _LONGEST_CORRECTION)
    return np.where(trusted[:, None], better, moved)


def unfounded(before: Array, after: Array, xy: Array, moved: Array, usual: Array) -> Array:
    """(n,) true where a point departs from the dominant motion, `usual`, though that explains its patch as well.

    Such is a plain road beside a car, which the flow drags along.
    """
    result = np.zeros(len(xy), bool)
    if (departing := np.hypot(*(usual - moved).T) > _LEAST_DEPARTURE).any():
        here, after = _patches(before.astype(np.float32), xy[departing]), after.astype(np.float32)
        own, other = (np.abs(_patches(after, there[departing]) - here).mean(axis=1) for there in (moved, usual))
        result[departing] = other < own + _LEAST_GAIN
    return result


def _patches(grey: Array, xy: Array) -> Array:
    return cv2.remap(grey, xy[:, None] + _OFFSETS, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
