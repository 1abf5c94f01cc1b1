import json
import os
import sys
from types import SimpleNamespace

import click
from click.testing import CliRunner

from ssc_cli import cli
from ssc_cli.cli.info import info
from tests.harness import call, finish, scenes, start
from tests.readers.layouts import random_scene, write


def test_info_describes_each_file_and_goes_on_after_a_bad_one(tmp_path, caplog):
    path = write(tmp_path, "data-struct", random_scene(0))
    result = CliRunner().invoke(info, [str(tmp_path / "absent.mat"), str(path)])
    assert result.exit_code == 1
    assert "absent.mat: no such file" in caplog.text
    assert {"tracks from   Data.ySparse", "group sizes   14, 13, 13"} <= set(result.stdout.splitlines())


def test_info_as_json_with_reading_options(tmp_path):
    scene = random_scene(0, gaps=0.2)
    result = CliRunner().invoke(info, [str(write(tmp_path, "hopkins", scene)), "--json", "--no-truth"])
    facts = json.loads(result.stdout)
    assert (facts["tracks"], facts["frames"], facts["true_motions"]) == (40, 7, None)
    assert facts["gaps"] == 1 - scene.seen().mean()


def test_a_folder_is_searched_as_segment_searches_it(tmp_path):
    scenes(tmp_path / "data/day1", 2)
    (tmp_path / "empty").mkdir()
    result = call("info", tmp_path / "empty", tmp_path / "data", "--json")
    assert [json.loads(line)["tracks"] for line in result.stdout.splitlines()] == [60, 61]
    assert result.returncode == 1 and "empty: no input files" in result.stderr


def test_wildcards_are_expanded_where_the_shell_does_not(tmp_path, monkeypatch, capsys):
    scenes(tmp_path, 2)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["ssc", "info", "--json", str(tmp_path / "*.mat")])
    assert cli.run() == 0
    assert sorted(json.loads(line)["tracks"] for line in capsys.readouterr().out.splitlines()) == [60, 61]


def test_a_name_that_the_outputs_encoding_lacks(tmp_path):
    """Windows gives a pipe or a file its legacy code page."""
    path = scenes(tmp_path, 1)[0].rename(tmp_path / "\u8f68.mat")
    result = finish(start("info", path, env={"PYTHONIOENCODING": "cp1252"}))
    assert result.returncode == 0 and "\\u8f68" in result.stdout
