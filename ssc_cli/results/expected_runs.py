"""plans/: the runs that each benchmark meant to do, so that a report can tell which are missing."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ssc_cli.results.files import make_folder, write_files
from ssc_cli.results.folder import OutputFolder


def write_plan(folder: OutputFolder, name: str, shards: list[list[str]], shard: int) -> Path:
    """List every shard's runs, as lines of "I/N run". Each shard writes a copy of its own."""
    text = "".join(f"{place}/{len(shards)} {run}\n" for place, runs in enumerate(shards, 1) for run in runs)
    path = folder.path / "plans" / f"{name}.{shard}.txt"
    make_folder(path.parent)
    write_files({path: text})
    return path


def missing_runs(folder: OutputFolder) -> dict[str, str]:
    """Each planned run that has no file, with its shard as "I/N"."""
    newest_copies = {
        path.name.split(".")[0]: path for path in sorted(folder.path.glob("plans/[!.]*.txt"), key=_written)
    }
    planned = {run: shard for path in newest_copies.values() for shard, _, run in _lines(path)}
    return {run: shard for run, shard in planned.items() if not folder.run_path(run).exists()}


def _written(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0


def _lines(path: Path) -> Iterable[tuple[str, str, str]]:
    with suppress(FileNotFoundError):  # Its benchmark has just finished.
        return [line.partition(" ") for line in path.read_text("utf-8", "replace").splitlines()]
    return []
