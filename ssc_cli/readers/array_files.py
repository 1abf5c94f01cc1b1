"""A .mat, .npy, .npz or .h5 file -> Sequence or Table."""

from contextlib import suppress
from dataclasses import replace
from math import prod
from pathlib import Path

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Sequence, Table
from ssc_cli.readers.assembly.masks import could_be_mask, undecided
from ssc_cli.readers.containers.opening import open_store
from ssc_cli.readers.containers.store import Arrays, Shape, Store, squeezed
from ssc_cli.readers.failures import listed, naming
from ssc_cli.readers.layouts import data_struct, hopkins, observation_rows
from ssc_cli.readers.npy_siblings import possible_masks
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.structs import Place, arrays_elsewhere, search, sequences_in
from ssc_cli.readers.variables import is_array, known_tracks, read_variables

_PARTS = {*hopkins.NAMES, *data_struct.NAMES, *observation_rows.NAMES, "m", "s", "GtLabel", "points", "frames"}
"""Variables that a truncated input may still hold. A file with one is read, so that its damage is reported."""
_CAMERA_SIZE = 16  # An array of up to 4 x 4 is taken for a camera matrix.


def read_array_file(path: Path, options: ReadOptions) -> Sequence | Table:
    with open_store(path) as file:
        places = sequences_in(file, path, options)
        if options.member not in places and (options.member or len(places) > 1):
            problem = f"has no sequence '{options.member}'" if options.member else f"holds {len(places)} sequences"
            raise InputError(f"{problem}; choose one with --member: {listed(places)}")
        store, prefix = place = places.get(options.member or "") or next(iter(places.values()))
        dataset = _read_place(file, place, options)
        if dataset.truth is None and not options.no_truth and any(hopkins.holds(store, name) for name in hopkins.NAMES):
            hopkins.check_not_cut(file, path)
    if not (options.visible or options.occluded or options.table):
        _check_no_mask_beside(path, dataset)
    notes = {key: prefix + note if note in store.shapes else note for key, note in dataset.notes.items()}
    return replace(dataset, notes=notes | {"layout": f"{notes['layout']}, {file.format}"})


def member_names(path: Path, options: ReadOptions) -> list[str]:
    with open_store(path) as file:
        return list(sequences_in(file, path, options))


def may_hold_tracks(file: Store) -> bool:
    """False only for a file that is plainly something else."""
    return (
        not (file.shapes or file.groups)
        or bool(_PARTS.intersection(file.shapes) or known_tracks(file) or search(file))
        or any(is_array(file, name) and prod(shape) > _CAMERA_SIZE for name, shape in file.shapes.items())
    )


def _read_place(file: Store, place: Place, options: ReadOptions) -> Sequence | Table:
    """A mask may lie in a cell array, or outside its tracks' struct or group. It is used if the options name it."""
    elsewhere = {} if options.table else arrays_elsewhere(file, place)

    def read(name: str) -> Array:
        store, inner = elsewhere[name]
        return store.read([inner])[inner]

    if given := [name for names in (options.visible, options.occluded) if names for name in str(names).split(",")]:
        masks = {name: read(name) for name in given if name in elsewhere}
        return read_variables(Arrays(masks, place.store), options)
    dataset = read_variables(place.store, options)
    for name, (store, inner) in elsewhere.items():
        fits = _has_mask_shape(store.shapes[inner], dataset)
        if fits and "mask from" not in dataset.notes and could_be_mask(inner, values := read(name)):
            raise undecided("array", name, values, {})
    return dataset


def _check_no_mask_beside(path: Path, dataset: Sequence | Table) -> None:
    """For the files whose names do not settle whether they are its mask."""
    for other in possible_masks(path):
        values = None
        with suppress(InputError), naming(other), open_store(other) as store:  # A bad file fails as an input itself.
            if _has_mask_shape(store.shapes.get("array", ()), dataset):
                values = store.read(["array"])["array"]
        if values is not None and could_be_mask(other.stem, values):
            raise undecided("file", str(other), values, {})


def _has_mask_shape(shape: Shape, dataset: Sequence | Table) -> bool:
    return sorted(squeezed(shape)) == sorted([len(dataset), dataset.frames or 0])
