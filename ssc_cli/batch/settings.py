"""Defaults, then a config file, then flags, resolved into the solvers to run."""

import logging
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from ssc_cli.errors import MissingExtraError, SolverError, UsageError, unknown_name
from ssc_cli.solvers import registry

LARGEST_SEED = 2**32 - 1
_UNAVAILABLE = (SolverError, MissingExtraError)


@dataclass(frozen=True)
class Request:
    """What to do with each input."""

    solvers: Mapping[str, Mapping[str, Any]]
    """All the settings of each solver, under its full name."""
    motions: int | Literal["auto"] | None = None
    seed: int = 0


@dataclass
class _Config:
    solvers: list[str] | None = None
    motions: int | Literal["auto"] | None = None
    seed: int = 0
    shared: dict[str, Any] = field(default_factory=dict)
    by_solver: dict[str, dict[str, Any]] = field(default_factory=dict)

    def settings_for(self, solver: str, keys: list[str]) -> dict[str, Any]:
        return {key: value for key, value in self.shared.items() if key in keys} | self.by_solver.get(solver, {})


def resolve(
    solvers: str | None = None,
    motions: str | None = None,
    seed: int | None = None,
    config: str | None = None,
    assignments: Sequence[str] = (),
) -> Request:
    """The arguments are the flags as typed. At each level, a setting for one solver beats one for all."""
    file = _Config() if config is None else _read_config(config)
    names = (file.solvers or [registry.DEFAULT]) if solvers is None else _solver_names(solvers)
    flags = _read_assignments(assignments, names)
    known = {name: _setting_names(name) for name in names}
    if None not in known.values():
        _check_shared_keys(flags, file, config, {key for keys in known.values() for key in keys or ()})

    resolved: dict[str, Mapping[str, Any]] = {}
    for name, keys in known.items():
        if keys is None:  # Each of its runs fails with the cause, and the other solvers still finish.
            resolved[name] = {}
            continue
        from_file, from_flags = (level.settings_for(name, keys) for level in (file, flags))
        try:
            resolved[name] = asdict(registry.create(name, from_file | from_flags))
        except UsageError as error:
            registry.create(name, from_flags)  # If the flags are right by themselves, the mistake is in the file.
            raise UsageError(f"{config}: {error}") from error
    return Request(
        resolved, file.motions if motions is None else _motions(motions), file.seed if seed is None else _seed(seed)
    )


def presets() -> dict[str, Path]:
    """A wheel has configs/ inside the package; a clone has it beside."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _solver_names(listed: str) -> list[str]:
    names = [registry.full_name(name) for name in listed.replace(",", " ").split()]
    if not names:
        raise UsageError("no solver is named; `ssc solvers` lists them")
    return list(dict.fromkeys(names))


def _setting_names(solver: str) -> list[str] | None:
    """None for a solver that cannot be loaded."""
    with suppress(*_UNAVAILABLE):
        return [declared.name for declared in fields(registry.load(solver))]
    return None


def _check_shared_keys(flags: _Config, file: _Config, config: str | None, taken: set[str]) -> None:
    for key in flags.shared:
        if key not in taken:
            raise unknown_name("setting", key, taken)
    # A config may serve more solvers than were chosen, so only a key that no solver has is a mistake.
    if unused := [key for key in file.shared if key not in taken]:
        anywhere = {key for name in registry.names() for key in _setting_names(name) or ()}
        for key in unused:
            if key not in anywhere:
                raise UsageError(f"{config}: {unknown_name('setting', key, taken)}")
        logging.getLogger("ssc").warning("%s: no chosen solver has %s, so that is ignored", config, ", ".join(unused))


def _read_assignments(assignments: Iterable[str], chosen: list[str]) -> _Config:
    flags = _Config()
    for assignment in assignments:
        target, equals, value = (part.strip() for part in assignment.partition("="))
        solver, _, key = target.rpartition(".")
        if not (equals and key):
            raise UsageError(f"--set takes KEY=VALUE or SOLVER.KEY=VALUE, not '{assignment}'")
        if solver and (solver := registry.full_name(solver)) not in chosen:
            raise UsageError(f"--set {assignment} is for a solver that is not chosen; chosen: {', '.join(chosen)}")
        (flags.by_solver.setdefault(solver, {}) if solver else flags.shared)[_key(key)] = value
    return flags


def _read_config(name: str) -> _Config:
    path = Path(name)
    if not path.exists() or path.is_dir():  # A folder of results may well be named after the preset.
        if name.removesuffix(".toml") not in presets():
            raise UsageError(f"{name}: no such config file, and {unknown_name('preset', path.stem, presets())}")
        path = presets()[name.removesuffix(".toml")]
    try:
        return _interpret(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{name}: cannot be read ({error.strerror})") from error
    except UnicodeError as error:
        raise UsageError(f"{name}: not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{name}: not valid TOML: {error}") from error
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from error


def _interpret(document: Mapping[str, Any]) -> _Config:
    config = _Config()
    for name, value in document.items():
        if isinstance(value, dict):
            table = {_key(key): item for key, item in value.items()}
            if misplaced := table.keys() & {"solver", "solvers", "motions", "seed"}:
                raise UsageError(f"'{min(misplaced)}' is under [{name}]; move it above the first table")
            if _key(name) == "settings":
                config.shared |= table
            else:
                config.by_solver.setdefault(_table_solver(name), {}).update(table)
        elif _key(name) in ("solver", "solvers"):
            config.solvers = _solver_names(",".join(map(str, value)) if isinstance(value, list) else str(value))
        elif _key(name) == "motions":
            config.motions = _motions(value)
        elif _key(name) == "seed":
            config.seed = _seed(value)
        else:
            mistake = unknown_name("top-level key", name, ["solver", "motions", "seed"])
            raise UsageError(f"{mistake} (a solver's settings go under [settings])")
    return config


def _table_solver(name: str) -> str:
    try:
        return registry.full_name(name)
    except UsageError:
        raise unknown_name("table", name, ["settings", *registry.names()]) from None


def _key(text: str) -> str:
    return text.replace("-", "_")


def _motions(value: Any) -> int | Literal["auto"]:
    text = str(value).strip().lower()
    if text == "auto":
        return "auto"
    if not text.isdecimal() or not 1 <= int(text) < 2**31:
        raise UsageError(f"the number of motions must be a whole number from 1, or 'auto', not '{value}'")
    return int(text)


def _seed(value: Any) -> int:
    if not str(value).isdecimal() or int(value) > LARGEST_SEED:
        raise UsageError(f"the seed must be a whole number from 0 to {LARGEST_SEED}, not '{value}'")
    return int(value)
