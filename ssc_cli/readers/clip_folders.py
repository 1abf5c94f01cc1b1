"""For the search of a folder: which of its entries belong to a clip, and whether it is itself a folder of frames."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ssc_cli.errors import InputError
from ssc_cli.readers import clips
from ssc_cli.readers.failures import naming
from ssc_cli.readers.options import ARRAY_SUFFIXES, ReadOptions, sequence_name

_FEWEST_IN_A_SUBFOLDER = 5
"""Fewer numbered images, in a folder that the user did not name, are likelier figures than frames."""
_MASKS_FOLDER = re.compile(r"mask|label|annot|ground.?truth|(?<![a-z])gt(?![a-z])", re.IGNORECASE)
_RUN_MASKS = re.compile(r".+\.[0-9a-f]{12}\.masks")
log = logging.getLogger("ssc")


def subfolders_to_search(folder: Path, files: Collection[str], subfolders: Collection[str]) -> Iterator[Path]:
    """Without a video's masks, our own, and the parts of DAVIS that are not its frames."""
    videos = {Path(name).stem for name in files if Path(name).suffix.lower() in clips.VIDEO_SUFFIXES}
    for name in sorted(subfolders):
        if name in videos and clips.is_clip(folder / name):
            continue
        if clips.DAVIS_FRAMES in subfolders and name.startswith((clips.DAVIS_MASKS, "ImageSets")):
            continue
        if folder.absolute().name == clips.DAVIS_FRAMES and "480p" in subfolders and name != "480p":
            log.info("%s: skipped, as DAVIS is scored at 480p", folder / name)
        elif not _RUN_MASKS.fullmatch(name):
            yield folder / name


def is_folder_of_frames(folder: Path, inputs: list[Path], options: ReadOptions, named: bool) -> bool:
    """`inputs` are the others in and under it. Frames often have times, cameras or boxes in files beside them."""
    series = Counter(re.sub("[0-9]+", "0", image.stem) for image in clips.images_in(folder))
    pattern, count = next(iter(series.most_common(1)), ("", 0))
    if "0" not in pattern or count < 2 or options.table:
        return False
    if not named and (count < _FEWEST_IN_A_SUBFOLDER or _MASKS_FOLDER.search(folder.name)):
        return False
    if tracks := next((path for path in inputs if _is_plainly_tracks(path, options)), None):
        log.info("%s: its images are not read as a clip, as it holds the tracks %s", folder, tracks.name)
        return False
    return pattern == "0" or count > 2 * len(inputs)  # Otherwise they are pictures of the inputs.


def _is_plainly_tracks(path: Path, options: ReadOptions) -> bool:
    """By the names of the file, its variables or its columns; and not what `ssc track` made of the frames."""
    from ssc_cli.readers import text_files, variables
    from ssc_cli.readers.containers.opening import open_store

    if clips.is_clip(path):
        return False
    if sequence_name(path) != path.stem or options.variable or options.axes or options.columns:
        return True
    with suppress(InputError), naming(path):
        if path.suffix.lower() not in ARRAY_SUFFIXES:
            return path.suffix.lower() != ".txt" and text_files.has_known_layout(path, options)
        with open_store(path) as store:
            return bool(variables.known_tracks(store)) and "colours" not in store.shapes
    return False
