"""Inputs by their content: finding and hashing them for a plan, and loading exactly what was planned."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ssc_cli import readers
from ssc_cli.errors import InputError, reworded
from ssc_cli.evaluation.record import to_json
from ssc_cli.model import Dataset, Progress, no_progress
from ssc_cli.readers import clips
from ssc_cli.readers.discovery import find_inputs_in_each
from ssc_cli.readers.fingerprints import Fingerprint, fingerprint
from ssc_cli.readers.npy_siblings import with_mask_beside
from ssc_cli.readers.options import DEFAULTS, ReadOptions

Copies = Mapping[Path, Path]
"""Where a task's files are on this machine, if not where the user named them."""


@dataclass(frozen=True)
class Source:
    """One sequence of one file."""

    path: Path
    """As the user gave it."""
    reading: ReadOptions
    sequence: str
    files: Mapping[Path, Fingerprint]
    """The input, and the further files that its options name."""
    absolute: Mapping[Path, str]
    """The path of each of those files, as a record gives it."""
    size: int
    identity: str
    """All that decides what is loaded."""
    is_clip: bool = False

    @property
    def sha256(self) -> str:
        return self.files[self.path].sha256

    @property
    def changed_options(self) -> dict[str, Any]:
        return _changed_options(self.reading, self.absolute)

    def with_file(self, path: Path) -> "Source":
        """With one more file that its runs depend on."""
        found = fingerprint(path)
        files, absolute = {**self.files, path: found}, {**self.absolute, path: _absolute(path)}
        return replace(self, files=files, absolute=absolute, identity=to_json([self.identity, found.sha256]))


def find_sources(paths: Iterable[Path], reading: ReadOptions) -> tuple[list[Source], list[str]]:
    """Every sequence, each file's together; and a message for each folder that holds no input."""
    inputs, problems = find_inputs_in_each(paths, reading)
    named = {path: fingerprint(path) for path in reading.side_files().values()}
    if named and len(inputs) > 1:
        inputs = [path for path in inputs if path.resolve() not in {other.resolve() for other in named}]
    return [source for path in inputs for source in _sources(path, reading, named)], problems


def _sources(path: Path, reading: ReadOptions, named: Mapping[Path, Fingerprint]) -> Iterator[Source]:
    if (is_clip := clips.is_clip(path)) and not (reading.truth or reading.no_truth):
        reading = replace(reading, truth=clips.find_true_masks(path))
    reading = with_mask_beside(path, reading)
    files = {file: named.get(file) or fingerprint(file) for file in (*reading.side_files().values(), path)}
    hashes = {file: found.sha256 or str(file) for file, found in files.items()}
    absolute = {file: _absolute(file) for file in files}
    members = readers.members(path, reading)
    for member in members:
        sequence = printable(readers.sequence_name(path, member))
        identity = to_json([hashes[path], sequence, _changed_options(member, hashes)])
        yield Source(path, member, sequence, files, absolute, files[path].size // len(members), identity, is_clip)


def _changed_options(reading: ReadOptions, file_names: Mapping[Path, str]) -> dict[str, Any]:
    changed = {name: value for name, value in vars(reading).items() if value != getattr(DEFAULTS, name)}
    return changed | {name: file_names[path] for name, path in reading.side_files().items()}


def _absolute(path: Path) -> str:
    return printable(os.path.abspath(path))  # noqa: PTH100 (resolving links would lose the file's name)


def printable(text: str) -> str:
    """Text that UTF-8 and HDF5 can hold; a file's name need not be."""
    return text.encode(errors="replace").decode().replace("\0", "?")


def check_unchanged(source: Source, copies: Copies) -> None:
    for path, planned in source.files.items():
        if fingerprint(copies.get(path, path), planned).sha256 != planned.sha256:
            raise InputError(f"{path}: it has changed since this command began; repeat the command")


_last_loaded: dict[str, Dataset] = {}


def load(source: Source, copies: Copies, progress: Progress = no_progress, threads: int = 1) -> Dataset:
    """One input's runs come one after another, so keeping the last input is enough to read each once."""
    path = copies.get(source.path, source.path)
    key = f"{source.identity} {path}" if source.is_clip else source.identity  # A clip is read again for its masks.
    dataset = _last_loaded.get(key)
    if dataset is None:
        _last_loaded.clear()
        moved: dict[str, Any] = {name: copies.get(path, path) for name, path in source.reading.side_files().items()}
        try:
            dataset = readers.load(path, replace(source.reading, **moved), progress, threads)
        except InputError as error:
            raise reworded(error, {str(copy): str(original) for original, copy in copies.items()}) from error
        check_unchanged(source, copies)
        _last_loaded[key] = dataset
    return dataset
