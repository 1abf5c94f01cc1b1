import errno
import os
import resource
import shutil
import tempfile
from pathlib import Path

import h5py
import pytest

from ssc_cli.results import folder as folder_module
from ssc_cli.results.folder import OutputFolder
from ssc_cli.results.run_file import read_run
from tests.harness import call, finish, rows, scenes, start, without_privileges

FAST = ["--solver", "active-set", "-q"]


@pytest.fixture
def inputs(tmp_path):
    return scenes(tmp_path / "in", 2)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_results_h5_stands_alone(inputs, out):
    call("benchmark", *inputs, out / "missing.mat", "-o", out, *FAST)
    shutil.rmtree(out / "runs")
    failed, *finished = table = rows(out / "results.csv")
    with h5py.File(out / "results.h5") as file:
        assert file.attrs["format_version"] == 1 and set(file["results"]) == set(failed)
        assert list(file["results/status"].asstr()) == [row["status"] for row in table] == ["failed", "ok", "ok"]
        assert list(file["results/objective"][1:]) == [float(row["objective"]) for row in finished]
        stored = [label for row in finished for label in file["runs"][row["run"]]["labels"]]
    assert stored == [int(row["label"]) for row in rows(out / "labels.csv")]


@pytest.mark.parametrize("left", ["results.h5", "*.*"])
def test_a_folder_with_only_results_h5_gives_the_same_tables(inputs, out, tmp_path, left):
    arguments = [*inputs, tmp_path / "missing.mat", "--solvers", "lsr,kmeans", "-q"]
    first = call("benchmark", *arguments, "-o", whole := tmp_path / "whole")
    out.mkdir()
    for path in whole.glob(left):
        shutil.copy(path, out)
    for _ in range(2):
        result = call("report", out, "-q")
        assert (result.returncode, result.stdout, result.stderr) == (0, first.stdout, "")
    for name in ("results.csv", "labels.csv", "summary.csv", "results.h5"):
        assert (out / name).read_bytes() == (whole / name).read_bytes()
    assert "scene1" in (out / "report.html").read_text("utf-8") and not (out / "kept").exists()
    assert call("compare", out, "lsr", "kmeans").returncode == 0
    call("benchmark", inputs[0], "-o", out, *FAST)
    assert next(out.glob("kept/*/results.h5")).read_bytes() == (whole / "results.h5").read_bytes()


def test_tables_from_memory_equal_tables_from_disk(inputs, out):
    call("benchmark", *inputs, out / "missing.mat", "-o", out, *FAST)
    before = {path: path.read_text() for path in out.glob("*.csv")}
    OutputFolder(out).merge()
    assert len(before) == 3 and before == {path: path.read_text() for path in before}


def test_the_tables_are_renewed_on_request_and_leave_no_litter(inputs, out):
    call("benchmark", inputs[0], "-o", out, *FAST)
    call("report", out)
    assert "lack this work" in call("segment", inputs[1], "-o", out, *FAST[:-1]).stderr
    assert len(rows(out / "results.csv")) == 1
    assert call("benchmark", inputs[0], "-o", out, "--resume", *FAST).stderr == ""
    assert len(rows(out / "results.csv")) == 2 and not (out / "report.html").exists()
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"runs", "plans"}


@pytest.mark.parametrize("left", ["*.*", "results.h5"])
def test_tables_whose_runs_are_gone_are_kept(inputs, out, tmp_path, left):
    call("benchmark", inputs[0], "-o", tmp_path / "first", *FAST)
    out.mkdir()
    for path in (tmp_path / "first").glob(left):
        shutil.copy(path, out)
    merged = (out / "results.h5").read_bytes()
    for _ in range(2):
        result = call("benchmark", inputs[1], "-o", out, *FAST)
    (kept,) = out.glob("kept/*/results.h5")
    assert kept.read_bytes() == merged and (result.returncode, result.stderr) == (0, "")


def test_tables_are_kept_if_a_lost_run_now_fails(inputs, out, monkeypatch):
    call("benchmark", inputs[0], "-o", out, *FAST)
    shutil.rmtree(out / "runs")
    monkeypatch.setattr("ssc_cli.batch.task.segment", lambda *arguments: 1 / 0)
    assert "1 run that runs/ lacks" in call("benchmark", inputs[0], "-o", out, *FAST).stderr
    assert [row["status"] for row in rows(next(out.glob("kept/*/results.csv")))] == ["ok"]


@pytest.mark.parametrize("name", ["results.csv", "summary.tex", "report.html", "results.h5"])
def test_every_edit_of_a_merged_file_is_kept(inputs, out, name):
    call("benchmark", *inputs, "-o", out, *FAST)
    (out / "outdated").mkdir()
    (out / "outdated/results.csv").write_text("mine")
    edits = set()
    for note in (b"first", b"second"):
        call("report", out)
        edits.add(edited := (out / name).read_bytes() + note)
        (out / name).write_bytes(edited)
        assert f"{name}: moved to" in call("benchmark", *inputs, "-o", out, "--resume", *FAST).stderr
    assert {path.read_bytes() for path in out.glob("kept/*/*")} == edits
    assert (out / "outdated/results.csv").read_text() == "mine"


