"""What a user can say about a file that the file does not say itself. Imports no numerical library."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ARRAY_SUFFIXES = frozenset({".mat", ".npy", ".npz", ".h5", ".hdf5"})
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".dat"})


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is the command-line option of the same name."""

    variable: str | None = None
    """The variable that holds the tracks, or "X,Y" for two that hold x and y."""
    axes: str | None = None
    """The order of that variable's axes, such as "F,N,2", "3,N,F" or "N,2F"."""
    rows: Literal["interleaved", "stacked"] | None = None
    """Whether a matrix runs x1, y1, x2, ... or all x and then all y."""
    dense: bool = False
    """Take a `Data` struct's dense tracks."""
    columns: str | None = None
    """What a table's columns hold, by name or by number from 1: "track=name,frame=2"."""
    visible: str | None = None
    """The variables or columns, or the file, that mark the positions that are seen; "none" for no mask."""
    occluded: str | None = None
    """The same for the positions that are hidden."""
    threshold: float | None = None
    """The score above which a mask marks a position."""
    truth: Path | None = None
    """A separate file of true labels, or a folder of a clip's true masks."""
    truth_name: str | None = None
    """The variable or column that holds the true labels."""
    no_truth: bool = False
    """Ignore the file's labels."""
    zero_label: Literal["outlier", "group"] | None = None
    """What a true label of 0 means."""
    table: bool = False
    """Read points by features, not tracks."""
    class_column: str | None = None
    """A table's column of true classes: a name, a number from 1, "last" or "none"."""
    categorical: str | None = None
    """A table's categorical columns: names or numbers from 1, separated by commas."""
    frames: str | None = None
    """A clip's frames A up to B - 1, as "A:B"."""
    member: str | None = None
    """The name of one sequence in a file that holds many."""

    def side_files(self) -> dict[str, Path]:
        """The other files that are read with the input, by the field that names each."""
        masks = {field: Path(name) for field, name in (("visible", self.visible), ("occluded", self.occluded)) if name}
        files = {field: path for field, path in masks.items() if path.suffix.lower() in ARRAY_SUFFIXES | TEXT_SUFFIXES}
        return files | ({"truth": Path(self.truth)} if self.truth else {})


DEFAULTS = ReadOptions()


def sequence_name(path: str | Path, options: ReadOptions = DEFAULTS) -> str:
    """The member's name, or the file's stem without `_truth` or `_Tracks`, or a folder's name."""
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return Path(os.path.abspath(path)).name  # noqa: PTH100 (resolving links would lose the name)
    stem = Path(path).stem
    return options.member or stem.removesuffix("_truth").removesuffix("_Tracks") or stem
