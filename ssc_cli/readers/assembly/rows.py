"""Rows that each hold one observation, as a Sequence that costs memory by its rows."""

from collections.abc import Collection

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.observations import Observations
from ssc_cli.readers.assembly.masks import MOST_STATES, could_be_mask, named_masks, role_of, seen_by, undecided
from ssc_cli.readers.assembly.truth import UNLABELLED, truth_from
from ssc_cli.readers.containers.columns import Coded, Columns
from ssc_cli.readers.failures import excerpt
from ssc_cli.readers.limits import check_size
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import Role, as_number, is_missing

_FLAGS = {"true": 1.0, "yes": 1.0, "t": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "f": 0.0, "n": 0.0}


def observations_from(track: Array, frame: Array, xy: Array, ids: Array, frames: Array) -> Observations:
    """`track` and `frame` are each row's place among the `ids` and the `frames`. A row of NaN is a gap."""
    check_size(len(ids), len(frames), len(track))
    observations = Observations.from_rows(track, frame, xy, (len(ids), len(frames)))
    track, frame = observations.track(), observations.frame
    if len(twice := np.flatnonzero((frame[1:] == frame[:-1]) & (track[1:] == track[:-1]))):
        raise InputError(
            f"track {excerpt(str(ids[track[twice[0]]]))} has more than one row for frame "
            f"{frames[frame[twice[0]]]:.12g}; keep one, or save each clip apart"
        )
    return observations


def frame_numbers(time: Array) -> tuple[Array, Array]:
    """The distinct frames in order, and each row's place among them. Whole numbers need no sorting."""
    first, last = time.min(), time.max()
    if -1e9 < first <= last < min(first + 1e6, 1e9) and ((offset := time.astype(np.int32)) == time).all():
        offset -= int(first)
        present = np.zeros(int(last - first) + 1, bool)
        present[offset] = True
        return int(first) + np.flatnonzero(present), offset if present.all() else (np.cumsum(present) - 1)[offset]
    return np.unique(time, return_inverse=True)


def labels_by_track(
    column: Coded, track: Array, ids: Array, options: ReadOptions
) -> tuple[Array | None, dict[str, str]]:
    """One label for each track, from rows that repeat it or leave it blank."""
    names = np.array([*(value.strip()[:100] for value in column.values), ""], dtype=str)
    codes = np.full(len(ids), len(column.values), np.int32)
    codes[track] = column.codes
    if (codes[track] != column.codes).any():
        meaning = truth_from(names, "group")[0][column.codes]
        given = meaning != UNLABELLED
        rows = np.zeros(len(ids), np.int64)
        rows[track] = np.arange(len(track))
        rows[track[given]] = np.flatnonzero(given)
        if len(differing := track[given & (meaning[rows][track] != meaning)]):
            raise InputError(
                f"track {excerpt(str(ids[differing[0]]))} has more than one label; keep one, or pass --no-truth"
            )
        codes[track] = column.codes[rows][track]
    truth, notes = truth_from(names, options.zero_label, codes)
    return (truth if (truth != UNLABELLED).any() else None), notes


def seen_rows(
    columns: Columns,
    spare: Collection[int],
    harmless: Collection[int],
    track: Array,
    frame: Array,
    options: ReadOptions,
) -> tuple[Array, list[str]]:
    """The rows that the masks among the `spare` columns leave, and the masks' names.

    Any other spare column of flags or scores stops the run, unless the layout knows it to be `harmless`.
    """
    if options.side_files().keys() - {"truth"}:
        raise InputError("has a row for each observation, so its mask is a column and not a file; add that column")
    places = {columns.names[column].strip() or str(column + 1): column for column in spare}
    roles = named_masks(options, places)
    if roles is None:
        roles = {name: role for name in places if (role := role_of(name))}
        for name, column in places.items():
            if name not in roles and column not in harmless:
                _check_no_mask(name, columns, column, track, frame, roles)
    seen = np.ones(len(track), bool)
    for name, role in roles.items():
        seen &= seen_by(flags_in(columns, places[name]), role, name, options.threshold)
    return seen, list(roles)


def flags_in(columns: Columns, column: int) -> Array:
    """As numbers if it holds numbers, or true and false. Otherwise as text."""
    cells = columns.cells[column]
    if isinstance(cells, Coded):
        numbers = [_FLAGS.get(value.strip().lower(), as_number(value)) for value in cells.values]
        if None not in numbers:
            return np.array(numbers, float)[cells.codes]
    return columns.values(column)


def _check_no_mask(name: str, columns: Columns, column: int, track: Array, frame: Array, used: dict[str, Role]) -> None:
    cells, values = columns.cells[column], flags_in(columns, column)
    if isinstance(cells, Coded) and values.dtype.kind == "U":  # A state, such as "tracked" and "lost".
        filled = np.array([not is_missing(value) for value in cells.values])
        # A rarely filled column holds notes.
        is_state = filled.sum() <= MOST_STATES and filled[cells.codes].mean() > 0.02
        if is_state and not _follows(cells.codes, track) and not _follows(cells.codes, frame):
            raise undecided("column", name, None, used)
    elif could_be_mask(name, values):
        is_flags = np.isin(values[np.isfinite(values)], (0, 1)).all()
        # Other values that go with the frame are times, and with the track, sizes or classes.
        if is_flags or not (_follows(values, frame) or _follows(values, track) or (np.diff(values) == 1).all()):
            raise undecided("column", name, values, used)


def _follows(values: Array, groups: Array) -> bool:
    """Whether the values are equal within each group."""
    each = np.zeros(groups.max() + 1, values.dtype)
    each[groups] = values
    return np.array_equal(each[groups], values, equal_nan=values.dtype.kind == "f")
