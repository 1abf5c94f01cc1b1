"""The files that are merged from runs/. One is replaced only if ssc can make it again; otherwise it moves to kept/."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ssc_cli.errors import OutputError, counted
from ssc_cli.results import hdf5
from ssc_cli.results.files import write_files
from ssc_cli.results.kept import EDITED, keep

REPORT, RESULTS_HDF5 = "report.html", "results.h5"
# Bytes near the start of each file. They identify one of ours that the manifest does not list.
_SIGNATURES = {
    "results.csv": b"run,sequence,solver,status,",
    "labels.csv": b"run,sequence,solver,track,",
    "summary.csv": b"solver,setup,group,",
    "summary.md": b"| Sequences |",
    "summary.tex": b"% Needs \\usepackage{booktabs}",
    RESULTS_HDF5: b"\x89HDF",
    REPORT: b'<meta name="generator" content="ssc',
}
_START_BYTES = 1024
_MANIFEST = ".merged.json"
"""The hash of each file as it was written, and the finished runs that went into them."""


def present(folder: Path, source: Path | None = None) -> list[Path]:
    """The merged files in the folder, except one that is the `source` of the others."""
    return [path for name in _SIGNATURES if (path := folder / name).exists() and path != source]


def refuse_foreign_files(folder: Path) -> None:
    """A file that never was ours, such as a user's own labels.csv, is not even moved."""
    written = _manifest(folder)["files"]
    for path in present(folder):
        if not path.is_file() or not (path.name in written or _has_signature(path)):
            raise OutputError(f"{path}: not written by ssc, and in the way; move it or change -o")


def keep_irreplaceable(folder: Path, is_stored: Callable[[str], object], source: Path | None) -> None:
    """Move to a new folder under kept/ each file that has been edited, or that holds a run which runs/ has lost."""
    manifest = _manifest(folder)
    lost = sum(not is_stored(run) for run in manifest["runs"])
    replaced = present(folder, source)
    irreplaceable = [path for path in replaced if lost or _digest(path) != manifest["files"].get(path.name)]
    cause = EDITED if manifest["files"] else "ssc cannot tell whether they were edited"
    keep(folder, irreplaceable, f"they hold {counted(lost, 'run')} that runs/ lacks" if lost else cause)


def write_manifest(folder: Path, runs: Iterable[str], source: Path | None) -> None:
    manifest = {"files": {path.name: _digest(path) for path in present(folder, source)}, "runs": list(runs)}
    write_files({folder / _MANIFEST: json.dumps(manifest)})


def _manifest(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        return {"files": dict(manifest["files"]), "runs": list(manifest["runs"])}
    return {"files": {}, "runs": []}


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _has_signature(path: Path) -> bool:
    with suppress(OSError, OutputError), path.open("rb") as file:
        if _SIGNATURES[path.name] not in file.read(_START_BYTES):
            return False
        if path.suffix != ".h5":
            return True
        with hdf5.opened(path) as merged:
            return "results/run" in merged
    return False
