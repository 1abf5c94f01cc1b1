"""The hash of an input: a file, or a folder of frames or masks."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ssc_cli.readers import clips


class Fingerprint(NamedTuple):
    """A file that cannot be read has the empty one; loading it will say why."""

    sha256: str = ""
    size: int = 0
    stamp: tuple[int, ...] = ()
    """Inode, size and times. While they are unchanged, so is the content."""


def fingerprint(path: Path, known: Fingerprint | None = None) -> Fingerprint:
    """The file is not read again if it has stayed untouched since it gave `known`."""
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return _folder_fingerprint(path)
    with suppress(OSError):
        status = path.stat()
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if known and known.stamp == stamp:
            return known
        if path.is_file():
            with path.open("rb") as stream:
                return Fingerprint(hashlib.file_digest(stream, "sha256").hexdigest(), status.st_size, stamp)
    return Fingerprint()


def _folder_fingerprint(folder: Path) -> Fingerprint:
    """Of the frames or masks in it, with their names."""
    found = {file.name: fingerprint(file) for file in clips.files_read_in(folder)}
    digest = hashlib.sha256(json.dumps({name: file.sha256 for name, file in found.items()}, sort_keys=True).encode())
    return Fingerprint(digest.hexdigest(), sum(file.size for file in found.values()))
