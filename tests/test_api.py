import ast
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ssc_cli
from ssc_cli import InputError, UsageError
from tests.harness import call, scenes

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
