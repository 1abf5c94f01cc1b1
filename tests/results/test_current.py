"""Only an input's current content and a solver's current code count."""

import shutil

import pytest

from ssc_cli.simulation import save_hopkins, simulate
from tests.harness import call, finish, rows, scenes, solver_file, start


def counted(out, column="points"):
    return [row[column] for row in rows(out / "results.csv")]


def save(path, points):
    path.parent.mkdir(exist_ok=True)
    save_hopkins(simulate(points=points, frames=8), path)
    return path


def benchmark(*arguments):
    return call("benchmark", "--solvers", "kmeans", "--resume", "-j", 1, *arguments)


def test_a_mended_input_replaces_its_runs_by_every_solver_and_can_be_restored(tmp_path):
    first = save(path := tmp_path / "a_truth.mat", 50).read_bytes()
    benchmark(path, "-o", tmp_path, "--solvers", "kmeans,active-set")
    assert "left out 2 runs" in benchmark(save(path, 60), "-o", tmp_path).stderr
    assert counted(tmp_path) == ["60"] and len(list(tmp_path.glob("runs/*"))) == 3
    path.write_bytes(first)
    benchmark(path, "-o", tmp_path)
    assert counted(tmp_path) == ["50", "50"]


def test_a_run_stops_counting_as_soon_as_its_input_changes_but_not_when_it_moves(tmp_path):
    first, second = save(tmp_path / "a_truth.mat", 50), save(tmp_path / "b_truth.mat", 70)
    benchmark(first, second, "-o", tmp_path)
    original = first.read_bytes()
    save(first, 60)
    assert "left out 1 run" in call("report", tmp_path).stderr and counted(tmp_path) == ["70"]
    assert "left out 1 run" in benchmark(second, "-o", tmp_path).stderr and counted(tmp_path) == ["70"]
    save(second, 80)
    assert "every run has changed" in call("report", tmp_path).stderr and counted(tmp_path) == ["70"]
    first.write_bytes(original)
    second.unlink()
    assert call("report", tmp_path).returncode == 0 and counted(tmp_path) == ["50", "70"]


def test_namesakes_both_count_even_if_they_were_copies_at_first(tmp_path):
    first, second = save(tmp_path / "x/a_truth.mat", 50), tmp_path / "y/a_truth.mat"
    shutil.copytree(first.parent, second.parent)
    benchmark(first, second, "-o", tmp_path)
    benchmark(save(first, 60), second, "-o", tmp_path)
    assert sorted(counted(tmp_path)) == ["50", "60"]


@pytest.mark.parametrize("second_name", ["first.txt", "second.txt"])
def test_only_the_latest_truth_counts(tmp_path, second_name):
    path = save(tmp_path / "a_truth.mat", 60)
    for name, groups in (("first.txt", 2), (second_name, 3)):
        (tmp_path / name).write_text("\n".join(str(1 + track % groups) for track in range(60)))
        benchmark(path, "--truth", tmp_path / name, "-o", tmp_path)
    assert counted(tmp_path, "true_motions") == ["3"]


@pytest.mark.parametrize("command", ["benchmark", "segment"])
@pytest.mark.parametrize("edit", [{"body": "1 / 0"}, {"body": "import os; os._exit(1)"}, {"top": "def broken(:"}])
def test_new_code_that_fails_does_not_hide_behind_an_old_success(tmp_path, command, edit):
    arguments = [*scenes(tmp_path, 1), "--solver", solver_file(tmp_path / "mine.py"), "-o", tmp_path]
    assert call("benchmark", *arguments).returncode == 0
    solver_file(tmp_path / "mine.py", **edit)
    assert call(command, *arguments).returncode == 1
    call("report", tmp_path)
    assert counted(tmp_path, "status") == ["failed"]


def test_an_edit_of_an_installed_plugin_or_of_a_module_beside_it_is_run_afresh(tmp_path):
    site = tmp_path / "site"
    solver_file(site / "plugin.py", "return Solution(labels=[0] * 60, iterations=helper.COUNT)", "import helper")
    (site / "plugin-1.dist-info").mkdir()
    (site / "plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1")
    (site / "plugin-1.dist-info/entry_points.txt").write_text("[ssc_cli.solvers]\nmine = plugin:Mine")
    arguments = ["benchmark", *scenes(tmp_path, 1), "--solvers", "mine", "--resume", "-o", tmp_path]
    for count in ("7", "80"):
        (site / "helper.py").write_text(f"COUNT = {count}")
        finish(start(*arguments, env={"PYTHONPATH": str(site)}))
        assert counted(tmp_path, "iterations") == [count]


def test_an_input_that_is_replaced_during_a_benchmark_is_not_stored_under_the_old_hash(tmp_path):
    small, large = save(tmp_path / "in/a_truth.mat", 50), save(tmp_path / "in/b_truth.mat", 90)
    replacement = save(tmp_path / "new.mat", 70)
    swap = f"import shutil; len(problem) == 90 and shutil.copy({str(replacement)!r}, {str(small)!r})"
    solver = solver_file(tmp_path / "mine.py", f"{swap}; return Solution(labels=np.zeros(len(problem)))")
    result = benchmark(small, large, "--solvers", solver, "-o", tmp_path)
    assert result.returncode == 1 and "a_truth.mat: it has changed" in result.stderr
    assert counted(tmp_path, "status") == ["failed", "ok"]
    assert benchmark(small, large, "--solvers", solver, "-o", tmp_path).returncode == 0
    assert counted(tmp_path) == ["70", "90"]
