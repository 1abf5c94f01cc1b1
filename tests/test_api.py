import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ssc_cli
from ssc_cli import InputError, UsageError
from ssc_cli.argument_names import for_python
from ssc_cli.resources import usable_cpus
from tests.harness import call, scenes, solver_file

FAST = {"solver": "active-set"}


@pytest.fixture(scope="module")
def scene():
    return ssc_cli.simulate(points=80, frames=10, seed=1)


def test_importing_the_package_loads_no_numpy():
    subprocess.run([sys.executable, "-c", "import sys, ssc_cli; assert 'numpy' not in sys.modules"], check=True)


def test_type_checkers_see_exactly_the_exported_names():
    guarded = next(node for node in ast.parse(Path(ssc_cli.__file__).read_text()).body if isinstance(node, ast.If))
    typed = {alias.asname: node.module for node in guarded.body for alias in node.names}
    assert typed == {name: getattr(ssc_cli, name).__module__ for name in ssc_cli.__all__}
    assert not hasattr(ssc_cli, "segmant")


def test_it_agrees_with_the_command_line_and_its_stored_run(tmp_path):
    path = scenes(tmp_path, 2)[1]
    printed = json.loads(
        call("segment", path, "--solver", "adm", "--set", "rho=300", "--seed", 4, "--json", "-o", tmp_path).stdout
    )
    sequence, stored = ssc_cli.load(str(path)), ssc_cli.read_run(printed["run_file"])
    result = ssc_cli.segment(sequence, solver="adm", rho=300, seed=4)
    assert result.labels.tolist() == printed["labels"] == stored.labels.tolist()
    assert result.iterations == printed["iterations"]
    assert ssc_cli.score(stored, sequence) == result.score


def test_arrays_of_each_layout_give_the_same_labels(scene):
    expected = ssc_cli.segment(scene, **FAST).labels
    by_frame = ssc_cli.from_array(scene.tracks.transpose(1, 0, 2), axes="F,N,2")
    for data in (scene.tracks, scene.tracks.tolist(), scene.tracks.reshape(80, -1).T, by_frame):
        assert (ssc_cli.segment(data, 2, **FAST).labels == expected).all()


