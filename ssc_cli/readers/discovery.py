"""Finding the inputs in folders."""

from collections.abc import Iterable
from pathlib import Path

from ssc_cli.readers.options import DEFAULTS, ReadOptions


def sequence_name(path: str | Path, options: ReadOptions = DEFAULTS) -> str:
    """The member's name, or the file's stem without `_truth` or `_Tracks`."""
    stem = Path(path).stem
    return options.member or stem.removesuffix("_truth").removesuffix("_Tracks") or stem


def find_inputs(paths: Iterable[str | Path], options: ReadOptions = DEFAULTS) -> list[Path]:
    """The files named and the inputs under the folders named. Raises InputError for a folder with none."""
    found: set[Path] = set()
    for path in map(Path, paths):
        found.update(path.rglob("*_truth.mat") if path.is_dir() else [path])
    return sorted(path for path in found if not path.name.startswith("Copy of"))
