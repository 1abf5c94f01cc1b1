"""MAT files of versions 5 to 7, loaded by scipy.io. Version 7.3 is HDF5."""

import os
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.io import loadmat

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.readers.files import damaged, parsing
from ssc_cli.readers.limits import check_array
from ssc_cli.readers.store import Shape, Store

HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _SPARSE, _NUMERIC = 1, 2, 5, range(6, 16)
_ITEM_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8}
_HOPKINS_RELEASE = re.compile(rb"MATLAB 5.0 MAT-file, Platform: \w+, Created on: .* 200[67]\b")


@contextmanager
def open_matlab(path: Path) -> Iterator[Store]:
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        if header[124:] in (b"\0\1IM", b"\1\0MI"):
            yield MatFile(path, file, header)
        elif header[124:] in (b"\0\2IM", b"\2\0MI"):
            from ssc_cli.readers.hdf5 import open_hdf5

            with open_hdf5(path, matlab=True) as store:
                yield store
        elif header.startswith(b"MATLAB"):
            raise damaged("its header is incomplete")
        elif header.lstrip().startswith(b"<"):
            raise InputError("is a web page, not a MAT file; download the file itself")
        else:
            raise InputError("is not a MAT file of version 5 or later; save it with MATLAB's or Octave's -v7 option")


class MatFile(Store):
    format = "MAT file"

    def __init__(self, path: Path, file: BinaryIO, header: bytes) -> None:
        self.path, self.file, self.shapes, self.groups = path, file, {}, []
        self.always_labelled = bool(_HOPKINS_RELEASE.match(header))
        self.item_bytes: dict[str, int] = {}
        with parsing():
            for name, kind, shape, item_bytes in _contents(file, "<" if header.endswith(b"IM") else ">"):
                if kind in _NUMERIC or kind == _SPARSE:
                    self.shapes[name], self.item_bytes[name] = shape, item_bytes
                elif kind in (_CELL, _STRUCT):
                    self.groups.append(name)

    def read(self, names: list[str]) -> dict[str, Array]:
        for name in names:
            check_array(self.shapes[name], self.item_bytes[name] or 8)
            if self.item_bytes[name] == 0 and 0 not in self.shapes[name]:
                raise damaged(f"'{name}' does not hold the numbers that its header claims")
        with parsing():
            found = loadmat(self.file, variable_names=names)
            return {name: _dense(found[name]) for name in names}

    def open(self, group: str) -> list[Store]:
        status = os.fstat(self.file.fileno())
        with parsing():
            if status.st_size > 2**28:
                return _structs(loadmat(self.file, variable_names=[group])[group])
            return _remembered_structs(self.path, group, (status.st_ino, status.st_size, status.st_ctime_ns))


class Struct(Store):
    """One element of a struct array, already loaded."""

    def __init__(self, record: Any) -> None:
        self.fields = {name: record[name] for name in record.dtype.names}
        self.shapes = {name: value.shape for name, value in self.fields.items() if value.dtype.kind in "biufc"}
        self.groups = [name for name, value in self.fields.items() if value.dtype.kind in "OV"]

    def read(self, names: list[str]) -> dict[str, Array]:
        arrays = {name: _dense(self.fields[name]) for name in names}
        for array in arrays.values():
            array.flags.writeable = False  # Later loads share them.
        return arrays

    def open(self, group: str) -> list[Store]:
        return _structs(self.fields[group])

    def title(self) -> str:
        name = self.fields.get("name")
        return str(name.item()) if name is not None and name.dtype.kind == "U" and name.size == 1 else ""


@lru_cache(maxsize=1)
def _remembered_structs(path: Path, group: str, version: tuple[int, ...]) -> list[Store]:
    """A struct array loads only whole, and a batch asks for each of its sequences in turn."""
    return _structs(loadmat(path, variable_names=[group])[group])


def _structs(value: Array) -> list[Store]:
    if value.dtype.names:
        return [Struct(record) for record in value.ravel(order="F")]
    cells = [cell for cell in value.ravel(order="F") if isinstance(cell, np.ndarray) and cell.dtype.names]
    return [store for cell in cells for store in _structs(cell)]


def _dense(value: Any) -> Array:
    return value if isinstance(value, np.ndarray) else value.toarray()


def _contents(file: BinaryIO, order: str) -> Iterator[tuple[str, int, Shape, int]]:
    """Each variable's name, class, shape and bytes per number (0 if its data does not fit its shape).

    scipy's `whosmat` lists the same, but costs as much as loading a Hopkins file and overlooks a cut-off end.
    """
    position, end = HEADER_BYTES, os.fstat(file.fileno()).st_size
    while position < end:
        file.seek(position)
        start = file.read(1024)
        kind, length = struct.unpack_from(order + "II", start.ljust(8, b"\xff"))
        position += 8 + length
        if position > end:
            raise damaged("it ends inside a variable")
        if kind == _COMPRESSED:
            start = zlib.decompressobj().decompress(start[8:], 256)
        elif kind != _MATRIX:
            raise damaged("a variable has no valid header")
        matlab_class = struct.unpack_from(order + "I", start, 16)[0] & 0xFF
        if matlab_class not in (_CELL, _STRUCT, _SPARSE, *_NUMERIC):
            continue
        _, size, at, following = _element(start, 24, order)
        shape = struct.unpack_from(f"{order}{size // 4}I", start, at)
        _, size, at, following = _element(start, following, order)
        name, item_bytes = start[at : at + size].decode("latin-1"), 8
        if matlab_class in _NUMERIC:
            kind, size, _, _ = _element(start, following, order)
            item_bytes = _ITEM_BYTES[kind] if size == prod(shape) * _ITEM_BYTES.get(kind, -1) and size else 0
        if name:
            yield name, matlab_class, shape, item_bytes


def _element(data: bytes, at: int, order: str) -> tuple[int, int, int, int]:
    """The type and size of the element at `at`, where its data starts, and where the next element does."""
    kind, size = struct.unpack_from(order + "II", data, at)
    if kind >> 16:  # Up to four bytes are packed into the tag itself.
        return kind & 0xFFFF, kind >> 16, at + 4, at + 8
    return kind, size, at + 8, at + 8 + size + -size % 8
