"""Finding the inputs in folders. A file is left out only when it is plainly something else, never for damage."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ssc_cli.errors import InputError
from ssc_cli.readers.clip_folders import is_folder_of_frames, subfolders_to_search
from ssc_cli.readers.clips import VIDEO_SUFFIXES, find_true_masks, is_clip
from ssc_cli.readers.failures import listed, naming
from ssc_cli.readers.npy_siblings import with_mask_beside
from ssc_cli.readers.options import ARRAY_SUFFIXES, DEFAULTS, TEXT_SUFFIXES, ReadOptions, sequence_name

_SUFFIXES = ARRAY_SUFFIXES | TEXT_SUFFIXES
_TABLE_SUFFIXES = _SUFFIXES | {".ascii", ".data"}
_UNREAD_SUFFIXES = {".pkl", ".pickle", ".pt", ".pth", ".xls", ".xlsx", ".ods", ".parquet", ".gz", ".zip", ".xml"}
"""Such files may hold tracks, so the user hears that they were left out."""
_COMPANIONS = {"seqlist.mat", "readme.txt", "description.txt", "license.txt"}
_RESULT_FOLDERS = ("kept", "plans", "outdated")
_RESULT_TABLES = re.compile(r"(results|labels|summary)\b.*\.(csv|h5)")
_RUN_FILE = re.compile(r".+\..+\.[0-9a-f]{12}(\.labels)?\.\w+")
log = logging.getLogger("ssc")


def find_inputs(paths: Iterable[str | Path], options: ReadOptions = DEFAULTS) -> list[Path]:
    """The files named and the inputs under the folders named, each once. Raises InputError for a folder with none."""
    found: set[Path] = set()
    for path in map(Path, paths):
        inputs = list(_search(path, options, set(), named=True)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not inputs:
            raise InputError(
                f"{path}: no input files in this folder (.mat, .npy, .npz, .h5, .csv, .txt, .dat or a clip)"
            )
        found.update(inputs)
    return sorted({os.path.realpath(path): path for path in sorted(found, reverse=True)}.values())


def find_inputs_in_each(paths: Iterable[Path], options: ReadOptions) -> tuple[list[Path], list[str]]:
    """The inputs, in the order of `paths`; and a message for each folder that holds none."""
    inputs, problems = [], []
    for path in paths:
        try:
            inputs += find_inputs([path], options)
        except InputError as error:
            problems.append(str(error))
    return list(dict.fromkeys(inputs)), problems


def _search(folder: Path, options: ReadOptions, visited: set[str], named: bool = False) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in visited:  # Links can form loops.
        return
    visited.add(real)
    try:
        entries = {entry.name: entry.is_dir() for entry in os.scandir(folder) if not entry.name.startswith(".")}
    except OSError:
        yield folder  # It then fails as an input, by name.
        return
    files = sorted(name for name, is_folder in entries.items() if not is_folder)
    subfolders = {name for name, is_folder in entries.items() if is_folder and name != "__MACOSX"}
    if is_clip(folder) and find_true_masks(folder):
        yield folder
        return
    own = f"{Path(real).name}_truth.mat"
    inputs = list(_input_files(folder, files, own if own in entries else None, options))
    for subfolder in subfolders_to_search(folder, files, subfolders):
        if not (options.truth and os.path.realpath(subfolder) == os.path.realpath(options.truth)):
            inputs += [path for path in _search(subfolder, options, visited) if own not in entries or not is_clip(path)]
    if is_folder_of_frames(folder, inputs, options, named):
        if inputs:
            log.info("%s: read as a clip, without %s", folder, listed(path.name for path in inputs))
        inputs = [folder]
    yield from inputs


def _input_files(folder: Path, names: list[str], own: str | None, options: ReadOptions) -> Iterator[Path]:
    """`own` is the one sequence of a folder in Hopkins form."""
    readings = [options, *(with_mask_beside(folder / name, options) for name in names)]
    side_files = {os.path.realpath(path) for reading in readings for path in reading.side_files().values()}
    for name in names:
        path, suffix = folder / name, Path(name).suffix.lower()
        if name.lower() in _COMPANIONS or (side_files and os.path.realpath(path) in side_files):
            continue
        if suffix in _UNREAD_SUFFIXES:
            log.info("%s: skipped, as ssc does not read %s files", path, suffix)
        elif suffix not in (_TABLE_SUFFIXES if options.table else _SUFFIXES | VIDEO_SUFFIXES):
            continue
        elif own and name != own:
            log.info("%s: skipped, as %s is this folder's sequence", path, own)
        elif _is_input(path, options):
            yield path


def _is_input(path: Path, options: ReadOptions) -> bool:
    """Decided by the file's content. One that is named as ssc's results are is skipped without a notice."""
    named_as_result = _is_named_as_result(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return not named_as_result
    if sequence_name(path) != path.stem:
        return True
    try:
        with naming(path):
            if path.suffix.lower() in ARRAY_SUFFIXES:
                from ssc_cli.readers import array_files
                from ssc_cli.readers.containers.opening import open_store

                with open_store(path) as store:
                    if named_as_result and store.is_result:
                        return False
                    if options.table or options.variable or array_files.may_hold_tracks(store):
                        return True
            else:
                from ssc_cli.readers import text_files

                if named_as_result:
                    return text_files.has_known_layout(path, options)
                if options.table or text_files.may_hold_tracks(path, options):
                    return True
    except InputError:
        if not named_as_result:
            return True
    log.info("%s: skipped, as it holds no tracks that ssc recognises; ssc info says more", path)
    return False


def _is_named_as_result(path: Path) -> bool:
    """ssc keeps its runs in runs/, its tables beside that, and earlier ones of both in folders beside them."""
    if _RUN_FILE.fullmatch(path.name) and (path.suffix == ".h5" or path.parent.name in ("runs", *_RESULT_FOLDERS)):
        return True
    folders = [path.parent, *(folder.parent for folder in path.parents[:2] if folder.name in _RESULT_FOLDERS)]
    return bool(_RESULT_TABLES.fullmatch(path.name)) and any(
        (folder / "runs").is_dir() or (folder / "results.h5").is_file() for folder in folders
    )