@pytest.mark.parametrize(
    ("labels", "truth", "zero_label", "rate"),
    [
        ([2, 2, 1, 1], [1, 1, 2, 2], None, 0),
        ([1, 1, 2, 1], ["car", "car", "road", "road"], None, 0.25),
        ([0, 0, 1, 0], [0, 0, 1, 1], "group", 0.25),
        ([-1, 0, 1, 1], [0, 0, 1, 1], "group", 0.25),
        ([0, 1, 1, 1, 2], [1, 1, 1, 1, 0], "outlier", 0.25),
        ([1, 1, 2, 2], np.array([[1.0], [1], [1], [2]]), None, 0.25),
    ],
)
def test_scoring(labels, truth, zero_label, rate):
    assert ssc_cli.score(labels, truth, zero_label=zero_label).misclassification_rate == rate


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda scene: ssc_cli.score([0, 1], [1, 2]), UsageError, "zero_label"),
        (lambda scene: ssc_cli.score([1, 2], scene), InputError, "2 labels for 80"),
        (lambda scene: ssc_cli.score([1.5, 2], [1, 2]), InputError, "whole number"),
        (lambda scene: ssc_cli.load("absent.mat"), InputError, "absent.mat"),
        (lambda scene: ssc_cli.load("a.mat", varable="X"), UsageError, "did you mean 'variable'"),
        (lambda scene: ssc_cli.from_array(scene.tracks, zero_label="groups"), UsageError, "did you mean 'group'"),
        (lambda scene: ssc_cli.segment("a.mat"), UsageError, "ssc_cli.load"),
        (lambda scene: ssc_cli.segment(scene, solver="adm", roh=1), UsageError, "did you mean 'rho'"),
        (lambda scene: ssc_cli.segment(scene, solver=ssc_cli.Solver), UsageError, "instance"),
        (lambda scene: ssc_cli.segment(scene, solver=ssc_cli.Solver(), rho=1), UsageError, "rho"),
        (lambda scene: ssc_cli.segment(scene, seed=-1), UsageError, "seed"),
        (lambda scene: ssc_cli.segment(ssc_cli.Sequence(scene.tracks.T)), InputError, "from_array"),
        (lambda scene: ssc_cli.segment(ssc_cli.Sequence(scene.tracks, truth=[1, 2])), InputError, "80 tracks"),
        (lambda scene: ssc_cli.segment(ssc_cli.Table([[1, np.nan]])), InputError, "finite"),
        (lambda scene: ssc_cli.plot(ssc_cli.segment(scene, **FAST)), UsageError, r"plot\(result, data\)"),
        (lambda scene: ssc_cli.plot(ssc_cli.segment(scene, **FAST), scene.tracks[:50]), InputError, "50 tracks"),
    ],
)
def test_mistakes_are_named(scene, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(scene)


def long_frame(scene):
    track, frame = np.nonzero(scene.seen())
    x, y = scene.tracks[track, frame].T
    return pd.DataFrame({"y": y, "x": x, "frame": frame, "particle": [f"p{n}" for n in track]})


def test_axes_are_worked_out_as_for_a_file(scene):
    by_frame = scene.tracks.transpose(1, 0, 2)
    for array in (by_frame, by_frame[None], by_frame[:, :, None], scene.tracks.T):
        assert np.array_equal(ssc_cli.from_array(array).tracks, scene.tracks)
    hidden = np.random.default_rng(0).random((10, 80)) < 0.2
    assert np.array_equal(ssc_cli.from_array(by_frame[None], occluded=hidden[None]).seen(), ~hidden.T)


def test_dataframes(scene):
    expected, frame = ssc_cli.segment(scene, 2, **FAST).labels, long_frame(scene)
    as_trackpy = frame.set_index("frame", drop=False)
    typed = frame.convert_dtypes().astype({"particle": "category"})
    timed = frame.assign(frame=pd.to_datetime(frame["frame"], unit="s"))
    for data in (frame, as_trackpy, frame.set_index(["particle", "frame"]), typed, timed):
        table = pd.DataFrame(ssc_cli.segment(data, 2, **FAST).to_table())
        assert table["label"].tolist() == expected.tolist() and table["track"][79] == "p79"
    renamed = ssc_cli.from_dataframe(frame.rename(columns={"frame": "when"}), columns={"frame": "when"})
    levels = pd.MultiIndex.from_product([["model"], [f"p{n}" for n in range(80)], ["x", "y"]])
    deeplabcut = ssc_cli.from_dataframe(pd.DataFrame(scene.tracks.transpose(1, 0, 2).reshape(10, -1), columns=levels))
    assert np.array_equal(renamed.tracks, scene.tracks) and np.array_equal(deeplabcut.tracks, scene.tracks)


def test_torch_tensors(scene):
    torch = pytest.importorskip("torch")
    tracks = torch.tensor(scene.tracks.transpose(1, 0, 2)[None], requires_grad=True)
    result = ssc_cli.segment(tracks, 2, **FAST)
    assert (result.labels == ssc_cli.segment(scene, 2, **FAST).labels).all()
    sequence = ssc_cli.from_array(
        tracks.bfloat16(), torch.ones(1, 10, 80, requires_grad=True), torch.tensor(scene.truth)
    )
    assert len(sequence[torch.arange(80) < 5]) == 5
    assert ssc_cli.score(torch.tensor(result.labels), sequence) == ssc_cli.score(result, scene)


def test_points_by_features_need_no_solver():
    points = np.random.default_rng(0).normal(0, 1, (60, 3)) + 20 * (np.arange(60) % 2)[:, None]
    frame = pd.DataFrame(points, columns=["a", "b", "c"])
    for table in (ssc_cli.Table(points), ssc_cli.Table(frame), ssc_cli.from_dataframe(frame, table=True)):
        assert ssc_cli.score(ssc_cli.segment(table, 2), 1 + np.arange(60) % 2).misclassification_rate == 0


def test_jobs_reach_the_solver(scene):
    class Counting(ssc_cli.Solver):
        def solve(self, problem):
            return ssc_cli.Solution(labels=np.zeros(len(problem), int), iterations=problem.threads)

    assert ssc_cli.segment(scene, solver=Counting(), jobs=7).iterations == 7
    assert ssc_cli.segment(scene, solver=Counting()).iterations == usable_cpus()


def test_a_mask_selects_tracks(scene):
    for whole in (scene, ssc_cli.from_dataframe(long_frame(scene))):
        part = whole[scene.truth == 2]
        assert np.array_equal(part.tracks, scene.tracks[scene.truth == 2])
        assert part.ids[0] in (first := np.argmax(scene.truth == 2), f"p{first}")
        assert (len(whole[:5]), len(whole[[3, -1]]), len(whole[4]), len(whole[[]])) == (5, 2, 1, 0)
    for wrong in (np.ones(79, bool), (slice(None), 0)):
        with pytest.raises(IndexError):
            scene[wrong]


def test_reprs_are_one_short_line(tmp_path, scene):
    printed = json.loads(call("segment", scenes(tmp_path, 1)[0], "--solver", "adm", "--json", "-o", tmp_path).stdout)
    stored, result = ssc_cli.read_run(printed["run_file"]), ssc_cli.segment(scene, **FAST)
    assert re.fullmatch(r"<Segmentation: \d groups of \[[\d, ]+\], [\d.]+% misclassified>", repr(result))
    assert "80 tracks, 10 frames" in repr(scene) and repr(stored).startswith("<StoredRun: adm on ")
    assert all(len(repr(value)) < 120 for value in (scene, stored, ssc_cli.Table(np.ones((999, 3)))))
    assert pd.DataFrame(stored.to_table())["label"].tolist() == printed["labels"]


def test_plot_takes_axes_pixels_and_plain_labels(scene):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax, pixels = figure.subplots(), np.zeros((480, 640, 3), np.uint8)
    assert ssc_cli.plot(scene.truth - 1, scene.tracks, ax=ax, image=pixels, zero_label="group") is figure
    assert len(ax.images) == 1


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda scene: ssc_cli.segment(np.random.default_rng(0).random((50, 6))), r"rows=.*ssc_cli.Table.*from_array"),
        (lambda scene: ssc_cli.segment(np.zeros((15, 7))), r"ssc_cli.Table\(array\)"),
        (
            lambda scene: ssc_cli.segment(long_frame(scene).drop(columns="frame")),
            'columns="frame=NAME".*from_dataframe',
        ),
        (lambda scene: ssc_cli.segment(long_frame(scene).assign(ok=lambda f: f.x > 300)), 'visible="ok"'),
        (lambda scene: ssc_cli.from_array(scene.tracks, truth=scene.truth - 1), 'zero_label="group" or zero_label='),
        (lambda scene: ssc_cli.from_array(scene.tracks, np.ones((7, 9))), "does not fit"),
        (lambda scene: ssc_cli.segment(scene, 500, **FAST), "lower motions"),
        (lambda scene: ssc_cli.segment(scene, jobs=0), "jobs"),
    ],
)
def test_errors_name_arguments_and_no_flags(scene, mistake, words):
    with pytest.raises(ssc_cli.SscError, match=words) as caught:
        mistake(scene)
    assert not re.search(r"--|\s-k", str(caught.value))


def test_flags_become_arguments():
    message = "a--table.csv: pass --axes F,N,2, --visible 'my mask' or --no-truth (check --variable); try -k 3"
    assert for_python(message) == (
        'a--table.csv: pass axes="F,N,2", visible="my mask" or no_truth=True (check variable=); try motions=3'
    )


def test_a_solvers_file_is_read_again_after_an_edit(tmp_path):
    scene = ssc_cli.simulate(points=60, frames=8)
    for count in (1, 2):
        solver = solver_file(tmp_path / "mine.py", f"return Solution(labels=[0] * 60, iterations={count})")
        assert ssc_cli.segment(scene, solver=solver).iterations == count


def test_names_are_scored_as_in_a_file():
    scores = ssc_cli.score([1, 1, 2, 2, 2, 2], ["car", "car", "road", "road", "outlier", None])
    assert (scores.misclassification_rate, scores.total_error, scores.outlier_recall) == (0, 0.2, 0)
    with pytest.raises(ssc_cli.InputError, match="whole number"):
        ssc_cli.score([1, 2], [1, np.inf])
    with pytest.raises(ssc_cli.InputError, match="for names"):
        ssc_cli.segment(ssc_cli.Table(np.eye(4), truth=np.array(["a", "b", "a", "b"])))
