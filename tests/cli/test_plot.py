import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.harness import call, scenes


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(json.loads(call("segment", *scenes(tmp_path, 1), "--solver", "adm", "--json").stdout)["run_file"])


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_a_still_is_saved_beside_the_run_and_needs_no_input(run, kind, start):
    Path("scene0_truth.mat").unlink()
    result = call("plot", run, *["--format", kind] * (kind != "png"))
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{run.with_suffix('.' + kind)}\n", "")
    content = run.with_suffix("." + kind).read_bytes()
    assert content.startswith(start) and b"/Type3" not in content


def test_a_gif_has_every_frame_while_the_input_can_be_found(run):
    def frames(*options):
        result = call("plot", run, "-o", "a.gif", "--dpi", 50, *options)
        with Image.open("a.gif") as gif:
            return gif.n_frames, "--input" in result.stderr

    assert frames() == (10, False)
    Path("scene0_truth.mat").rename("moved.mat")
    assert frames() == (3, True)
    assert frames("--input", "moved.mat") == (10, False)
    scenes(Path("other"), 2)[1].rename("scene0_truth.mat")
    assert frames() == (3, True)


def test_segment_takes_an_image_and_a_format(run):
    Image.new("RGB", (640, 480), "lime").save("first.png")
    result = call("segment", "scene0_truth.mat", "--solver", "adm", "--image", "first.png", "--plot-format", "gif")
    with Image.open(run.with_suffix(".gif")) as gif:
        red, green, _ = np.asarray(gif.convert("RGB")).mean(axis=(0, 1))
    assert result.returncode == 0 and green > red + 30


def test_a_bad_run_does_not_stop_the_others(run):
    Path("cut.h5").write_bytes(run.read_bytes()[:500])
    result = call("plot", "cut.h5", "scene0_truth.mat", run, "-o", "new/folder", "--dpi", 50)
    first, second = result.stderr.splitlines()
    assert result.returncode == 1 and "cut.h5: damaged" in first and "scene0_truth.mat: not a run" in second
    assert [path.name for path in Path("new/folder").iterdir()] == [f"{run.stem}.png"]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["-o", "a.jpg"], 2, "must end in one of"),
        (["-o", "a.pdf", "--format", "svg"], 2, "does not go with"),
        (["another.h5", "-o", "a.png"], 2, "give -o a folder"),
        (["--image", "a.png", "-o", "a.png"], 2, "would replace the image"),
        (["--panels", "afinity"], 2, "did you mean 'affinity'"),
        (["--dpi", "100000"], 2, "dpi must be"),
        (["--panels", "confidence"], 1, "has no confidence"),
        (["--image", "absent.png"], 1, "absent.png: cannot read this image (no such file"),
        (["--image", "scene0_truth.mat"], 1, "cannot read this image"),
        (["-o", "scene0_truth.mat/a.png"], 1, "cannot write there"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(run, options, status, words):
    before = set(Path().rglob("*"))
    result = call("plot", run, *options)
    assert result.returncode == status and words in result.stderr and result.stderr.count("\n") == 1
    assert set(Path().rglob("*")) == before


def test_without_matplotlib_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for command in (["plot", run], ["segment", "scene0_truth.mat", "--plot"]):
        result = call(*command)
        assert result.returncode == 1 and "pip install '.[plot]'" in result.stderr
