import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from ssc_cli.results.run_file import read_run
from tests.harness import call, rows, scenes

CONTRACT = (
    "run sequence solver status points frames motions motions_source true_motions misclassification_rate "
    "iterations converged objective solve_seconds total_seconds message"
)


def test_the_default_job(sample_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = sample_data / "synthetic_two_bodies/synthetic_two_bodies_truth.mat"
    result = call("segment", path, "-q")
    assert (result.returncode, result.stderr) == (0, "") and "misclassified" in result.stdout
    (file,) = tmp_path.glob("results/runs/*.h5")
    (row,), labels = rows(file.with_suffix(".csv")), rows(file.with_suffix(".labels.csv"))
    assert list(row)[:16] == CONTRACT.split()
    assert (row["run"], row["sequence"], row["motions_source"]) == (file.stem, "synthetic_two_bodies", "truth")
    assert float(row["misclassification_rate"]) < 0.05
    assert list(labels[0]) == ["run", "sequence", "solver", "track", "label"]
    assert [int(line["track"]) for line in labels] == list(range(int(row["points"])))
    with h5py.File(file) as stored:
        assert [int(line["label"]) for line in labels] == list(stored["labels"])
        assert stored.attrs["input"] == str(path) and {"truth", "sketch"} <= set(stored)


@pytest.mark.parametrize(
    ("flags", "source"), [(["-k", 3], "given"), (["-k", "auto"], "estimated"), (["--no-truth"], "estimated")]
)
def test_json(tmp_path, flags, source):
    result = call("segment", *scenes(tmp_path, 1), "--solver", "adaptive", "--json", "-o", tmp_path, *flags)
    printed = json.loads(result.stdout)
    assert (printed["solver"], printed["motions_source"]) == ("adaptive-adm", source)
    assert (printed["misclassification_rate"] is None) == ("--no-truth" in flags)
    run = read_run(printed["run_file"])
    assert np.array_equal(run.labels, printed["labels"]) and len(run.history["residual"]) == printed["iterations"]


def test_bad_files_get_a_line_each_and_the_rest_finish(tmp_path):
    (tmp_path / "empty.mat").touch()
    files = [tmp_path / "empty.mat", tmp_path / "missing.mat", *scenes(tmp_path, 1)]
    result = call("segment", *files, "--solver", "active-set", "-o", tmp_path, "-q")
    empty, missing = result.stderr.splitlines()
    assert result.returncode == 1 and "empty.mat" in empty and "missing.mat" in missing
    assert {path.name.split(".")[0] for path in tmp_path.glob("runs/*")} == {"scene0"}


@pytest.mark.parametrize("command", ["segment", "benchmark"])
def test_a_cap_is_never_reached_in_silence(tmp_path, command):
    result = call(command, *scenes(tmp_path, 1), "--solver", "adm", "--set", "max_iterations=2", "-o", tmp_path, "-q")
    assert result.returncode == 0 and "without converging" in result.stderr
    assert read_run(next(tmp_path.glob("runs/*.h5"))).record.converged is False


@pytest.mark.parametrize("motions", [1, 3])
def test_fewer_groups_than_were_asked_for_get_a_warning(tmp_path, motions):
    still = np.random.default_rng(0).uniform(0, 500, (100, 1, 2)).repeat(10, axis=1)
    np.save(tmp_path / "still.npy", still)
    result = call("segment", tmp_path / "still.npy", "-k", motions, "--json", "-o", tmp_path)
    assert set(json.loads(result.stdout)["labels"]) == {1}
    assert (f"found 1 of the {motions} motions" in result.stderr) == (motions == 3)


def test_plot_saves_a_picture_beside_the_run(tmp_path):
    pytest.importorskip("matplotlib")
    printed = json.loads(
        call("segment", *scenes(tmp_path, 1), "--solver", "adm", "--plot", "--json", "-o", tmp_path).stdout
    )
    picture = Path(printed["run_file"]).with_suffix(".png")
    assert printed["picture_file"] == str(picture) and picture.read_bytes().startswith(b"\x89PNG")
