"""The variables beside an array of tracks: true labels, ids, frame numbers and the image's size."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from math import prod

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Sequence
from ssc_cli.readers.assembly.ids import plain_ids
from ssc_cli.readers.containers.store import Store, squeezed
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import plain_name

LABELS = ("s", "labels", "label", "gnd", "GtLabel", "truth", "ids")
IDS = ("track_ids", "track_id", "point_ids", "ids", "id")
_OTHER_IDS = re.compile(r"((track|traj|trajectory|point|feature|keypoint|particle)(id|name)|[ptu]id|name)s?")
_DESCRIPTIONS = ("frame_numbers", "image_size", "width", "height")


def names(options: ReadOptions) -> set[str | None]:
    return {*LABELS, *IDS, *_DESCRIPTIONS, options.truth_name}


def present(store: Store, options: ReadOptions, own_labels: str | None = None) -> list[str]:
    """The names of the store's variables that may hold labels, ids, frame numbers or the image's size."""
    if options.truth_name and not options.no_truth and options.truth_name not in store.shapes:
        raise InputError(f"has no variable '{options.truth_name}'; choose --truth-name from: {store.contents()}")
    sizes = {name: prod(shape) for name, shape in store.shapes.items()}
    ids = [name for name in _id_names(sizes) if sizes[name] > 1 and len(squeezed(store.shapes[name])) == 1]
    return [*_label_candidates(sizes, options, own_labels), *ids, *(name for name in _DESCRIPTIONS if name in sizes)]


def label_name(
    arrays: Mapping[str, Array], options: ReadOptions, own_labels: str | None = None, taken: Collection[str] = ()
) -> str | None:
    """Which of the arrays holds the true labels. Those `taken` have another use."""
    sizes = {name: values.size for name, values in arrays.items() if name not in taken}
    found = _label_candidates(sizes, options, own_labels)
    if "ids" in found and not options.truth_name and not _are_labels(arrays["ids"]):
        found.remove("ids")
    if any(not np.array_equal(arrays[name].ravel(), arrays[found[0]].ravel()) for name in found[1:]):
        raise InputError(f"the true labels could be {' or '.join(found)}; choose with --truth-name, or pass --no-truth")
    return next(iter(found), None)


def ids_in(arrays: Mapping[str, Array], count: int, labels: str | None) -> Array | None:
    """The ids of `count` tracks, where there are any. `labels` names the variable that was taken for labels."""
    for name in _id_names(arrays):
        if name != labels and arrays[name].size == count:
            ids = plain_ids(arrays[name])
            if 2 * len(np.unique(ids)) > count:
                return ids
    return None


def described(sequence: Sequence, arrays: Mapping[str, Array], labels: str | None) -> Sequence:
    """The sequence with its ids, frame numbers and image size."""
    numbers = arrays.get("frame_numbers")
    if numbers is not None:
        numbers = numbers.ravel()
        if numbers.dtype.kind not in "iuf" or len(numbers) != sequence.frames or not (numbers[1:] > numbers[:-1]).all():
            raise InputError(f"frame_numbers must be {sequence.frames:,} rising numbers, one for each frame; mend it")
    sides = [arrays[name] for name in ("image_size", "width", "height") if name in arrays]
    size = [side for values in sides if values.dtype.kind in "iuf" for side in values.ravel()[:3].tolist()]
    known = len(size) == 2 and all(1 <= side < 1e9 for side in size)
    return replace(
        sequence,
        ids=ids_in(arrays, len(sequence), labels) if sequence.ids is None else sequence.ids,
        frame_numbers=sequence.frame_numbers if numbers is None else numbers,
        image_size=(int(size[0]), int(size[1])) if known else None,
    )


def _id_names(names: Collection[str]) -> list[str]:
    """The usual names first, then others such as feature_ids or pointNames."""
    return [name for name in IDS if name in names] + [
        name for name in names if name not in IDS and _OTHER_IDS.fullmatch(plain_name(name))
    ]


def _label_candidates(sizes: Mapping[str, int], options: ReadOptions, own: str | None) -> list[str]:
    if options.no_truth:
        return []
    if options.truth_name:
        return [options.truth_name]
    found = [name for name in LABELS if sizes.get(name, 0) > 1]
    return [own] if own is not None and own in found else found


def _are_labels(ids: Array) -> bool:
    """`ids` holds labels in LRR's files, and elsewhere names each track, perhaps with a few duplicates."""
    distinct = len(np.unique(ids))
    if max(10, ids.size / 10) < distinct <= ids.size / 2:
        raise InputError(
            f"'ids' has {distinct:,} different values for {ids.size:,} tracks, too few for ids and too many for "
            "labels; pass --truth-name ids if they are labels, or else --no-truth"
        )
    return 2 * distinct <= ids.size
