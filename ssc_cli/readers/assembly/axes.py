"""Which axis of an array is tracks, frames and coordinates: from options, shapes, custom or the tracks' smoothness."""

from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.readers.limits import shape_text
from ssc_cli.readers.options import ReadOptions

# A reading this many times rougher than the smoothest is wrong. The readings of mere noise are about equally rough.
DECISIVE = 3.0
MOST_CHANNELS = 4
"""The flags or scores that a mask may have for each position."""
_SAMPLED_TRACKS = 32
_SAMPLED_FRAMES = 2048
"""More than one row of a dense grid of points. Misread as a track, a grid is smooth until the row ends."""
_ORDERS = [(order, order.index(size)) for size in "23" for order in permutations(("N", "F", size))]


class Reading(NamedTuple):
    """One way to see an array as tracks."""

    axes: tuple[str, ...]
    """Such as ("F", "N", "2") or ("2F", "N")."""
    rows: str | None = None

    def __str__(self) -> str:
        return ",".join(self.axes) + (f", {self.rows}" if self.rows else "")

    def view(self, array: Array) -> Array:
        """As (N, F, 2), or (N, F, 3) for homogeneous coordinates, without copying."""
        if self.rows is None:
            tracks, frames = self.axes.index("N"), self.axes.index("F")
            return array.transpose(tracks, frames, 3 - tracks - frames)
        matrix = array if self.axes[0] == "N" else array.T
        tracks, frames = len(matrix), matrix.shape[1] // 2
        if self.rows == "interleaved":
            return matrix[:, : 2 * frames].reshape(tracks, frames, 2)
        return matrix[:, : 2 * frames].reshape(tracks, 2, frames).transpose(0, 2, 1)

    def view_mask(self, mask: Array, array: Array) -> Array | None:
        """As (N, F), or None if it does not fit. A square mask is taken to be in the array's own order."""
        mask, shape = mask.squeeze(), self.view(array).shape[:2]
        if mask.shape == array.squeeze().shape:
            both = self.view(mask.reshape(array.shape))
            return both[..., 0] & both[..., 1]
        if mask.ndim == 1:  # One flag for each track, or else for each frame.
            return (
                np.broadcast_to(mask[:, None] if len(mask) == shape[0] else mask, shape) if len(mask) in shape else None
            )
        if mask.ndim == 3 and min(mask.shape) <= MOST_CHANNELS:
            mask = np.asarray(mask.all(axis=int(np.argmin(mask.shape))))
        frames_first = self.rows is None and self.axes.index("F") < self.axes.index("N")
        for rows in (mask.T, mask) if frames_first else (mask, mask.T):
            if rows.shape == shape:
                return rows
            if rows.shape == (shape[0], 2 * shape[1]):  # Each flag twice, for x and y, interleaved or stacked.
                pairs = [(rows[:, ::2], rows[:, 1::2]), np.hsplit(rows, 2)]
                return next((x for x, y in pairs if np.array_equal(x, y)), None)
        return None


class Usual(NamedTuple):
    """The order that a layout has."""

    axes: str
    force: Literal["rule", "custom", "tie-break"]
    """A rule is followed unchecked, tracks that contradict a custom stop the run, and a tie-break settles only ties."""
    rows: str | None = None

    def matches(self, reading: Reading) -> bool:
        return reading.axes == _parse(self.axes) and self.rows in (None, reading.rows)


def choose_reading(
    array: Array, masks: list[Array], labels: int | None, options: ReadOptions, usual: Usual | None
) -> tuple[Reading, str]:
    """The reading and the reason for it. `labels` is their number."""
    readings = _readings(array, options.rows, _parse(options.axes) if options.axes else None)
    if options.axes and not readings:
        raise InputError(
            f"--axes {options.axes} does not fit an array of {shape_text(array.shape)}; "
            "give one of N, F and 2 or 3 for each axis, as in F,N,2, or for a matrix 2F,N or N,2F"
        )
    if not readings:
        raise InputError(
            f"an array of {shape_text(array.shape)} is not tracks, which have an axis of 2 or 3 coordinates "
            "or an even number of rows; for points by features, pass --table"
        )
    customary = [reading for reading in readings if usual and usual.matches(reading)]
    if usual and usual.force == "rule" and customary and not options.axes:
        return customary[0], "by the layout"
    # If the masks fit no reading, all are kept, so that `sequence_in` can name the mask that does not fit.
    readings = [r for r in readings if all(r.view_mask(mask, array) is not None for mask in masks)] or readings
    if labels is not None and not (fitting := [r for r in readings if len(r.view(array)) == labels]):
        return next((reading for reading in readings if reading in customary), readings[0]), ""
    readings = readings if labels is None else fitting
    if len(readings) == 1:
        return readings[0], "as given" if options.axes else "by the shapes"
    return _smoothest(readings, array, masks, usual)


