"""Defaults, then a config file, then flags, resolved into the work to do on each input."""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from itertools import product
from typing import Any

from ssc_cli.batch.config import (
    MOST_RUNS_OF_AN_INPUT,
    Assignments,
    Config,
    as_list,
    parse_motions,
    parse_seeds,
    perturbation_levels,
    read_assignments,
    read_config,
    solver_names,
)
from ssc_cli.errors import MissingExtraError, SolverError, UsageError, unknown_name
from ssc_cli.evaluation.record import to_json
from ssc_cli.model import Motions
from ssc_cli.prepare.adapters import default_solver
from ssc_cli.solvers import registry

_UNAVAILABLE = (SolverError, MissingExtraError)


@dataclass(frozen=True)
class Method:
    """A solver with all its settings."""

    solver: str
    """Its full name in the registry."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""
    """The digest of its source files."""

    @property
    def name(self) -> str:
        return registry.short_name(self.solver)


@dataclass(frozen=True)
class Request:
    """What to do with each input: every method with every seed and every perturbation."""

    methods: Sequence[Method]
    motions: Motions = None
    seeds: Sequence[int] = range(1)
    perturbations: Sequence[Mapping[str, float]] = ({},)
    stops_at_cap: Sequence[str] = ()
    """The names of the solvers whose cap is part of the method, and so no cause for a warning."""

    @property
    def runs_of_an_input(self) -> int:
        return len(self.methods) * len(self.seeds) * len(self.perturbations)

    @property
    def is_sweep(self) -> bool:
        return self.runs_of_an_input > len({method.solver for method in self.methods})


def resolve(
    solvers: str | Sequence[str] | None = None,
    motions: str | int | None = None,
    seed: int | None = None,
    config: str | None = None,
    assignments: Assignments = (),
    seeds: int | None = None,
    perturb: Assignments = (),
    table: bool = False,
    instances: Mapping[str, Sequence[Mapping[str, Any]]] | None = None,
) -> Request:
    """The arguments are the flags as typed. At each level, a setting for one solver beats one for all.

    `instances` has, by solver, the settings of each object that a Python program gave. They replace its defaults.
    """
    registry.forget_files()
    chosen = None if solvers is None else solver_names(solvers)
    file = Config() if config is None else read_config(config, chosen or [])
    names = chosen or file.solvers or [default_solver(table)]
    flags = read_assignments(assignments, names)
    known = {name: _setting_names(name) for name in names}
    if None not in known.values():
        _check_shared_keys(flags, file, config, {key for keys in known.values() for key in keys or ()})

    methods: list[Method] = []
    for name, keys in known.items():
        if keys is None:  # Each of its runs fails with the cause, and the other solvers still finish.
            methods.append(Method(name, {}, registry.code(name).digest))
            continue
        from_file, from_flags = (level.settings_for(name, keys) for level in (file, flags))
        try:
            methods += _methods(name, from_file | from_flags, (instances or {}).get(name, [{}]))
        except UsageError as error:
            _methods(name, from_flags)  # If the flags are right by themselves, the mistake is in the file.
            raise UsageError(f"{config}: {error}") from error
    levels = _combinations(file.perturb | perturbation_levels(perturb))
    request = Request(
        methods,
        file.motions if motions is None else parse_motions(motions),
        parse_seeds(seed, seeds) or file.seeds,
        [{kind: level for kind, level in combination.items() if level} for combination in levels],
        tuple(file.stops_at_cap),
    )
    _check_size(request.runs_of_an_input)
    return request


def _methods(solver: str, choices: Mapping[str, Any], defaults: Sequence[Mapping[str, Any]] = ({},)) -> list[Method]:
    """One for each combination of the listed values. Values such as 100 and 1e2 are the same."""
    every = (
        asdict(registry.create(solver, {**own, **chosen})) for own in defaults for chosen in _combinations(choices)
    )
    distinct = {to_json(settings): settings for settings in every}
    return [Method(solver, settings, registry.code(solver).digest) for settings in distinct.values()]


def _combinations(choices: Mapping[str, Any]) -> list[dict[str, Any]]:
    lists = {key: as_list(values) for key, values in choices.items()}
    if empty := [key for key, values in lists.items() if not values]:
        raise UsageError(f"'{empty[0]}' has an empty list; give it a value")
    _check_size(math.prod(map(len, lists.values())))
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _check_size(runs: int) -> None:
    if runs > MOST_RUNS_OF_AN_INPUT:
        raise UsageError(f"the lists multiply to {runs:,} runs of each input; the most is {MOST_RUNS_OF_AN_INPUT:,}")


def _setting_names(solver: str) -> list[str] | None:
    """None for a solver that cannot be loaded."""
    with suppress(*_UNAVAILABLE):
        return [declared.name for declared in fields(registry.load(solver))]
    return None


def _check_shared_keys(flags: Config, file: Config, config: str | None, taken: set[str]) -> None:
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
