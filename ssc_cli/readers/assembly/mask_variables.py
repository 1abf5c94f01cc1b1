"""Which of the variables beside an array of tracks are its masks, or may be."""

from collections.abc import Collection

import numpy as np

from ssc_cli.model import Array
from ssc_cli.readers.assembly.axes import MOST_CHANNELS
from ssc_cli.readers.assembly.masks import (
    MOST_STATES,
    could_be_mask,
    named_masks,
    role_of,
    undecided,
    varies,
)
from ssc_cli.readers.containers.store import Shape, Store, squeezed
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import Role

BARE_MASKS = ("mask", "m", "M")
"""In this field they mark what is seen. In numpy.ma a mask marks what is hidden."""


def mask_names(
    store: Store, shape: Shape, taken: set[str | None], options: ReadOptions, own_masks: Collection[str]
) -> tuple[dict[str, Role], list[str]]:
    """The masks to use, and the other variables that have a mask's shape. `own_masks` are the layout's."""
    if (named := named_masks(options, store.shapes)) is not None:
        return named, []
    lengths = sorted(squeezed(shape))
    # The sorted lengths that N and F may have: without the axis of coordinates, or with one side of a matrix halved.
    planes = [lengths[:i] + lengths[i + 1 :] for i, length in enumerate(lengths) if length <= 3]
    if len(shape) == 2:
        planes = [sorted([shape[0] // 2, shape[1]]), sorted([shape[0], shape[1] // 2])]
    roles: dict[str, Role] = {}
    unknown = []
    for name in (name for name in store.shapes if name not in taken):
        own, role = sorted(squeezed(store.shapes[name])), role_of(name)
        fits = own == lengths or own in planes or any(_has_channels(own, plane) for plane in planes)
        is_vector = len(own) == 1 and any(own[0] in plane for plane in planes)
        if (len(own) > 1 and name in own_masks) or (fits and name in BARE_MASKS):
            roles[name] = role or "visible"
        elif role and (len(own) > 1 or is_vector):
            roles[name] = role
        elif fits or is_vector:
            unknown.append(name)
    return roles, unknown


def _has_channels(lengths: list[int], plane: list[int]) -> bool:
    """Whether sorted lengths are those of N x F with a few values for each position, or of 2F x N."""
    if len(plane) != 2 or plane[0] <= MOST_CHANNELS:
        return False
    doubled = [sorted([2 * plane[0], plane[1]]), [plane[0], 2 * plane[1]]]
    return lengths in doubled or (lengths[1:] == plane and lengths[0] <= MOST_CHANNELS)


def may_be_its_mask(values: Array, array: Array) -> bool:
    """For a variable of a mask's shape and an unknown name."""
    if values.dtype.kind in "US":  # States, such as "tracked" and "lost".
        return values.ndim > 1 and 1 < len(np.unique(values)) <= MOST_STATES
    if values.dtype.kind not in "biuf":
        return False
    if not varies(values):
        return could_be_mask("", values) and values.ndim > 1
    if values.ndim == 1:  # Numbers for whole tracks are labels or sizes, but for a match they may say if it holds.
        of_matches = array.size in (4 * len(values), 6 * len(values))
        return values.dtype.kind == "b" or (of_matches and np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
    if 2 * values.size > array.size or min(values.shape) <= 4:  # Other tracks, or a shape that may fit by chance.
        return could_be_mask("", values)
    coordinates = (array.take(i, axis) for axis, length in enumerate(array.shape) if length <= 3 for i in range(length))
    return not any(np.array_equal(values, plane, equal_nan=True) for one in coordinates for plane in (one, one.T))


def check_not_inverted(name: str, seen: Array, tracks: Array, roles: dict[str, Role]) -> None:
    """Refuse a mask named `mask` or `m` that would hide most real positions: it may mark the hidden ones."""
    if seen.mean() < 0.5:
        real = np.isfinite(tracks[..., 0]) & (tracks[..., 0] != tracks[..., 1])
        if (real & ~seen).sum() > (real & seen).sum():
            raise undecided("array", name, seen, {other: role for other, role in roles.items() if other != name})
