"""The CSV files, and results.h5, which holds the same for many runs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ssc_cli.evaluation.record import COLUMNS, Record
from ssc_cli.results import hdf5
from ssc_cli.results.run_file import StoredRun, brief_run

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # Some spreadsheets split at semicolons and tabs as well.
_ROWS_AT_ONCE = 100_000


def csv_text(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    return "".join([",".join(map(_cell, row)) + "\n" for row in (header, *rows)])


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value):
        value = "'" + value  # A spreadsheet would run it otherwise.
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def results_csv(records: Iterable[Record]) -> str:
    return csv_text(COLUMNS, (record.cells().values() for record in records))


def labels_csv(runs: Iterable[StoredRun]) -> Iterator[str]:
    """In pieces, since it can be far larger than the labels themselves."""
    yield "run,sequence,solver,track,label\n"
    for run in runs:
        if run.labels is None:
            continue
        start = ",".join(map(_cell, (run.record.run, run.record.sequence, run.record.solver)))
        tracks: Iterable[Any] = range(len(run.labels))
        if run.ids is not None:
            tracks = run.ids.tolist() if run.ids.dtype.kind in "iuf" else map(_cell, run.ids.tolist())
        rows = zip(tracks, run.labels.tolist(), strict=True)
        while piece := "".join([f"{start},{track},{label}\n" for track, label in islice(rows, _ROWS_AT_ONCE)]):
            yield piece


def results_hdf5(runs: Sequence[StoredRun]) -> bytes:
    """/results has one array per column of results.csv, with NaN for empty cells; /runs/<run> has the labels."""
    rows = [run.record.cells() for run in runs]
    datasets: dict[str, Any] = {}
    for column, kind in COLUMNS.items():
        values = [row[column] for row in rows]
        datasets[f"results/{column}"] = (
            np.array([value or "" for value in values], object) if kind is str else np.array(values, float)
        )
    for run in runs:
        datasets |= {f"runs/{run.record.run}/{name}": getattr(run, name) for name in ("labels", "truth", "ids")}
    return hdf5.encode({}, datasets)


def read_results_hdf5(path: Path) -> list[StoredRun]:
    """The brief runs that `results_hdf5` was given."""
    with hdf5.opened(path) as file:
        rows: list[dict[str, Any]] = [{} for _ in range(len(file["results/run"]))]
        for column, kind in COLUMNS.items():
            if (values := hdf5.read_array(file, f"results/{column}")) is not None:
                for row, value in zip(rows, values.tolist(), strict=True):
                    if not (value == "" if kind is str else np.isnan(value)):
                        row[column] = kind(value)
        return [brief_run(row, file.get(f"runs/{row['run']}")) for row in rows]
