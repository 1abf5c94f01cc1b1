"""stored_by_0.1.0/ is an output folder as release 0.1.0 wrote it from sample_data. It must open, whole, for ever."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from ssc_cli.results.run_file import read_run
from tests.harness import call, rows

STORED = Path(__file__).with_name("stored_by_0.1.0")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "results")


@pytest.mark.parametrize("path", sorted(STORED.glob("runs/*.h5")), ids=lambda path: path.stem)
def test_every_attribute_and_array_of_a_run_is_read(path):
    run = read_run(path)
    with h5py.File(path, locking=False) as file:
        attributes, names = dict(file.attrs), []
        assert attributes.pop("format_version") == 1
        assert attributes == {name: run.record.cells()[name] for name in attributes}
        file.visit(names.append)
        for name in (name for name in names if isinstance(file[name], h5py.Dataset)):
            field, _, part = name.partition("/")
            value = getattr(run, field)
            if part:
                value = value[part] if isinstance(value, dict) else getattr(value, part)
            np.testing.assert_array_equal(value, file[name][()])


@pytest.mark.parametrize("table", ["results.csv", "labels.csv", "summary.csv"])
@pytest.mark.parametrize("with_runs", [True, False])
def test_a_new_report_has_every_cell_of_the_old(folder, table, with_runs):
    if not with_runs:
        shutil.rmtree(folder / "runs")
    assert call("report", folder).returncode == 0
    new = rows(folder / table)
    for old in rows(STORED / table):
        assert any(old.items() <= row.items() for row in new), old


def test_new_runs_join_the_old_and_nothing_is_lost(folder, sample_data):
    assert call("benchmark", sample_data, "--solvers", "kmeans", "-o", folder).returncode == 0
    new = {row["run"]: row for row in rows(folder / "results.csv")}
    old = [new[row["run"]] for row in rows(STORED / "results.csv")]
    assert len(new) == len(old) + 3 and all(row["nmi"] for row in old if row["status"] == "ok")
    assert next(folder.glob("kept/*/results.h5")).read_bytes() == (STORED / "results.h5").read_bytes()


def test_its_runs_can_be_drawn(folder):
    pytest.importorskip("matplotlib")
    assert call("plot", *folder.glob("runs/synthetic_two*.h5"), "--dpi", 50).returncode == 0
    assert len(list(folder.glob("runs/*.png"))) == 3