def _smoothest(readings: list[Reading], array: Array, masks: list[Array], usual: Usual | None) -> tuple[Reading, str]:
    if single := [reading for reading in readings if reading.view(array).shape[1] < 2]:
        return single[0], ""  # Other readings would give only a track or two. `finished` refuses it.
    samples = {reading: _sample(reading, array, masks) for reading in readings}
    roughness = {reading: _roughness(points) for reading, points in samples.items()}
    least = min((value for value in roughness.values() if value is not None), default=0.0)
    plausible = [reading for reading, value in roughness.items() if value is None or value <= DECISIVE * least]
    if len(plausible) > 1:  # Gaps can hide the leap from x to y, but a gap takes x and y together.
        plausible = [r for r in plausible if np.array_equal(*np.isnan(samples[r]))] or plausible
    customary = [reading for reading in plausible if usual and usual.matches(reading)]
    if usual and usual.force == "custom" and not customary and any(map(usual.matches, readings)):
        raise InputError(
            f"the axes should be {usual.axes}, but the tracks are smooth only as {plausible[0]}; "
            f"if that is how they are, pass --axes {plausible[0]}"
        )
    if len(plausible) == 1:
        return plausible[0], "the only reading that gives smooth tracks"
    if len(customary) == 1:
        return customary[0], "by the layout"
    if not np.isfinite(array).any():
        return plausible[0], ""  # No option would help, and `finished` says why.
    table = ", or for points by features --table" * (array.ndim == 2)
    plausible = customary or plausible
    axes = dict.fromkeys(f"--axes {','.join(reading.axes)}" for reading in plausible)
    rows = dict.fromkeys(f"--rows {reading.rows}" for reading in plausible)
    remedies = ", and ".join(" or ".join(choices) for choices in (axes, rows) if len(choices) > 1)
    raise InputError(f"cannot tell how the array of {shape_text(array.shape)} is ordered; pass {remedies}{table}")


def _sample(reading: Reading, array: Array, masks: list[Array]) -> Array:
    """Some of the tracks as (2, F, N), with NaN in the gaps."""
    view = reading.view(array)
    sample = np.s_[:: max(1, len(view) // _SAMPLED_TRACKS), :_SAMPLED_FRAMES]
    points = np.array(view[sample][..., :2].T, dtype=np.float64, order="C")
    hidden = np.isinf(points) | (points == 0) | (points == -1)
    for mask in masks:
        if (visible := reading.view_mask(mask, array)) is not None:
            hidden |= ~visible[sample].T
    with np.errstate(invalid="ignore"):
        positions = points[0] + 1j * points[1]
    hidden |= positions == commonest(positions[~hidden.any(axis=0)])
    points[hidden] = np.nan
    return points


def commonest(values: Array) -> complex:
    """The value that is common enough to be a filler, or else NaN."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return distinct[counts.argmax()] if counts.max(initial=0) > max(3, 0.02 * counts.sum()) else np.nan


@np.errstate(over="ignore", invalid="ignore")
def _roughness(points: Array) -> float | None:
    """The typical track's largest acceleration, or else step. A wrong reading leaps between tracks, or from x to y."""
    steps = points[:, 1:] - points[:, :-1]
    for changes in (steps[:, 1:] - steps[:, :-1], steps):
        largest = np.fmax.reduce(np.abs(changes), axis=(0, 1), initial=-1)
        if len(largest := np.sort(largest[largest >= 0])):
            return float(largest[len(largest) // 2])
    return None  # Too many gaps to tell.


def _readings(array: Array, rows: str | None, only: tuple[str, ...] | None = None) -> list[Reading]:
    if array.ndim == 3:
        orders = [order for order, coordinates in _ORDERS if str(array.shape[coordinates]) == order[coordinates]]
        return [Reading(order) for order in orders if only in (None, order)]
    if array.ndim != 2:
        return []
    return [
        Reading(order, kind)
        for order, matrix in ((("2F", "N"), array), (("N", "2F"), array.T))
        if only in (None, order) and (len(matrix) % 2 == 0 or (matrix[-1] == 1).all())
        for kind in ([rows] if rows else ["interleaved", "stacked"][: 1 + (len(matrix) > 3)])
    ]


def _parse(axes: str) -> tuple[str, ...]:
    return tuple(axes.upper().replace(" ", "").strip("()").replace("X", ",").split(","))