def test_a_run_that_arrives_during_a_merge_is_included(inputs, out, monkeypatch):
    call("segment", *inputs, "-o", out, *FAST)
    late = next(out.glob("runs/scene1*.h5"))
    waiting, write_files = [late.rename(out / "late")], folder_module.write_files

    def write_as_it_arrives(contents):
        while waiting:
            waiting.pop().rename(late)
        write_files(contents)

    monkeypatch.setattr(folder_module, "write_files", write_as_it_arrives)
    OutputFolder(out).merge()
    assert len(rows(out / "results.csv")) == 2


@pytest.mark.parametrize("name", ["labels.csv", "results.h5", "report.html"])
def test_a_users_file_of_the_same_name_is_left_alone(inputs, out, name):
    out.mkdir()
    (out / name).write_text("mine")
    assert call("segment", inputs[0], "-o", out, *FAST).returncode == 0
    result = call("benchmark", *inputs, "-o", out, *FAST)
    assert result.returncode == 1 and f"{name}: not written by ssc" in result.stderr
    assert (out / name).read_text() == "mine"


def test_a_mended_input_stops_counting_as_a_failure(inputs, out):
    whole = inputs[0].read_bytes()
    for content, status in ((whole[:200], "failed"), (whole, "ok")):
        inputs[0].write_bytes(content)
        call("benchmark", *inputs, "-o", out, "--resume", *FAST)
        assert [row["status"] for row in rows(out / "results.csv")] == [status, "ok"]


def test_a_failure_does_not_replace_an_earlier_success(inputs, out, monkeypatch):
    call("segment", inputs[0], "-o", out, *FAST)
    monkeypatch.setattr("ssc_cli.batch.task.segment", lambda *arguments: 1 / 0)
    assert call("segment", inputs[0], "-o", out, *FAST).returncode == 1
    assert read_run(next(out.glob("runs/*.h5"))).record.status == "ok"


def test_a_damaged_run_is_reported_and_then_redone(inputs, out):
    call("benchmark", *inputs, "-o", out, *FAST)
    damaged = next(out.glob("runs/scene0*.h5"))
    damaged.write_bytes(damaged.read_bytes()[:900])
    result = call("report", out)
    assert result.returncode == 1 and f"{damaged}: damaged" in result.stderr
    assert len(rows(out / "results.csv")) == 1
    assert call("benchmark", *inputs, "-o", out, "--resume", *FAST).returncode == 0
    assert len(rows(out / "results.csv")) == 2


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize(
    ("mode", "limit", "cause"), [(0o555, without_privileges, "permission denied"), (0o755, no_room, "too large")]
)
def test_an_unusable_folder_is_refused_before_solving(inputs, out, mode, limit, cause):
    out.mkdir(mode)
    arguments = ["segment", inputs[0], "-o", out, "--solver", "by-speed", "--set", "seconds=600"]
    result = finish(start(*arguments, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"}), timeout=60)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and str(out) in line and cause in line
    assert not [path for path in out.rglob("*") if path.is_file()]


def test_a_disk_that_fills_up_later_loses_nothing(inputs, out, tmp_path, monkeypatch):
    real_open, opened = Path.open, []

    def open_until_full(path, *arguments, **options):
        if path.parent == out / "runs":
            opened.append(path)
            if len(opened) == 3:
                raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = call("segment", inputs[0], "-o", out, *FAST)
    (rescued,) = tmp_path.glob("ssc-rescued-*/*.h5")
    assert result.returncode == 1 and "no space left" in result.stderr and str(rescued.parent) in result.stderr
    assert len(read_run(rescued).labels) == 60 and not list((out / "runs").iterdir())


def test_names_and_ids_that_look_like_formulas_stay_text(tmp_path, out):
    ids = ["=1+1", "+a", "-b", "@c", 'say "hi", twice', "x;=2", *"defghijk"]
    lines = [
        f'"{name.replace(chr(34), 2 * chr(34))}",{frame},{number + frame * (number % 2)},{number**2}'
        for number, name in enumerate(ids)
        for frame in range(4)
    ]
    (tmp_path / "=1+1.csv").write_text("\n".join(["track,frame,x,y", *lines]))
    assert call("segment", tmp_path / "=1+1.csv", "-k", 2, "-o", out, *FAST).returncode == 0
    call("report", out)
    cells = {cell for path in out.rglob("*.csv") for row in rows(path) for cell in row.values()}
    assert "'=1+1" in cells and not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert [row["track"].removeprefix("'") for row in rows(out / "labels.csv")] == ids


@pytest.mark.parametrize("edited", [".labels.csv", ".masks/00003.png"])
def test_an_edited_file_beside_a_run_is_kept_when_the_run_is_repeated(tmp_path, edited):
    arguments = ["segment", *scenes(tmp_path, 1), "--solver", "kmeans", "-o", tmp_path, "-q"]
    assert [call(*arguments).stderr for _ in range(2)] == ["", ""] and not (tmp_path / "kept").exists()
    (run,) = tmp_path.glob("runs/*.h5")
    path = run.parent / (run.stem + edited)
    path.parent.mkdir(exist_ok=True)
    path.write_text("corrected by hand")
    for touched, seconds in ((path.parent, -5), (path, 5)):
        os.utime(touched, (0, run.stat().st_mtime + seconds))
    assert "moved to" in call(*arguments).stderr
    assert [path.read_text() for path in tmp_path.glob(f"kept/*/*{edited}")] == ["corrected by hand"]
