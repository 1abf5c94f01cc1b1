"""What every source of frames offers, and the limits that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array

Size = tuple[int, int]
"""Width and height in pixels."""
Box = tuple[slice, slice]
"""Rows and columns."""

FEWEST_FRAMES, MOST_FRAMES = 2, 10_000
SHORTEST_SIDE, LONGEST_SIDE = 32, 8192
MOST_THREADS = 8  # Each holds frames in memory, and the steps that must run in order leave no work for more.
DEFAULT_RATE = 24  # Frames a second, where the source has no times.


class Frame(NamedTuple):
    image: Array
    """(height, width, 3) RGB bytes."""
    seconds: float


class Clip(ABC):
    """Frames that can be read any number of times, one after another."""

    def __init__(self, size: Size, count: int, chosen: slice) -> None:
        check_size(size)
        self.size = size
        """As displayed."""
        self.count = count
        self.numbers = range(count)[chosen]
        """The chosen frames, counted from 0. A video may decode to fewer, since not every packet holds a picture."""
        if (chosen.stop or 0) > count or (chosen.start or 0) >= max(count, 1):
            raise InputError(f"the clip has {count:,} frames, numbered from 0; choose --frames within 0:{count}")
        if len(self.numbers) < FEWEST_FRAMES:
            raise InputError(f"motion needs at least {FEWEST_FRAMES} frames, and there are {len(self.numbers)}")
        if len(self.numbers) > MOST_FRAMES:
            raise InputError(
                f"{len(self.numbers):,} frames are past the limit of {MOST_FRAMES:,}; "
                f"take a part at a time, as in --frames 0:{MOST_FRAMES}"
            )

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """The chosen frames, upright and of the clip's size."""


class FrameArray(Clip):
    """(F, height, width) grey frames, or (F, height, width, 3 or 4) RGB or RGBA ones."""

    def __init__(self, images: Array, chosen: slice = slice(None)) -> None:
        if images.dtype.kind not in "uif" or images.ndim < 3 or images.shape[3:] not in {(), (1,), (3,), (4,)}:
            raise InputError(f"frames must be numbers of shape (F, height, width, 3), not {images.shape}")
        super().__init__((images.shape[2], images.shape[1]), len(images), chosen)
        self.images = images
        self.white = white_level(images[chosen])

    def frames(self) -> Iterator[Frame]:
        for number in self.numbers:
            yield Frame(as_rgb(self.images[number], self.white), number / DEFAULT_RATE)


def check_size(size: Size) -> None:
    if min(size) < SHORTEST_SIDE or max(size) > LONGEST_SIDE:
        raise InputError(
            f"the frames are {size[0]} x {size[1]} pixels, and each side must be from {SHORTEST_SIDE} to "
            f"{LONGEST_SIDE}; resize them"
        )


def white_level(pixels: Array) -> float:
    """The value of white: 255 for bytes, else the brightest, since 10- and 12-bit cameras fill a part of 16 bits."""
    if pixels.dtype == np.uint8:
        return 255.0
    darkest, brightest = float(pixels.min()), float(pixels.max())
    if not 0 <= darkest <= brightest < np.inf:
        raise InputError("the frames hold values that are negative or not finite; scale them from 0 to 1 or to 255")
    return brightest or 1.0


def as_rgb(image: Array, white: float) -> Array:
    if image.dtype != np.uint8:
        image = np.rint(np.clip(image * (255 / white), 0, 255)).astype(np.uint8)
    if image.shape[2:] in {(), (1,)}:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    return np.ascontiguousarray(image[..., :3])
