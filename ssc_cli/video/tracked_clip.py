"""A clip's tracks, kept together with the clip so that masks can be made from their labels."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ssc_cli.model import Array, Progress, Sequence, no_progress
from ssc_cli.prepare.adapters import sketch_frames
from ssc_cli.resources import release_freed_memory
from ssc_cli.video.clip import Clip
from ssc_cli.video.mask_folder import MaskFolder
from ssc_cli.video.tracker import follow

_STILL_SIZE = (720, 720)  # At most.


@dataclass(frozen=True, eq=False, init=False, repr=False, kw_only=True)
class TrackedClip(Sequence):
    clip: Clip
    true_masks: MaskFolder | None
    stills: tuple[bytes, ...]
    """The frames of the sketch as small JPEG files, for pictures of a run."""

    @property
    def true_motions(self) -> None:
        """Masks need not mark all that moves: DAVIS marks one object. So a clip's motions are always estimated."""
        return None


def track(
    clip: Clip, true_masks: MaskFolder | None = None, progress: Progress = no_progress, threads: int = 1
) -> TrackedClip:
    shown, stills = sketch_frames(len(clip.numbers)), {}

    def images() -> Iterator[Array]:
        for index, (image, _) in enumerate(clip.frames()):
            if index in shown:
                stills[index] = _still(image)
            progress(index, len(clip.numbers))
            yield image

    tracks, colours = follow(images(), clip.size, threads)
    release_freed_memory()
    numbers = np.array(clip.numbers[: tracks.frames])
    return TrackedClip(
        tracks,
        truth=true_masks.track_labels(tracks, numbers) if true_masks else None,
        frame_numbers=numbers,
        image_size=clip.size,
        colours=colours,
        clip=clip,
        true_masks=true_masks or None,
        stills=tuple(stills.values()) if tracks.frames == len(clip.numbers) else (stills[0],),
    )


def _still(image: Array) -> bytes:
    picture, content = Image.fromarray(image), io.BytesIO()
    picture.thumbnail(_STILL_SIZE, Image.Resampling.BILINEAR, reducing_gap=1)
    picture.save(content, "JPEG", quality=70)
    return content.getvalue()
