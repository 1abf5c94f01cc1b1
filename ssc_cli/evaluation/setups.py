"""Runs that differ only in their input and seed. No others are ever averaged together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ssc_cli.errors import UsageError, some, unknown_name
from ssc_cli.evaluation import hopkins
from ssc_cli.evaluation.record import SCORED, Record, to_json

Traits = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Setup:
    solver: str
    settings: Traits
    """The settings in which it differs from the solver's other setups."""
    circumstances: Traits
    """Its other differences: the read options, the way the motions were counted, the solver's version."""
    perturbation: Mapping[str, float]
    motions_source: str
    records: list[Record]

    @property
    def label(self) -> str:
        return _label(self.solver, self.settings, self.circumstances, self.perturbation)

    @property
    def method(self) -> str:
        """The label that it shares with the other points of its robustness curves."""
        return _label(self.solver, self.settings, self.circumstances)

    @property
    def sweep(self) -> str:
        """The label that it shares with the setups that differ only in their settings."""
        return _label(self.solver, self.circumstances, self.perturbation)


def setups(records: Iterable[Record]) -> list[Setup]:
    """Every record in exactly one setup, sorted by label."""
    by_solver: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_solver[record.solver].append(record)
    found = [setup for solver, runs in by_solver.items() for setup in _setups_of(solver, runs)]
    return sorted(found, key=lambda setup: (_natural_order(setup.method), sorted(setup.perturbation.items())))


def _setups_of(solver: str, records: list[Record]) -> Iterable[Setup]:
    # An unreadable input has no `motions_source`. It takes that of the solver's other runs, to share their setup.
    sources = {record.motions_source for record in records if not record.motions_asked}
    usual_source = "estimated" if sources - {None} == {"estimated"} else "truth"
    code_names = _code_names(records)
    groups: dict[str, tuple[Traits, str, list[Record]]] = {}
    for record in records:
        source = "" if record.solver_origin == SCORED else record.motions_source or usual_source
        count = {"given": record.motions_asked, "estimated": "auto"}.get(source, "truth")
        circumstances = record.shared_options | {"k": count, "version": record.version}
        circumstances["code"] = code_names[record.version, record.solver_code]
        key = to_json([record.settings, circumstances, record.perturbation])
        groups.setdefault(key, (circumstances, source, []))[2].append(record)

    every = [circumstances for circumstances, _, _ in groups.values()]
    for circumstances, source, members in groups.values():
        first = members[0]
        same_code = [runs[0] for _, _, runs in groups.values() if runs[0].solver_code == first.solver_code]
        # How the motions were counted also matters between solvers, so anything but the usual way is always shown.
        unusual_count = {} if circumstances["k"] == "truth" else {"k": circumstances["k"]}
        shown = _distinguishing(circumstances, every) | unusual_count
        settings = _distinguishing(first.settings, [record.settings for record in same_code])
        yield Setup(solver, settings, shown, first.perturbation, source, members)


def _code_names(records: Sequence[Record]) -> dict[tuple[str, str], str | None]:
    """What tells apart the solvers of one name and version: their files, or else their digests."""
    origins = {(record.version, record.solver_code): record.solver_origin for record in records}
    versions, files = [version for version, _ in origins], _path_ends(origins.values())
    return {
        (version, code): files[origin] or code[:6] or None if versions.count(version) > 1 else None
        for (version, code), origin in origins.items()
    }


def _path_ends(paths: Iterable[str]) -> dict[str, str]:
    """Each path by as few of its last parts as keep them all apart. They may come from any system."""
    parts = {path: re.split(r"[/\\]", path) for path in paths}
    for count in range(1, max(map(len, parts.values()), default=1)):
        ends = {path: "/".join(names[-count:]) for path, names in parts.items()}
        if len({*ends.values()}) == len(ends):
            return ends
    return {path: path for path in parts}


def _distinguishing(traits: Mapping[str, Any], every: Sequence[Mapping[str, Any]]) -> Traits:
    return {
        name: value
        for name, value in sorted(traits.items())
        if value is not None and any(other.get(name) != value for other in every)
    }


def _label(solver: str, *traits: Mapping[str, Any]) -> str:
    words = [f"{name}={short(value)}" for part in traits for name, value in part.items()]
    return f"{solver} ({', '.join(words)})" if words else solver


def short(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).removesuffix(".0")


def _natural_order(label: str) -> list[Any]:
    """So that a sweep is listed 50, 100, 200."""
    return [float(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+(?:\.\d+)?)", label))]


def named(text: str, among: Sequence[Setup], aliases: Mapping[str, str]) -> list[Setup]:
    """The setups that a user means by a label, or by a solver's name with any of its traits, as in adm,rho=100.

    A label that names no perturbation stands for every level of it, and so for a whole robustness curve.
    """
    if exact := [setup for setup in among if text in (setup.label, setup.method)]:
        return exact
    name, *traits = [word for word in re.split(r"[\s,()]+", text) if word] or [""]
    name = name.rpartition(".py:")[2].lower()
    of_solver = [setup for setup in among if setup.solver.lower() in (name, aliases.get(name))]
    if not of_solver:
        raise unknown_name("solver in these results", text, {setup.solver for setup in among})
    found = [setup for setup in of_solver if all(_has(setup, *trait.partition("=")[::2]) for trait in traits)]
    if not found:
        raise UsageError(f"no setup is '{text}'; there are {listing(of_solver)}")
    return found


def _has(setup: Setup, name: str, value: str) -> bool:
    traits = {**setup.records[0].settings, **setup.circumstances, **setup.perturbation}
    try:
        return float(traits.get(name, 0)) == float(value)  # A perturbation that is absent is at level 0.
    except (TypeError, ValueError):
        return name in traits and short(traits[name]) == value


def listing(among: Sequence[Setup]) -> str:
    return some([f"'{setup.label}'" for setup in among], most=6)


def least_perturbed(among: Sequence[Setup]) -> list[Setup]:
    """Those on the clean data, if there are any."""
    least = min(
        (sorted(setup.perturbation.items()) for setup in among), key=lambda pairs: (len(pairs), pairs), default=[]
    )
    return [setup for setup in among if sorted(setup.perturbation.items()) == least]


def published_part(setups: Sequence[Setup]) -> list[Setup]:
    """The setups on the sequences that a single figure is quoted for: of the Hopkins download, the 155."""
    extras = hopkins.extras(record.sequence for setup in setups for record in setup.records)
    return [
        replace(setup, records=[record for record in setup.records if record.sequence not in extras] or setup.records)
        for setup in setups
    ]
