"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.readers.containers.store import Arrays, Store
from ssc_cli.readers.failures import excerpt, parsing
from ssc_cli.readers.limits import check_array


@contextmanager
def open_numpy(path: Path) -> Iterator[Store]:
    with path.open("rb") as file, ExitStack() as opened:
        start = file.read(6)
        file.seek(0)
        with parsing():
            if start == npy.MAGIC_PREFIX:
                store = NumpyFile({"array": file})
            elif start.startswith(b"PK"):
                archive = opened.enter_context(zipfile.ZipFile(file))
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                store = NumpyFile({name[:-4]: opened.enter_context(archive.open(name)) for name in names})
            else:
                raise InputError("is not a NumPy file; save it with numpy.save or numpy.savez")
        yield store.with_fields_as_arrays()


class NumpyFile(Store):
    format = "NumPy file"

    def __init__(self, streams: Mapping[str, IO[bytes]]) -> None:
        self.streams, self.groups, self.shapes, self.types = streams, [], {}, {}
        for name, stream in streams.items():
            read_header = npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
            self.shapes[name], _, self.types[name] = read_header(stream)

    def with_fields_as_arrays(self) -> Store:
        """Itself, or the fields of its only array if that holds records. A lone pickled array is refused here."""
        name = next(iter(self.types), "")
        if len(self.types) != 1 or not (self.types[name].names or self.types[name].hasobject):
            return self
        records = self.read([name])[name]
        fields = Arrays({field: records[field] for field in records.dtype.names or ()})
        fields.format = self.format
        return fields

    def read(self, names: list[str]) -> dict[str, Array]:
        with parsing():
            return {name: self._array(name) for name in names}

    def _array(self, name: str) -> Array:
        if self.types[name].hasobject:
            raise InputError(
                f"'{excerpt(name)}' holds pickled Python objects, which are unsafe to load; "
                "save plain arrays of numbers or strings with numpy.savez"
            )
        check_array(self.shapes[name], self.types[name].itemsize)
        self.streams[name].seek(0)
        return npy.read_array(self.streams[name], allow_pickle=False)
