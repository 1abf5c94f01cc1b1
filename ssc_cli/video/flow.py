"""Dense optical flow between two frames, by dense inverse search (Kroeger et al., ECCV 2016)."""

import threading
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.model import Array
from ssc_cli.video.clip import MOST_THREADS, Box


class Flow(NamedTuple):
    forward: Array
    """(height, width, 2): where each pixel of the first frame goes."""
    backward: Array
    """The same from the second frame. It only checks `forward`, so it is left unrefined."""


def flow_between(first: Array, second: Array, box: Box) -> Flow:
    """From two grey images, within the `box` of rows and columns. Outside it, the flow repeats that at its edge."""
    rows, columns = box
    margins = rows.start, len(first) - rows.stop, columns.start, first.shape[1] - columns.stop
    first, second = np.ascontiguousarray(first[box]), np.ascontiguousarray(second[box])
    fields = _flow(first, second, refinements=3), _flow(second, first, refinements=0)
    return Flow(*(cv2.copyMakeBorder(field, *margins, cv2.BORDER_REPLICATE) for field in fields))


def _flow(first: Array, second: Array, refinements: int) -> Array:
    return _search(refinements, first.shape, threading.get_ident()).calc(first, second, None)


@lru_cache(maxsize=2 * MOST_THREADS)
def _search(refinements: int, shape: tuple[int, ...], thread: int) -> cv2.DISOpticalFlow:
    """One for each shape and thread, since it adapts to the first and holds buffers that are slow to make anew."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchStride(5)
    search.setGradientDescentIterations(8)
    search.setVariationalRefinementIterations(refinements)
    return search
