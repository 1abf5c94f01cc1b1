from dataclasses import dataclass

import numpy as np
import pytest

import ssc_cli
from tests.harness import rows, scenes, solver_file


def test_rows_go_into_pandas_and_nothing_is_stored(tmp_path, monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    scenes(tmp_path / "in", 2)
    settings = {"active-set.alpha": np.array([200, 800])}
    table = pandas.DataFrame(ssc_cli.benchmark("in", ["active-set", "kmeans"], settings=settings, seeds=2, jobs=1))
    errors = table.groupby("setup").misclassification_rate
    assert errors.count().to_dict() == {"active-set (alpha=200)": 4, "active-set (alpha=800)": 4, "kmeans": 4}
    assert errors.mean()["active-set (alpha=800)"] < errors.mean()["kmeans"]
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_it_takes_the_arguments_that_segment_and_load_take(tmp_path):
    lines = [f"{track},{time},{track + time * (track % 2)},{track**2}" for track in range(12) for time in range(4)]
    (path := tmp_path / "a.csv").write_text("\n".join(["track,t,x,y", *lines]))
    (row,) = ssc_cli.benchmark(path, "kmeans", np.int64(2), columns={"frame": "t"}, jobs=np.int64(2))
    assert (row["status"], row["points"], row["frames"], row["motions"]) == ("ok", 12, 4, 2)


def test_an_edit_between_two_calls_is_seen(tmp_path):
    for count in (1, 2):
        solver = solver_file(tmp_path / "mine.py", f"return Solution(labels=[0] * 60, iterations={count})")
        (row,) = ssc_cli.benchmark(scenes(tmp_path, 1), solver, output=tmp_path, resume=True)
        assert row["iterations"] == count and [row["run"]] == [row["run"] for row in rows(tmp_path / "results.csv")]


def test_a_class_that_only_this_process_has(tmp_path):
    for scale in (1, 10):  # As when a notebook's cell is edited and run again.

        @dataclass(frozen=True, kw_only=True)
        class Mine(ssc_cli.Solver):
            tens: int = ssc_cli.setting(0, "")
            ones: int = ssc_cli.setting(0, "")

            def solve(self, problem, scale=scale):
                return ssc_cli.Solution(labels=[0] * len(problem), iterations=scale * (10 * self.tens + self.ones))

        solvers, options = [Mine, Mine(tens=3), "kmeans"], {"settings": {"Mine.ones": [1, 2]}, "resume": True}
        returned = ssc_cli.benchmark(scenes(tmp_path, 1), solvers, output=tmp_path, **options)
        for found in (returned, rows(tmp_path / "results.csv")):
            ours = sorted(int(row["iterations"]) for row in found if row["solver"] == "Mine")
            assert ours == [scale * count for count in (1, 2, 31, 32)] and len(found) == 5


def test_failures_and_warnings_name_arguments(tmp_path, caplog):
    scene = ssc_cli.simulate(points=60, frames=8, outliers=0.3)
    np.savez(tmp_path / "zeros.npz", tracks=scene.tracks, labels=scene.truth)
    scenes(tmp_path, 1)
    _, failed = ssc_cli.benchmark(tmp_path, "adm", settings={"max_iterations": 2})
    assert 'zero_label="group"' in failed["message"] and failed["message"] in caplog.text
    assert "raise that with settings=" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"paths": ssc_cli.simulate(points=20)}, "call segment"),
        ({"solvers": [len]}, "FILE.py:Class"),
        ({"seting": {}}, "did you mean 'settings'"),
        ({"jobs": 0}, "from 1"),
        ({"zero_label": "outliers"}, "did you mean 'outlier'"),
        ({"truth": np.ones(5)}, "a name or a file"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(ssc_cli.UsageError, match=message):
        ssc_cli.benchmark(**{"paths": "a.mat"} | arguments)
