"""The second pass over a clip: its masks, made once and handed to whoever wants them."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import av

from ssc_cli.model import Array
from ssc_cli.resources import single_threaded_opencv
from ssc_cli.threads import in_order
from ssc_cli.video.clip import MOST_THREADS, Size
from ssc_cli.video.encoding import encode_mask, mask_name, video_frame, video_writer
from ssc_cli.video.labelled_tracks import LabelledTracks
from ssc_cli.video.masks import Masked, masked_frames
from ssc_cli.video.overlay import overlay
from ssc_cli.video.tracked_clip import TrackedClip


def render(
    sequence: TrackedClip,
    labels: Array,
    backgrounds: Collection[int],
    mask_folder: Path | None = None,
    overlay_file: Path | None = None,
    threads: int = 1,
) -> Iterator[tuple[int, Array]]:
    """Each frame's number and mask, having written it to the folder and the overlay, where those are given."""
    assert sequence.colours is not None
    clip = sequence.clip
    tracks = LabelledTracks(sequence.observations(), clip.size, labels, list(backgrounds))
    finish = partial(_finish, tracks.size, mask_folder is not None, overlay_file is not None)
    threads = min(threads, MOST_THREADS)
    finished = in_order(finish, masked_frames(clip, tracks, sequence.colours, threads), threads=threads)
    with single_threaded_opencv(), ExitStack() as stack:
        add = overlay_file and stack.enter_context(video_writer(overlay_file, clip.size))
        for number, (mask, png, painted, seconds) in enumerate(finished, clip.numbers.start):
            if mask_folder and png:
                (mask_folder / mask_name(number)).write_bytes(png)
            if add and painted:
                add(painted, seconds)
            yield number, mask


def _finish(
    working: Size, encoded: bool, painted: bool, masked: Masked
) -> tuple[Array, bytes | None, av.VideoFrame | None, float]:
    mask, (image, seconds) = masked.mask(working), masked.frame
    return mask, encode_mask(mask) if encoded else None, video_frame(overlay(image, mask)) if painted else None, seconds
