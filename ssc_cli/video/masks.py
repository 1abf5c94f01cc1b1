"""A mask for every frame of a clip, from any solver's labels of its tracks."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from ssc_cli.model import Array
from ssc_cli.threads import in_order
from ssc_cli.video.clip import Clip, Frame, Size
from ssc_cli.video.colour_model import ColourModel
from ssc_cli.video.evidence import CERTAIN, STEP, Evidence, gather
from ssc_cli.video.labelled_tracks import BACKGROUND, LabelledTracks
from ssc_cli.video.working_size import shrink

_MEMORY = 0.3  # The weight of the frames before, carried along the movers' motion.
_SPREAD = 850.0


class Masked(NamedTuple):
    """A frame, and what is known of its pixels before the last smoothing."""

    frame: Frame
    evidence: Evidence | None

    def mask(self, working: Size) -> Array:
        """(height, width) bytes at the frame's size: BACKGROUND, or a mover's label."""
        height, width = self.frame.image.shape[:2]
        if self.evidence is None:
            return np.full((height, width), BACKGROUND, np.uint8)
        log_odds, movers = np.full(working[::-1], -CERTAIN, np.float32), np.zeros(working[::-1], np.uint8)
        log_odds[self.evidence.box] = self.evidence.smoother(_SPREAD, self.evidence.log_odds)[0]
        movers[self.evidence.box] = self.evidence.movers
        # Enlarging the odds, not the mask, gives outlines without steps.
        levels = cv2.convertScaleAbs(log_odds, alpha=127 / CERTAIN, beta=127.5)
        moving = cv2.threshold(cv2.resize(levels, (width, height)), 127, 255, cv2.THRESH_BINARY)[1]
        return moving & cv2.resize(movers, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def masked_frames(clip: Clip, tracks: LabelledTracks, colours: Array, threads: int = 1) -> Iterator[Masked]:
    """`colours` is each track's, in CIELAB. Only a few frames are in memory at a time."""
    before = None
    judge = partial(_judge, tracks, ColourModel(tracks, colours))
    for frame, evidence in in_order(judge, _with_neighbours(clip.frames(), tracks.size), threads=threads):
        if evidence is None:
            before = None
        else:
            if before is not None and evidence.origins is not None:
                carried = cv2.remap(before, evidence.origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                evidence = evidence._replace(log_odds=(1 - _MEMORY) * evidence.log_odds + _MEMORY * carried)
            before = np.full(tracks.size[::-1], -CERTAIN, np.float32)
            before[evidence.box] = evidence.log_odds
        yield Masked(frame, evidence)


def _judge(tracks: LabelledTracks, colours: ColourModel, window: tuple[int, Frame, dict[int, Array]]) -> Masked:
    index, frame, images = window
    return Masked(frame, gather(tracks, colours, index, images))


def _with_neighbours(frames: Iterable[Frame], size: Size) -> Iterator[tuple[int, Frame, dict[int, Array]]]:
    """Each frame's index, the frame, and the small CIELAB images up to STEP either side, by their indices."""
    waiting, images = {}, {}
    for index, frame in enumerate(frames):
        waiting[index], images[index] = frame, cv2.cvtColor(shrink(frame.image, size), cv2.COLOR_RGB2Lab)
        images.pop(index - 2 * STEP - 1, None)
        if index >= STEP:
            yield index - STEP, waiting.pop(index - STEP), dict(images)
    for index, frame in waiting.items():
        yield index, frame, images
