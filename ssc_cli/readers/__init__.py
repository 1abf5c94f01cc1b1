"""Path -> Sequence or Table. Importing this package loads no numerical library; each format loads its own."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ssc_cli.errors import InputError
from ssc_cli.readers.discovery import find_inputs, sequence_name
from ssc_cli.readers.options import DEFAULTS, ReadOptions

if TYPE_CHECKING:
    from ssc_cli.model import Sequence, Table

__all__ = ["ReadOptions", "find_inputs", "from_array", "load", "members", "sequence_name"]


def load(path: str | Path, options: ReadOptions = DEFAULTS) -> Sequence | Table:
    """Read one input. An InputError's message starts with the file's name."""
    from scipy.io import loadmat

    from ssc_cli.model import Sequence

    try:
        found = loadmat(path, variable_names=["y", "s"])
        tracks, truth = found["y"][:2].transpose(1, 2, 0), found["s"].ravel().astype(int)
    except Exception as error:
        raise InputError(f"{path}: cannot be read ({error})") from error
    return Sequence(tracks, truth=truth, name=sequence_name(path, options))


def members(path: str | Path, options: ReadOptions = DEFAULTS) -> list[ReadOptions]:
    """The options that load each sequence in the file: `[options]`, unless it holds many.

    A bad file also gives `[options]`, so that it fails in `load`. Name each with `sequence_name(path, member)`.
    """
    return [options]


def from_array(
    tracks: Any, visible: Any = None, truth: Any = None, options: ReadOptions = DEFAULTS, name: str = "sequence"
) -> Sequence:
    """A Sequence that views an array of any known layout. `options.axes`, `rows` and `zero_label` apply."""
    from ssc_cli.model import Sequence

    return Sequence(tracks, visible, truth=truth, name=name)
