"""The code in the pages under docs/, run as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import call, finish, rows, start

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def like_a_clone(tmp_path, monkeypatch, sample_data):
    (tmp_path / "sample_data").symlink_to(sample_data)
    monkeypatch.chdir(tmp_path)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def commands(block):
    for line in block.splitlines():
        program, *words = shlex.split(line)
        assert program == "ssc"
        yield [match for word in words for match in (Path().glob(word) if "*" in word else [word])]


def follow(page):
    names = {}
    for language, block in blocks(page):
        if language == "python":
            exec(block, names)
        else:
            for command in commands(block):
                result = call(*command)
                assert result.returncode == 0, result.stderr
    return names


def test_the_plots_page():
    follow("plots.md")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert {".png", ".gif"} < {path.suffix for path in Path("results/runs").iterdir()}


def test_the_page_for_ones_own_data():
    names = follow("own-data.md")
    assert names["result"].motions == 3 and names["static"].mean() > 0.4
    assert len(rows("static.csv")) > 1000 and list(Path("results/clip/runs").glob("*.mp4"))


def test_the_report_page():
    follow("report.md")
    assert "adaptive-adm" in Path("results/report.html").read_text("utf-8")


def test_the_python_page():
    names = follow("python.md")
    assert names["result"].score.misclassification_rate < 0.05
    assert (names["from_positions"].labels == names["result"].labels).all()
    assert names["masks"].shape == (12, 200, 320) and names["found"].score.jaccard > 0.8
    assert names["quarter"] == 0.25 and names["run"].record.solver == "adm"
    assert f"# {names['message']}\n" in (DOCS / "python.md").read_text()
    assert all(Path(name).stat().st_size for name in ("stored.png", "tracks.gif", "edited.svg"))


def test_the_plugins_page(tmp_path):
    page, source = dict(blocks("plugins.md")), tmp_path / "ridge"
    source.mkdir()
    (source / "ssc_ridge.py").write_text(page["python"])
    Path("ssc_ridge.py").write_text(page["python"])
    for command in commands(blocks("plugins.md")[1][1]):
        assert "weight=0." in call(*command).stdout
    (source / "pyproject.toml").write_text(page["toml"])
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", "site", source], check=True)
    listed, ran = (finish(start(*command, env={"PYTHONPATH": "site"})) for command in commands(page["sh"]))
    assert "the weight of the ridge penalty" in listed.stdout and ran.returncode == 0, ran.stderr
    ours = {row["sequence"]: row for row in rows("results/results.csv") if row["solver"] == "ridge"}
    assert ours["synthetic_two_bodies"]["settings"] == '{"weight": 0.01}'
    assert float(ours["synthetic_two_bodies"]["misclassification_rate"]) < 0.05


def test_the_paper_page(sample_data):
    for library in ("matplotlib", "pandas", "sklearn"):
        pytest.importorskip(library)
    Path("hopkins155").symlink_to(sample_data)
    (_, solver), *steps = blocks("paper.md")
    Path("mine.py").write_text(solver)
    names = {"__name__": "__main__"}
    for language, block in steps:
        if language == "python":
            exec(block, names)
        for command in commands(block.replace(" > table.tex", "")) if language == "sh" else ():
            result = call(*command)
            assert result.returncode == 0, result.stderr
    assert len({row["setup"] for row in rows("tuning/summary.csv")}) == len(names["rows"]) == 9
    assert {row["setup"] for row in rows("results/summary.csv")} == {"Mine", "active-set", "lsr", "mixture"}
    assert len(list(Path("results/compare").glob("*.pdf"))) == 2 and Path("robustness.pdf").exists()
