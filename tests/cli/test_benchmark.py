import numpy as np
from scipy.io import savemat

from ssc_cli.results.run_file import read_run
from ssc_cli.simulation import simulate
from tests.harness import call, rows, scenes


def test_a_bad_file_and_an_empty_folder_do_not_stop_the_rest(tmp_path):
    scenes(tmp_path / "in", 2)
    (tmp_path / "in/cut_truth.mat").write_bytes((tmp_path / "in/scene0_truth.mat").read_bytes()[:300])
    (tmp_path / "none").mkdir()
    result = call("benchmark", tmp_path / "in", tmp_path / "none", "--solvers", "adm,adaptive", "-o", tmp_path, "-q")
    no_inputs, cut = result.stderr.splitlines()
    assert result.returncode == 1 and "none" in no_inputs and "cut_truth.mat" in cut
    assert "adaptive-adm" in result.stdout and "2 and 3 motions" in result.stdout
    totals = [(row["count"], row["failures"]) for row in rows(tmp_path / "summary.csv") if row["group"] == "all"]
    assert totals == [("3", "1")] * 2


def test_running_again_recomputes_unless_resuming(tmp_path):
    def finished(*flags):
        call("benchmark", tmp_path / "in", "--solvers", "active-set", "-o", tmp_path, *flags)
        return [row["finished"] for row in rows(tmp_path / "results.csv")]

    scenes(tmp_path / "in", 1)
    assert finished() != finished() == finished("--resume")


def test_shards_merge_into_the_whole(tmp_path):
    scenes(tmp_path / "in", 5)
    arguments, out = ["benchmark", tmp_path / "in", "--solvers", "adm,active-set", "-j", 1, "-o"], tmp_path / "out"
    for shard in ("1/3", "3/3"):
        assert call(*arguments, out, "--shard", shard).returncode == 0
    assert not list(out.glob("*.*"))
    missing = 10 - len(list(out.glob("runs/*")))
    assert f"{missing} planned runs are missing from shard 2/3" in call("report", out).stderr

    call(*arguments, out, "--shard", "2/3")
    report = call("report", out, "--format", "markdown", "-q")
    assert (report.returncode, report.stderr, report.stdout) == (0, "", (out / "summary.md").read_text())
    call(*arguments, tmp_path / "whole")
    assert rows(out / "labels.csv") == rows(tmp_path / "whole/labels.csv")


def test_a_file_of_many_sequences_gives_a_run_each(tmp_path):
    data = np.zeros(2, [("X", object), ("ids", object), ("name", object)])
    for place, name in enumerate(["../first", "second"]):
        scene = simulate(points=60, frames=10, seed=place)
        data[place] = scene.tracks.reshape(60, -1).T, scene.truth, name
    savemat(tmp_path / "many.mat", {"data": data})
    result = call(
        "benchmark", tmp_path / "many.mat", "--rows", "interleaved", "--solvers", "adm", "-o", tmp_path / "out"
    )
    assert result.returncode == 0, result.stderr
    assert len(list(tmp_path.glob("out/runs/*.h5"))) == len(rows(tmp_path / "out/results.csv")) == 2


def test_report_on_a_folder_without_runs(tmp_path):
    result = call("report", tmp_path)
    assert result.returncode == 1 and "no runs" in result.stderr and not list(tmp_path.iterdir())


def test_a_sweeps_runs_are_small_unless_asked_for_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("ssc_cli.results.folder._MOST_BRIEF_LABELS", 100)
    arguments = ["benchmark", *scenes(tmp_path, 1), "--solvers", "active-set", "--set", "alpha=100,200", "-o"]
    brief, whole = tmp_path / "brief", tmp_path / "whole"
    assert "results.h5 has their labels" in call(*arguments, brief).stderr
    call(*arguments, whole, "--whole")
    assert (len(rows(brief / "labels.csv")), len(rows(whole / "labels.csv"))) == (0, 120)
    for path in (whole / "runs").iterdir():
        full, small = read_run(path), read_run(brief / "runs" / path.name)
        assert full.affinity is not None and small.affinity is None and np.array_equal(full.labels, small.labels)


def test_only_keeps_a_methods_whole_robustness_curve(tmp_path):
    call("benchmark", *scenes(tmp_path, 1), "--solvers", "kmeans,lsr", "--perturb", "noise=0,1,2", "-o", tmp_path)
    result = call("report", tmp_path, "--table", "robustness", "--only", "lsr")
    _, header, _, *levels = result.stdout.splitlines()
    assert header.split() == ["noise", "lsr"] and [line.split()[0] for line in levels] == ["0", "1", "2"]


def test_export_says_why_it_cannot_take_several_runs_or_a_perturbed_one(tmp_path):
    call("benchmark", *scenes(tmp_path, 1), "--solvers", "kmeans", "--perturb", "noise=1,2", "-o", tmp_path)
    runs, options = sorted(tmp_path.glob("runs/*.h5")), ["--group", 1, "-o", tmp_path / "a.csv"]
    both = call("export", *runs, *options)
    assert both.returncode == 2 and f"not 2; choose from: {runs[0]}, {runs[1]}" in both.stderr
    assert "perturbed tracks" in call("export", runs[0], *options).stderr and not (tmp_path / "a.csv").exists()
