import pytest

from ssc_cli.batch.config import presets
from ssc_cli.batch.settings import resolve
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


def values(request, key):
    return [(method.name, method.settings.get(key)) for method in request.methods]


def test_defaults():
    request = resolve()
    assert ([method.name for method in request.methods], request.motions) == ([registry.DEFAULT], None)
    assert (list(request.seeds), request.perturbations, request.is_sweep) == ([0], [{}], False)


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_solvers_table_beats_the_shared_one(config, saved_as):
    request = resolve(config=config(**saved_as))
    assert (request.motions, request.seeds) == (3, [7])
    assert dict(values(request, "alpha")) == {"adm": 200, "cvx-reference": 100}


def test_flags_beat_the_config(config):
    request = resolve("adm,adaptive", "auto", 0, config(), ["adaptive.alpha=5", "alpha=400"])
    assert (request.motions, request.seeds) == ("auto", [0])
    assert request.methods[0].settings["rho"] == 50
    assert dict(values(request, "alpha")) == {"adm": 400, "adaptive-adm": 5}


def test_a_shared_setting_skips_solvers_without_it():
    request = resolve("adm,active-set", assignments=["rho=100"])
    assert request.methods[0].settings["rho"] == 100
    assert "rho" not in request.methods[1].settings


def test_a_config_may_serve_other_solvers_but_says_so(config, caplog):
    assert resolve("active-set", config=config("[settings]\nrho = 5")) == resolve("active-set")
    assert "rho" in caplog.text


def test_lists_multiply_and_equal_values_count_once():
    request = resolve("adm,active-set", assignments=["rho=100, 1e2,50", "alpha=1,2"], seeds=3, perturb=["noise=0,1"])
    assert values(request, "rho") == [("adm", 100)] * 2 + [("adm", 50)] * 2 + [("active-set", None)] * 2
    assert (list(request.seeds), request.perturbations) == ([0, 1, 2], [{}, {"noise": 1}])
    assert request.is_sweep and request.runs_of_an_input == 36


def test_a_config_sweeps_as_the_flags_do(config):
    text = 'solver = "adm"\nseeds = 2\n[adm]\nrho = [50, 100]\n[perturb]\nmissing = [0, 0.1]\nnoise = 2'
    flags = {"assignments": ["rho=50,100"], "seeds": 2, "perturb": ["gaps=0,0.1", "noise=2"]}
    assert resolve(config=config(text)) == resolve("adm", **flags)


@pytest.mark.parametrize("name", ["paper", "elhamifar-vidal", "reweighted"])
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
        ({"seed": 1, "seeds": 2}, "not both"),
        ({"seeds": 0}, "from 1"),
        ({"perturb": ["nois=1"]}, "did you mean 'noise'"),
        ({"perturb": ["gaps=20"]}, "share from 0 to 0.9"),
        ({"perturb": ["noise=nan"]}, "distance"),
        ({"perturb": ["noise"]}, "KIND=LEVEL"),
        ({"assignments": [f"{key}={','.join(map(str, range(1, 200)))}" for key in ("rho", "alpha")]}, "the most is"),
        ({"solvers": "mine.py"}, "mine.py:Mine"),
        ({"solvers": "absent.py:Mine"}, "no such file"),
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
        ("[adm]\nrho = []", "empty list"),
        ("motions = true", "whole number"),
    ],
)
def test_wrong_configs_are_named(config, text, message):
    with pytest.raises(UsageError, match=rf"mine\.toml: .*{message}"):
        resolve("adm", config=config(text))
