import pytest

from ssc_cli.batch.settings import presets, resolve
from ssc_cli.errors import UsageError
from ssc_cli.solvers import registry

CONFIG = """
solver = ["adm", "cvx"]
motions = 3
seed = 7

[settings]
alpha = 100

[adm]
alpha = 200
rho = 50
"""


@pytest.fixture
def config(tmp_path):
    def write(text=CONFIG, **options):
        (tmp_path / "mine.toml").write_text(text, **options)
        return str(tmp_path / "mine.toml")

    return write


def test_defaults():
    request = resolve()
    assert (list(request.solvers), request.motions, request.seed) == ([registry.DEFAULT], None, 0)


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_solvers_table_beats_the_shared_one(config, saved_as):
    request = resolve(config=config(**saved_as))
    assert (request.motions, request.seed) == (3, 7)
    assert {name: settings["alpha"] for name, settings in request.solvers.items()} == {"adm": 200, "cvx-reference": 100}


def test_flags_beat_the_config(config):
    request = resolve("adm,adaptive", "auto", 0, config(), ["adaptive.alpha=5", "alpha=400"])
    assert (request.motions, request.seed) == ("auto", 0)
    assert request.solvers["adm"]["rho"] == 50
    assert {name: settings["alpha"] for name, settings in request.solvers.items()} == {"adm": 400, "adaptive-adm": 5}


def test_a_shared_setting_skips_solvers_without_it():
    request = resolve("adm,active-set", assignments=["rho=100"])
    assert request.solvers["adm"]["rho"] == 100
    assert "rho" not in request.solvers["active-set"]


def test_a_config_may_serve_other_solvers_but_says_so(config, caplog):
    assert resolve("active-set", config=config("[settings]\nrho = 5")) == resolve("active-set")
    assert "rho" in caplog.text


@pytest.mark.parametrize("name", ["paper", "elhamifar-vidal"])
def test_presets_are_found_by_name_and_by_path(name):
    assert resolve(config=name) == resolve(config=str(presets()[name])) != resolve()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"solvers": "adn"}, "did you mean 'adm'"),
        ({"solvers": ","}, "no solver"),
        ({"assignments": ["alpah=3"]}, "did you mean 'alpha'"),
        ({"assignments": ["adm.roh=3"]}, "did you mean 'rho'"),
        ({"assignments": ["greedy.alpha=3"]}, "not chosen"),
        ({"assignments": ["alpha"]}, "KEY=VALUE"),
        ({"assignments": ["alpha=many"]}, "number"),
        ({"motions": "0"}, "from 1"),
        ({"motions": "2.5"}, "whole number"),
        ({"seed": -1}, "from 0"),
        ({"config": "papr"}, "did you mean 'paper'"),
    ],
)
def test_wrong_flags(flags, message):
    with pytest.raises(UsageError, match=message):
        resolve(**{"solvers": "adm"} | flags)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alpha = 3", r"under \[settings\]"),
        ("[setings]\nalpha = 3", "did you mean 'settings'"),
        ("[settings]\nalpah = 3", "did you mean 'alpha'"),
        ("[adm]\nalpah = 3", "did you mean 'alpha'"),
        ("[adm]\nalpha = -3", "above 0"),
        ("[adm]\nseed = 3", "above the first table"),
        ("[settings]\nalpha = 0,5", "line 2"),
        ('solver = ""', "no solver"),
        ('solver = "adm."', "did you mean 'adm'"),
        ("motions = true", "whole number"),
    ],
)
def test_wrong_configs_are_named(config, text, message):
    with pytest.raises(UsageError, match=rf"mine\.toml: .*{message}"):
        resolve("adm", config=config(text))
