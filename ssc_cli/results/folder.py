"""An output folder. runs/ holds the results; the files beside it are merged from them, on request."""

import logging
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ssc_cli.errors import OutputError
from ssc_cli.evaluation.record import Record
from ssc_cli.evaluation.setups import setups
from ssc_cli.evaluation.summary import SummaryRow, summarise
from ssc_cli.readers.fingerprints import Fingerprint, fingerprint
from ssc_cli.results import merged_files, summary_formats, tables
from ssc_cli.results.current import current
from ssc_cli.results.files import Content, cannot_write, move_into_place, write_files
from ssc_cli.results.kept import EDITED, changed_after, keep
from ssc_cli.results.run_file import StoredRun, read_brief
from ssc_cli.results.summary_tables import summary_tables

MASKS, OVERLAY = ".masks", ".mp4"
"""The endings of what a run on a clip may have beside its HDF5 file."""
_ROW, _LABELS = ".csv", ".labels.csv"
_PROBE_BYTES = 1 << 16
_MERGE_ATTEMPTS = 3
_MOST_BRIEF_LABELS = 100_000
Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Contents:
    runs: list[StoredRun]
    """Brief runs (record, labels, truth and ids), by sequence and solver."""
    summary: list[SummaryRow]
    damaged: list[str]
    """A message for each file in runs/ that cannot be read."""
    superseded: int = 0
    """The number of runs that are left out, because their input or their solver's code has changed."""
    source: Path | None = None
    """results.h5, if the runs were read from it because runs/ has none. It is then left as it is."""

    @property
    def records(self) -> list[Record]:
        return [run.record for run in self.runs]


