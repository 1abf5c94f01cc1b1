import json

from click.testing import CliRunner

from ssc_cli.cli.info import info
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
