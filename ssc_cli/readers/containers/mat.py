"""MAT files of versions 5 to 7, loaded by scipy.io. Version 7.3 is HDF5."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.io import loadmat, whosmat

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.readers.containers.mat_tags import HEADER_BYTES, check_tags, variable_spans
from ssc_cli.readers.containers.store import Arrays, Cells, Store, dense
from ssc_cli.readers.failures import damaged, parsing
from ssc_cli.readers.limits import check_array

_LISTED_BYTES = 1024
_MOST_BYTES_COPIED, _MOST_BYTES_REMEMBERED = 2**20, 2**28
_HOPKINS_RELEASE = re.compile(rb"MATLAB 5.0 MAT-file, Platform: \w+, Created on: .* 200[67]\b")


@contextmanager
def open_matlab(path: Path) -> Iterator[Store]:
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        if header[124:] in (b"\0\1IM", b"\1\0MI"):
            yield MatFile(path, file, header)
        elif header[124:] in (b"\0\2IM", b"\2\0MI"):
            from ssc_cli.readers.containers.hdf5 import open_hdf5

            with open_hdf5(path, matlab=True) as store:
                yield store
        elif header.startswith(b"MATLAB"):
            raise damaged("its header is incomplete")
        else:
            raise InputError("is not a MAT file of version 5 or later; save it with MATLAB's or Octave's -v7 option")


class MatFile(Store):
    format = "MAT file"

    def __init__(self, path: Path, file: BinaryIO, header: bytes) -> None:
        self.path, self.file, self.order = path, file, "<" if header.endswith(b"IM") else ">"
        self.header, self.always_labelled = header, bool(_HOPKINS_RELEASE.match(header))
        self.shapes, self.groups, self.spans, self.cell_arrays = {}, [], {}, set()
        with parsing():
            for position, length in variable_spans(file, self.order):
                file.seek(position)
                # One variable at a time, because whosmat fails on a MATLAB object, such as a string or a table.
                with suppress(TypeError):
                    name, shape, matlab_class = _listed(header + file.read(min(length, _LISTED_BYTES)))
                    self.spans[name] = position, length
                    if matlab_class in ("cell", "struct"):
                        self.groups.append(name)
                        self.cell_arrays |= {name} if matlab_class == "cell" else set()
                    elif matlab_class not in ("char", "object", "function") and not name.startswith("__"):
                        self.shapes[name] = shape

    def read(self, names: list[str]) -> dict[str, Array]:
        with parsing():
            for name in names:
                check_array(self.shapes[name])
            return {name: dense(self._load(name)) for name in names}

    def open(self, group: str) -> list[Store]:
        status = os.fstat(self.file.fileno())
        with parsing():
            if status.st_size > _MOST_BYTES_REMEMBERED:
                return _structs(self._load(group))
            check_tags(self.file, self.spans[group][0], self.order)
            return _remembered_structs(self.path, group, (status.st_ino, status.st_size, status.st_ctime_ns))

    def cells(self, group: str) -> Cells | None:
        if group not in self.cell_arrays:
            return None
        with parsing():
            return _cells(self._load(group))

    def _load(self, name: str) -> Array:
        position, length = self.spans[name]
        check_tags(self.file, position, self.order)
        self.file.seek(position)
        # Given the whole file, loadmat inflates the start of each variable that it skips, which doubles its time.
        source = BytesIO(self.header + self.file.read(length)) if length <= _MOST_BYTES_COPIED else self.file
        return loadmat(source, variable_names=[name])[name]


class Struct(Store):
    """One element of a struct array, already loaded."""

    def __init__(self, record: Any) -> None:
        self.fields = {name: record[name] for name in record.dtype.names}
        self.shapes = {name: value.shape for name, value in self.fields.items() if value.dtype.kind in "biufc"}
        self.groups = [name for name, value in self.fields.items() if value.dtype.kind in "OV"]

    def read(self, names: list[str]) -> dict[str, Array]:
        with parsing():
            arrays = {name: dense(self.fields[name]) for name in names}
        for array in arrays.values():
            array.flags.writeable = False  # Later loads share them.
        return arrays

    def open(self, group: str) -> list[Store]:
        return _structs(self.fields[group])

    def cells(self, group: str) -> Cells | None:
        with parsing():
            return None if self.fields[group].dtype.names else _cells(self.fields[group])

    def title(self) -> str:
        name = self.fields.get("name")
        return str(name.item()) if name is not None and name.dtype.kind == "U" and name.size == 1 else ""


@lru_cache(maxsize=4096)
def _listed(start: bytes) -> tuple[str, tuple[int, ...], str]:
    """A batch lists each file twice: to plan its runs, and to load it."""
    return whosmat(BytesIO(start))[0]


@lru_cache(maxsize=1)
def _remembered_structs(path: Path, group: str, version: tuple[int, ...]) -> list[Store]:
    """A struct array loads only whole, and a batch asks for each of its sequences in turn."""
    return _structs(loadmat(path, variable_names=[group])[group])


def _cells(value: Array) -> Cells:
    cells = enumerate(value.ravel(order="F"), 1)
    numeric = {str(place): dense(cell) for place, cell in cells if cell is not None and cell.dtype.kind in "biuf"}
    return Cells(Arrays(numeric), value.shape)


def _structs(value: Array) -> list[Store]:
    if value.dtype.names:
        return [Struct(record) for record in value.ravel(order="F")]
    cells = [cell for cell in value.ravel(order="F") if isinstance(cell, np.ndarray) and cell.dtype.names]
    return [store for cell in cells for store in _structs(cell)]
