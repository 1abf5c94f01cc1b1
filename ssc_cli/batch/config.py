"""Parsing a config file, and the flags that say the same things."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ssc_cli.batch.perturbation import checked_level, kind_named
from ssc_cli.errors import UsageError, unknown_name
from ssc_cli.model import Motions
from ssc_cli.solvers import registry

LARGEST_SEED = 2**32 - 1
MOST_RUNS_OF_AN_INPUT = 10_000
_TOP_LEVEL_KEYS = ("solver", "solvers", "motions", "seed", "seeds", "stops_at_cap")
Assignments = Sequence[str] | Mapping[str, Any]
"""KEY=V1,V2,... as typed, or each key with a value or a list of them."""


@dataclass
class Config:
    """What one source of settings asks for: a file, or the flags."""

    solvers: list[str] | None = None
    motions: Motions = None
    seeds: Sequence[int] = range(1)
    stops_at_cap: Sequence[str] = ()
    perturb: dict[str, list[float]] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)
    by_solver: dict[str, dict[str, Any]] = field(default_factory=dict)

    def settings_for(self, solver: str, keys: list[str]) -> dict[str, Any]:
        own = self.by_solver.get(registry.short_name(solver), {}) | self.by_solver.get(solver, {})
        return {key: value for key, value in self.shared.items() if key in keys} | own


def as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def presets() -> dict[str, Path]:
    """A wheel has configs/ inside the package; a clone has it beside."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def solver_names(listed: str | Sequence[str], folder: Path = Path()) -> list[str]:
    """A solver's file is looked for from `folder`. Its path may hold spaces, which otherwise separate two names."""
    names = []
    for part in map(str.strip, listed.split(",") if isinstance(listed, str) else map(str, listed)):
        if file := registry.file_of(part):
            names.append(f"{folder / file}:{registry.short_name(part)}")
        else:
            names += [part] if part.endswith(".py") else part.split()
    if not names:
        raise UsageError("no solver is named; `ssc solvers` lists them")
    return list(dict.fromkeys(map(registry.full_name, names)))


def _pairs(assignments: Assignments, usage: str) -> Iterator[tuple[str, Any]]:
    if isinstance(assignments, Mapping):
        yield from assignments.items()
        return
    for assignment in assignments:
        target, equals, values = (part.strip() for part in assignment.partition("="))
        if not (equals and target.rpartition(".")[2]):
            raise UsageError(f"{usage}, not '{assignment}'")
        yield target, [value.strip() for value in values.split(",")]


def read_assignments(assignments: Assignments, chosen: list[str]) -> Config:
    flags, short_names = Config(), [registry.short_name(name) for name in chosen]
    for target, values in _pairs(assignments, "--set takes KEY=VALUE or SOLVER.KEY=VALUE"):
        solver, _, key = target.rpartition(".")
        if solver and solver not in short_names and (solver := registry.full_name(solver)) not in chosen:
            raise UsageError(f"'{target}' is for a solver that is not chosen; chosen: {', '.join(short_names)}")
        (flags.by_solver.setdefault(solver, {}) if solver else flags.shared)[_key(key)] = values
    return flags


def perturbation_levels(perturb: Assignments) -> dict[str, list[float]]:
    kinds = {kind_named(name): levels for name, levels in _pairs(perturb, "--perturb takes KIND=LEVEL,...")}
    return {kind: sorted({checked_level(kind, level) for level in as_list(kinds[kind])}) for kind in kinds}


def read_config(name: str, chosen: list[str]) -> Config:
    path = Path(name)
    if not path.exists() or path.is_dir():  # A folder of results may well be named after the preset.
        if name.removesuffix(".toml") not in presets():
            raise UsageError(f"{name}: no such config file, and {unknown_name('preset', path.stem, presets())}")
        path = presets()[name.removesuffix(".toml")]
    try:
        return _interpret(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent, chosen)
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror})") from error
    except UnicodeError as error:
        raise UsageError(f"{name}: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{name}: not valid TOML: {error}") from error
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from error


def _interpret(document: Mapping[str, Any], folder: Path, chosen: list[str]) -> Config:
    tables = {name: value for name, value in document.items() if isinstance(value, dict)}
    top = {_key(name): value for name, value in document.items() if name not in tables}
    for name in top:
        if name not in _TOP_LEVEL_KEYS:
            mistake = unknown_name("top-level key", name, _TOP_LEVEL_KEYS)
            raise UsageError(f"{mistake} (a solver's settings go under [settings])")
    config = Config(seeds=parse_seeds(top.get("seed"), top.get("seeds")) or range(1))
    if (solvers := top.get("solvers", top.get("solver"))) is not None:
        config.solvers = solver_names(solvers if isinstance(solvers, list) else str(solvers), folder)
    if "motions" in top:
        config.motions = parse_motions(top["motions"])
    classes = [registry.short_name(name) for name in (*chosen, *(config.solvers or ())) if registry.file_of(name)]
    config.stops_at_cap = [_named_solver("solver", str(name), classes) for name in as_list(top.get("stops_at_cap", []))]

    for name, value in tables.items():
        table = {_key(key): item for key, item in value.items()}
        if misplaced := table.keys() & _TOP_LEVEL_KEYS:
            raise UsageError(f"'{min(misplaced)}' is under [{name}]; move it above the first table")
        if name == "settings":
            config.shared |= table
        elif name == "perturb":
            config.perturb = perturbation_levels(table)
        else:
            config.by_solver.setdefault(_named_solver("table", name, classes, "settings", "perturb"), {}).update(table)
    return config


def _named_solver(kind: str, name: str, classes: list[str], *other_names: str) -> str:
    try:
        return name if name in classes else registry.full_name(name)
    except UsageError:
        raise unknown_name(kind, name, [*other_names, *classes, *registry.names()]) from None


def _key(text: str) -> str:
    return text.replace("-", "_")


def parse_motions(value: Any) -> int | Literal["auto"]:
    text = str(value).strip().lower()
    if text == "auto":
        return "auto"
    if not text.isdecimal() or not 1 <= int(text) < 2**31:
        raise UsageError(f"the number of motions must be a whole number from 1, or 'auto', not '{value}'")
    return int(text)


def parse_seeds(seed: Any, count: Any) -> Sequence[int]:
    """Empty if neither is given."""
    if seed is not None and count is not None:
        raise UsageError("give one seed or a number of seeds, which then run from 0; not both")
    if count is not None and not (str(count).isdecimal() and 1 <= int(count) <= MOST_RUNS_OF_AN_INPUT):
        raise UsageError(f"the number of seeds must be from 1 to {MOST_RUNS_OF_AN_INPUT:,}, not '{count}'")
    if seed is not None and not (str(seed).isdecimal() and int(seed) <= LARGEST_SEED):
        raise UsageError(f"the seed must be a whole number from 0 to {LARGEST_SEED}, not '{seed}'")
    return range(int(count or 0)) if seed is None else [int(seed)]