class OutputFolder:
    """Any number of processes may use one folder at once. No run is read twice, or read after being written here."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.runs = self.path / "runs"
        self._known: dict[str, tuple[Stamp, StoredRun]] = {}
        self.fingerprints: dict[str, Fingerprint] = {}
        """Of the runs' input files, by absolute path. Each is hashed once, when the plan or a table first needs it."""

    def run_path(self, run: str, suffix: str = ".h5") -> Path:
        return self.runs / (run + suffix)

    def prepare(self, merging: bool) -> None:
        """Fail now, and not after the work, if results cannot be written here."""
        try:
            self.runs.mkdir(parents=True, exist_ok=True)
            for folder in (self.runs, self.path) if merging else (self.runs,):
                with tempfile.TemporaryFile(dir=folder, prefix=".") as probe:
                    probe.write(bytes(_PROBE_BYTES))
        except OSError as error:
            raise cannot_write(self.path, error) from error
        if merging:
            merged_files.refuse_foreign_files(self.path)

    def finished(self, run: str) -> Record | None:
        """The record of this run, if it has been done."""
        with suppress(OSError, OutputError):
            record = self._read(run, _stamp(self.run_path(run))).record
            return record if record.status == "ok" else None
        return None

    def store(self, run: StoredRun, encoded: bytes, with_csv: bool = False, drafts: Iterable[Path] = ()) -> None:
        """Write a run, and move its `drafts` in. A failure never replaces an earlier success of the same run."""
        name = run.record.run
        if run.record.status != "ok" and self.finished(name):
            return
        try:
            # The HDF5 file is written last, so a newer file beside it has been edited.
            beside = (self.run_path(name, ending) for ending in (_ROW, _LABELS, MASKS, OVERLAY))
            keep(self.path, changed_after(self.run_path(name), beside), EDITED)
            for draft in drafts:
                move_into_place(draft, self.runs / draft.name)
            write_files(self._files(run, encoded, with_csv))
        except OutputError as error:
            raise OutputError(f"{error}{self._rescue(run, encoded, with_csv)}") from error
        self._known[name] = _stamp(self.run_path(name)), run

    def _files(self, run: StoredRun, encoded: bytes, with_csv: bool) -> dict[Path, Content]:
        contents: dict[str, Content] = {}
        if with_csv:
            contents[_ROW] = tables.results_csv([run.record])
            if run.labels is not None:
                contents[_LABELS] = tables.labels_csv([run])
        contents[".h5"] = encoded
        return {self.run_path(run.record.run, suffix): content for suffix, content in contents.items()}

    def _rescue(self, run: StoredRun, encoded: bytes, with_csv: bool) -> str:
        """The folder filled up after it was checked. Try to keep the result elsewhere, and say where."""
        with suppress(OSError):
            elsewhere = Path(tempfile.mkdtemp(prefix="ssc-rescued-"))
            with suppress(OutputError):
                contents = self._files(run, encoded, with_csv)
                write_files({elsewhere / path.name: content for path, content in contents.items()})
                return f"; this run was saved in {elsewhere}"
            elsewhere.rmdir()
        return ""

    def records(self) -> list[Record]:
        """Those of every run that can be read, superseded or not."""
        return [run.record for run in self._read_all(self._list())[0]]

    def counting(self, records: Collection[Record]) -> list[Record]:
        """Those of these runs that count, given what their input files hold now."""
        for path in {path for record in records for path in record.files} - self.fingerprints.keys():
            self.fingerprints[path] = fingerprint(Path(path))
        return current(records, {path: found.sha256 for path, found in self.fingerprints.items() if found.size})

    def read(self) -> Contents:
        """The runs that count. Nothing is written."""
        if (source := self.path / merged_files.RESULTS_HDF5).is_file() and not (self.runs.is_dir() and self._list()):
            runs = tables.read_results_hdf5(source)
            return Contents(runs, summarise(run.record for run in runs), [], source=source)
        runs, damaged = self._read_all(self._list())
        counted = {record.run for record in self.counting([run.record for run in runs])}
        shown = [run for run in runs if run.record.run in counted]
        return Contents(shown, summarise(run.record for run in shown), damaged, len(runs) - len(shown))

    def merge(self, with_report: Callable[["OutputFolder", Contents], object] | None = None) -> Contents:
        """Write the merged files, again if other processes added runs meanwhile."""
        for _ in range(_MERGE_ATTEMPTS):
            listed, contents = self._list(), self.read()
            shown = summary_tables(setups(contents.records))
            merged: dict[str, Content] = {
                "results.csv": tables.results_csv(contents.records),
                "labels.csv": tables.labels_csv(_worth_a_csv(contents.runs)),
                "summary.csv": summary_formats.as_csv(contents.summary),
                "summary.md": summary_formats.as_markdown(shown),
                "summary.tex": summary_formats.as_latex(shown),
            }
            if contents.source is None:
                merged[merged_files.RESULTS_HDF5] = tables.results_hdf5(contents.runs)
            finished = [record.run for record in contents.records if record.status == "ok"]
            is_stored = self.finished if contents.source is None else set(finished).__contains__
            merged_files.refuse_foreign_files(self.path)
            merged_files.keep_irreplaceable(self.path, is_stored, contents.source)
            write_files({self.path / name: content for name, content in merged.items()})
            try:
                (self.path / merged_files.REPORT).unlink(missing_ok=True)  # It shows the folder as it was.
                if with_report:
                    with_report(self, contents)
            finally:
                merged_files.write_manifest(self.path, finished, contents.source)
            if self._list() == listed:
                return contents
        logging.getLogger("ssc").warning("runs are still being added; run `ssc report` when they have ended")
        return contents

    def _read_all(self, listed: Mapping[str, Stamp]) -> tuple[list[StoredRun], list[str]]:
        """Each run once, however many copies its file has; and a message for each file that cannot be read."""
        runs, damaged = {}, []
        for name, stamp in sorted(listed.items()):
            try:
                run = self._read(name, stamp)
                runs[run.record.run] = run
            except OutputError as error:
                damaged.append(str(error))
        return list(runs.values()), damaged

    def _list(self) -> dict[str, Stamp]:
        try:
            with os.scandir(self.runs) as entries:
                files = [entry for entry in entries if entry.name.endswith(".h5") and not entry.name.startswith(".")]
                return {entry.name.removesuffix(".h5"): _stamp(entry) for entry in files}
        except OSError as error:
            raise OutputError(f"{self.path}: has no runs/ to read; name a folder that was given to -o") from error

    def _read(self, name: str, stamp: Stamp) -> StoredRun:
        if name not in self._known or self._known[name][0] != stamp:
            self._known[name] = stamp, read_brief(self.run_path(name))
        return self._known[name][1]


def _worth_a_csv(runs: list[StoredRun]) -> list[StoredRun]:
    """As text, a large sweep's labels would take as much room as all its runs."""
    if sum(run.record.points or 0 for run in runs if run.record.brief) <= _MOST_BRIEF_LABELS:
        return runs
    logging.getLogger("ssc").info("labels.csv leaves out runs of sweeps and seeds; results.h5 has their labels")
    return [run for run in runs if not run.record.brief]


def _stamp(file: Path | os.DirEntry[str]) -> Stamp:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
