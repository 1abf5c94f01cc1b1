"""Which paths are clips, where their true masks are, and opening them. The video extra is imported only for a clip."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ssc_cli.errors import InputError, MissingExtraError, UsageError
from ssc_cli.readers.options import ReadOptions

if TYPE_CHECKING:
    from ssc_cli.model import Array, Progress
    from ssc_cli.video.clip import Clip
    from ssc_cli.video.mask_folder import MaskFolder
    from ssc_cli.video.tracked_clip import TrackedClip

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".gif"}
    | {".mts", ".m2ts", ".mpg", ".mpeg", ".flv", ".wmv", ".ogv"}
)
IMAGE_SUFFIXES = frozenset([".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"])
DAVIS_FRAMES, DAVIS_MASKS = "JPEGImages", "Annotations"
_BMS_DEFINITION = "*Def.dat"


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not os.path.isdir(path)  # noqa: PTH112 (it never raises)


def is_clip(path: Path) -> bool:
    """A video file, or a folder with numbered images in it."""
    return is_video(path) or sum(bool(re.search("[0-9]", image.stem)) for image in images_in(path)) > 1


def require_clip(path: Path) -> None:
    if not is_clip(path):
        raise InputError(f"{path}: is not a video or a folder of numbered images; name one")


def images_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        files = (folder / entry.name for entry in os.scandir(folder) if not entry.name.startswith("."))
        return sorted(file for file in files if file.suffix.lower() in IMAGE_SUFFIXES)
    return []


def files_read_in(folder: Path) -> list[Path]:
    """All that decides what a folder of frames or of masks holds."""
    return images_in(folder) + sorted(folder.glob(_BMS_DEFINITION))


def find_true_masks(clip: Path) -> Path | None:
    """NAME/ beside NAME.mp4; DAVIS's Annotations beside JPEGImages; or a BMS clip's folder or its GroundTruth."""
    if is_video(clip):
        return clip.with_suffix("") if _holds_masks(clip.with_suffix("")) else None
    for folder in clip, clip / "GroundTruth":
        if any(folder.glob(_BMS_DEFINITION)):
            return folder
    whole = clip.absolute()
    for level in whole.parents[:2]:
        if level.name == DAVIS_FRAMES and (masks := level.with_name(DAVIS_MASKS) / whole.relative_to(level)).is_dir():
            return masks
    return None


def _holds_masks(folder: Path) -> bool:
    """The folder with a video's name may hold its extracted frames instead."""
    if not (images := images_in(folder)):
        return False
    try:
        from ssc_cli.video.image_folder import are_masks

        return are_masks(images)
    except (InputError, MissingExtraError):  # Reading the clip will say what is wrong.
        return True


def chosen_frames(options: ReadOptions) -> slice:
    if options.frames is None:
        return slice(None)
    if match := re.fullmatch(r"([0-9]{0,9}):([0-9]{0,9})", str(options.frames).strip()):
        start, stop = (int(digits) if digits else None for digits in match.groups())
        if stop is None or stop > (start or 0):
            return slice(start, stop)
    raise UsageError(f"--frames takes A:B, for frame A up to B - 1, counted from 0; not '{options.frames}'")


def open_clip(path: Path, options: ReadOptions) -> Clip:
    """Check the clip and learn its size and length, without tracking it."""
    from ssc_cli.video.image_folder import ImageFolder
    from ssc_cli.video.video_file import VideoFile

    if options.table:
        raise InputError("is a clip, not a table of features; drop --table")
    chosen = chosen_frames(options)
    return VideoFile(path, chosen) if is_video(path) else ImageFolder(images_in(path), chosen)


def open_masks(folder: Path, clip: Clip) -> MaskFolder:
    from ssc_cli.video.mask_folder import MaskFolder

    try:
        if not folder.is_dir():
            raise InputError("it is not a folder; a clip's masks are a folder of numbered images")
        return MaskFolder(clip, images_in(folder), next(folder.glob(_BMS_DEFINITION), None))
    except InputError as error:
        raise InputError(f"the masks in {folder}: {error}") from None


def open_true_masks(path: Path, options: ReadOptions, clip: Clip) -> MaskFolder | None:
    if options.no_truth or not (folder := options.truth or find_true_masks(path)):
        return None
    try:
        return open_masks(Path(folder), clip)
    except InputError as error:
        raise InputError(f"{error}, or pass --no-truth") from None


def read_clip(path: Path, options: ReadOptions, progress: Progress, threads: int) -> TrackedClip:
    from ssc_cli.video.tracked_clip import track

    clip = open_clip(path, options)
    return track(clip, open_true_masks(path, options, clip), progress, threads)


def read_frames(images: Array, options: ReadOptions, progress: Progress, threads: int) -> TrackedClip:
    from ssc_cli.video.clip import FrameArray
    from ssc_cli.video.tracked_clip import track

    clip = FrameArray(images, chosen_frames(options))
    return track(clip, open_masks(options.truth, clip) if options.truth else None, progress, threads)
