"""A bare matrix, 2F x N or N x 2F. Many other things are matrices too, so its numbers are checked to be tracks."""

from typing import NamedTuple

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Sequence
from ssc_cli.readers.assembly.axes import DECISIVE, Usual, commonest
from ssc_cli.readers.assembly.checks import ONE_FRAME
from ssc_cli.readers.assembly.dense import Layout, sequence_in
from ssc_cli.readers.assembly.roles import checked_roles
from ssc_cli.readers.containers.store import Arrays, Store
from ssc_cli.readers.limits import MOST_FRAMES, shape_text
from ssc_cli.readers.options import ReadOptions

NAMES = ("X", "Y", "W")
_LAYOUT = Layout("bare matrix", Usual("2F,N", "tie-break"))
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 64, 256
_LARGEST_LABEL = 30
_OR_A_TABLE = " (points by features need --table)"


class _Steps(NamedTuple):
    """Median differences in a matrix whose rows are taken for tracks."""

    next: float
    """From one column to the next: small if the rows are stacked, or hold one coordinate."""
    second: float
    """To the next but one: small if they are interleaved."""
    middle: float
    """Across the middle, where stacked rows leap from x to y."""
    spread: float
    """From one row to another."""


def read_matrix(store: Store, name: str, options: ReadOptions) -> Sequence:
    matrix = store.read([name])[name]
    if min(matrix.shape) == 2 and not options.axes:
        raise InputError(ONE_FRAME + _OR_A_TABLE)
    if min(matrix.shape) == 3 and not options.axes:
        raise InputError(
            f"an array of {shape_text(matrix.shape)} has too few tracks or frames to be a matrix of tracks, and "
            "rows of observations need four columns: track, frame, x and y" + _OR_A_TABLE
        )
    if not options.rows and holds_one_coordinate(matrix):
        raise InputError(
            f"the array of {shape_text(matrix.shape)} does not run x1, y1, x2, ... along a track, nor all x and then "
            "all y, and may hold one coordinate only; save the positions as N x F x 2, or as two arrays X and Y"
            + _OR_A_TABLE
        )
    return sequence_in(store, name, options, _LAYOUT)


def holds_one_coordinate(matrix: Array) -> bool:
    """Whether it is smoothest along an axis as it stands, and shows pairs of x and y along neither."""
    found = []
    for rows in (matrix, matrix.T):
        rows = rows[:, :-1] if rows.shape[1] % 2 and (rows[:, -1] == 1).all() else rows
        if (sample := _sample(rows)) is not None:
            found.append(steps := _steps(sample))
            interleaved = DECISIVE * steps.second < min(steps.next, steps.spread)
            runs_through = steps.middle <= max(2 * DECISIVE * steps.next, steps.spread / 20)
            stacked = DECISIVE * steps.next < steps.spread and not runs_through
            if (interleaved or stacked) and rows.shape[1] % 2 == 0:
                return False
    smoothest = min(found, key=lambda steps: min(steps.next, steps.second), default=None)
    return smoothest is not None and DECISIVE * smoothest.next < smoothest.spread


def without_named_columns(store: Store, name: str, options: ReadOptions) -> Store:
    """With the ids and labels that --columns finds in the matrix as variables of their own."""
    matrix = store.read([name])[name]
    rows, extra = matrix, _id_and_label_columns(matrix)
    if not extra and (extra := _id_and_label_columns(matrix.T)):
        rows = matrix.T
    numbers = [str(column + 1) for column in range(rows.shape[1])] if options.columns else []
    roles = checked_roles(numbers, ReadOptions(columns=options.columns))
    if extra.keys() - roles.values():
        kind, places = "column" if rows is matrix else "row", " and ".join(str(column + 1) for column in extra)
        problem = f"has whole numbers that are not positions in {kind} {places}, such as ids or labels; remove them"
        if len(set(extra.values())) == len(extra):
            problem += ", or pass --columns " + ",".join(f"{role}={column + 1}" for column, role in extra.items())
        raise InputError(problem + _OR_A_TABLE)
    if not roles:
        return store
    variables = {"track": "track_ids", "label": "labels"}
    if roles.keys() - variables.keys():
        raise InputError("--columns names track, frame, x and y in rows of observations, or else only track and label")
    arrays = {variables[role]: rows[:, column] for role, column in roles.items()}
    return Arrays({**arrays, name: np.delete(rows, list(roles.values()), axis=1)}, store)


def _id_and_label_columns(rows: Array) -> dict[int, str]:
    """The columns at either end that hold whole numbers unlike their neighbours, and the likely role of each."""
    sample = _sample(rows)
    if sample is None or rows.shape[1] < 5:
        return {}
    extra = {}
    steps = _steps(sample[:, 1:-1] if rows.shape[1] < 10 else sample[:, 2:-2])
    small_and_whole = np.nanmax(np.abs(sample), initial=0) <= _LARGEST_LABEL and not (sample % 1 > 0).any()
    for inwards, columns in ((1, (0, 1)), (-1, (-1, -2))):
        for column in columns:
            values = rows[:, column].astype(float)
            if not (np.isfinite(values).all() and (values == np.rint(values)).all()):
                break
            distinct = np.unique(values)
            leap = np.fmin.reduce([_median(sample[:, column] - sample[:, column + inwards * lag]) for lag in (1, 2)])
            counts = len(values) >= 10 and len(distinct) == len(values) == distinct[-1] - distinct[0] + 1
            classes = len(distinct) <= len(values) / 3 and np.abs(distinct).max() <= _LARGEST_LABEL
            leaps = leap > 10 * min(steps.next, steps.second) and DECISIVE * leap > steps.spread
            if len(distinct) == 1 or not (counts or leaps or (classes and leap > 0 and not small_and_whole)):
                break
            extra[column % rows.shape[1]] = "track" if 2 * len(distinct) > len(values) else "label"
    return dict(sorted(extra.items()))


def _sample(rows: Array) -> Array | None:
    """The start, middle and end of some rows, with NaN for a filler. None if the rows cannot be tracks."""
    width = rows.shape[1]
    if len(rows) < 4 or not 4 <= width <= 2 * MOST_FRAMES + 3:
        return None
    part = _SAMPLED_COLUMNS // 4
    columns = np.r_[:part, width // 2 - part : width // 2 + part, -part:0] if width > 4 * part else slice(None)
    sample = rows[:: max(1, len(rows) // _SAMPLED_ROWS), columns].astype(float)
    sample[np.isinf(sample)] = np.nan
    for _ in "xy":
        sample[sample == commonest(sample[:, 2:-2])] = np.nan
    return sample


@np.errstate(over="ignore", invalid="ignore")
def _steps(sample: Array) -> _Steps:
    half = sample.shape[1] // 2
    return _Steps(
        next=_median(sample[:, 1:] - sample[:, :-1]),
        second=_median(sample[:, 2:] - sample[:, :-2]),
        middle=_median(sample[:, half] - sample[:, half - 1]),
        spread=_median(sample - np.roll(sample, len(sample) // 2, axis=0)),
    )


def _median(differences: Array) -> float:
    sizes = np.abs(differences[np.isfinite(differences)])
    return float(np.median(sizes)) if sizes.size else np.nan
