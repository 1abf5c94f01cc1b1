"""True labels in a file of their own: an array, a plain list, or track ids with their labels."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Dataset
from ssc_cli.readers.assembly import companions
from ssc_cli.readers.assembly.ids import track_ids
from ssc_cli.readers.assembly.roles import NAMES, Roles, find_header
from ssc_cli.readers.assembly.rows import labels_by_track
from ssc_cli.readers.assembly.truth import UNLABELLED, truth_from
from ssc_cli.readers.containers.columns import Coded, Columns
from ssc_cli.readers.containers.opening import open_store
from ssc_cli.readers.containers.text import Header, first_lines, lines_of, split
from ssc_cli.readers.failures import excerpt, naming
from ssc_cli.readers.options import ARRAY_SUFFIXES, ReadOptions
from ssc_cli.readers.words import plain_name

Input = TypeVar("Input", bound=Dataset)
Truth = tuple[Array, dict[str, str]]


def with_truth_file(dataset: Input, path: Path, options: ReadOptions) -> Input:
    if dataset.frames is None:  # Among a table's classes, 0 is one like any other.
        options = replace(options, zero_label=options.zero_label or "group")
    with naming(path):
        read = _from_arrays if path.suffix.lower() in ARRAY_SUFFIXES else _from_text
        truth, notes = read(path, dataset, options)
    return replace(dataset, truth=truth, notes={**dataset.notes, "truth from": str(path), **notes})


def _from_arrays(path: Path, dataset: Dataset, options: ReadOptions) -> Truth:
    with open_store(path) as store:
        if len(store.shapes) == 1 and not options.truth_name:
            options = replace(options, truth_name=next(iter(store.shapes)))
        arrays = store.read(companions.present(store, options))
    if (name := companions.label_name(arrays, options)) is None:
        raise InputError("has no variable with a known name for labels; choose one with --truth-name")
    ids = companions.ids_in(arrays, arrays[name].size, name)
    if ids is None or (dataset.ids is None and len(ids) == len(dataset) and (ids[1:] > ids[:-1]).all()):
        return _in_order(arrays[name], dataset, options)
    columns = Columns.of(["track", "label"], [ids, arrays[name].ravel()])
    return _by_id(columns.coded(0), columns.coded(1), dataset, options)


def _from_text(path: Path, dataset: Dataset, options: ReadOptions) -> Truth:
    lines = first_lines(path)
    header, roles = find_header(lines, replace(options, columns=None), required=("label",))
    if not {"track", "label"} <= roles.keys():
        return _in_order(_listed(path, header, roles), dataset, options)
    from ssc_cli.readers.containers.delimited import read_columns

    columns = read_columns(path, lines, header, (), (roles["track"], roles["label"]))
    return _by_id(columns.coded(roles["track"]), columns.coded(roles["label"]), dataset, options)


def _listed(path: Path, header: Header, roles: Roles) -> Array:
    lines = [line.strip() for line in lines_of(path.read_bytes())]
    if "label" in roles:
        if others := [name for name in header.names if plain_name(name).endswith(("id", "ids", "name"))]:
            raise InputError(
                f"has a column '{excerpt(others[0])}', which may hold track ids; name it track, or drop it"
            )
        rows = [split(line, header.delimiter) for line in lines[header.rows_from :] if line]
        return np.array(["".join(row[roles["label"] :][:1])[:100] for row in rows], str)
    lines = [line for line in lines if line and not line.startswith("#")]
    words = lines[0].replace(",", " ").replace(";", " ").split() if len(lines) == 1 else lines
    in_columns = any(mark in word for word in words for mark in ",;\t") or all(_is_keyed(word) for word in words)
    if in_columns or plain_name("".join(words[:1])) in NAMES["track"]:
        raise InputError("needs one label a line, or a header with track and label (--truth-name, for another name)")
    return np.array([word[:100] for word in words], str)


def _is_keyed(line: str) -> bool:
    """An id and a label with a space between them, which must not be taken for one name."""
    return len(cells := line.split()) > 1 and cells[0].isdigit()


def _in_order(values: Array, dataset: Dataset, options: ReadOptions) -> Truth:
    if values.size != len(dataset):
        raise InputError(f"has {values.size:,} labels for {len(dataset):,} tracks; check --truth")
    # For a long table, a plain list could follow the ids or their first appearance, so the two must agree.
    ids = dataset.ids if "columns" in dataset.notes else None
    if ids is not None and ids.dtype.kind == "i" and (np.diff(ids) < 0).any():
        raise InputError("lists no track ids, and the input's are out of order; give it the columns track and label")
    return truth_from(values, options.zero_label)


def _by_id(names: Coded, labels: Coded, dataset: Dataset, options: ReadOptions) -> Truth:
    ids, track = track_ids(names)
    truth, notes = labels_by_track(Coded(labels.values, labels.codes[track >= 0]), track[track >= 0], ids, options)
    own = [str(name) for name in (range(len(dataset)) if dataset.ids is None else dataset.ids.tolist())]
    places = {str(name): place for place, name in enumerate(ids.tolist())}
    if unknown := places.keys() - set(own):
        counted = "; its tracks are numbered from 0" if dataset.ids is None else "; check --truth"
        raise InputError(f"labels track {excerpt(min(unknown))}, which the input does not have{counted}")
    if truth is None:
        raise InputError("has no labels in it; check --truth")
    return np.append(truth, UNLABELLED)[[places.get(name, -1) for name in own]], notes
