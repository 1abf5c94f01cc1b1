"""Solver names. Nothing is imported until it is chosen, so a broken plugin harms only its own runs."""

import os
import sys
from collections.abc import Mapping
from dataclasses import Field, fields
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, cast

from ssc_cli.errors import SolverError, SscError, UsageError, describe, unknown_name
from ssc_cli.solvers import source_code
from ssc_cli.solvers.base import Solver

ENTRY_POINT_GROUP = "ssc_cli.solvers"
DEFAULT = "consensus"

MAIN = {
    "consensus": "ssc_cli.solvers.consensus.solver:Consensus",
    "active-set": "ssc_cli.solvers.sparse.active_set:ActiveSet",
    "adm": "ssc_cli.solvers.sparse.adm:Adm",
    "adaptive-adm": "ssc_cli.solvers.sparse.adaptive_adm:AdaptiveAdm",
    "greedy-neighbor": "ssc_cli.solvers.sparse.greedy_neighbor:GreedyNeighbor",
    "cvx-reference": "ssc_cli.solvers.sparse.cvx_reference:CvxReference",
}
SUBSPACE_BASELINES = {
    "rsim": "ssc_cli.solvers.baselines.rsim:Rsim",
    "lrr": "ssc_cli.solvers.baselines.lrr:Lrr",
    "lsr": "ssc_cli.solvers.baselines.lsr:Lsr",
    "lsa": "ssc_cli.solvers.baselines.lsa:Lsa",
    "ransac": "ssc_cli.solvers.baselines.ransac:Ransac",
}
GENERAL_BASELINES = {
    "w-kmeans": "ssc_cli.solvers.baselines.weighted_kmeans:WKMeans",
    "fwsc": "ssc_cli.solvers.baselines.weighted_kmeans:Fwsc",
    "ewkm": "ssc_cli.solvers.baselines.weighted_kmeans:Ewkm",
    "clique": "ssc_cli.solvers.baselines.clique:Clique",
    "proclus": "ssc_cli.solvers.baselines.proclus:Proclus",
    "kmeans": "ssc_cli.solvers.baselines.kmeans:KMeans",
    "k-prototypes": "ssc_cli.solvers.baselines.weighted_kmeans:KPrototypes",
    "pam": "ssc_cli.solvers.baselines.medoids:Pam",
    "clara": "ssc_cli.solvers.baselines.medoids:Clara",
    "clarans": "ssc_cli.solvers.baselines.medoids:Clarans",
    "agnes": "ssc_cli.solvers.baselines.agnes:Agnes",
    "diana": "ssc_cli.solvers.baselines.diana:Diana",
    "birch": "ssc_cli.solvers.baselines.birch:Birch",
    "chameleon": "ssc_cli.solvers.baselines.chameleon:Chameleon",
    "cure": "ssc_cli.solvers.baselines.cure:Cure",
    "gaussian-linkage": "ssc_cli.solvers.baselines.gaussian_linkage:GaussianLinkage",
    "dbscan": "ssc_cli.solvers.baselines.dbscan:Dbscan",
}
BASELINES = SUBSPACE_BASELINES | GENERAL_BASELINES
ALIASES = {"cvx": "cvx-reference", "adaptive": "adaptive-adm", "greedy": "greedy-neighbor"}
_in_memory: dict[str, tuple[type[Solver], source_code.SourceCode]] = {}


@cache
def plugins() -> dict[str, str]:
    """Third parties' solvers. They cannot take the name of one of ours."""
    from importlib.metadata import entry_points

    taken = {*MAIN, *BASELINES, *ALIASES}
    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in found if entry.name not in taken}


def names() -> list[str]:
    return [*MAIN, *BASELINES, *sorted(plugins())]


def adopt(solver_class: type[Solver]) -> str:
    """A name for a class that only this process has, such as a notebook's.

    Its source cannot be read, so it gets a random digest: its runs are never reused, and they supersede earlier ones.
    """
    name = f"{id(solver_class):x}:{solver_class.__name__}"
    _in_memory[name] = solver_class, source_code.SourceCode(Path(), {Path(): os.urandom(16)})
    return name


def is_in_memory(name: str) -> bool:
    return name in _in_memory


def full_name(name: str) -> str:
    """An alias spelled out, or FILE.py:Class with an absolute path."""
    built_in = ALIASES.get(name.lower(), name.lower())
    if built_in in MAIN or built_in in BASELINES:
        return built_in
    if file := file_of(name):
        if not file.is_file():
            raise UsageError(f"{file}: no such file; check the solver's path")
        return f"{file.resolve()}:{short_name(name)}"
    if name in _in_memory or name in plugins():
        return name
    if name.endswith(".py"):
        raise UsageError(f"name the solver's class after its file, as in {name}:Mine")
    raise unknown_name("solver", name, [*names(), *ALIASES])


def file_of(name: str) -> Path | None:
    """The file of a solver that is named as FILE.py:Class."""
    file = name.rpartition(":")[0]
    return Path(file).expanduser() if file.endswith(".py") else None


def short_name(name: str) -> str:
    """The name that results carry: for a solver in a plain file or in memory, that of its class."""
    return name.rpartition(":")[2] if file_of(name) or name in _in_memory else name


def code(name: str) -> source_code.SourceCode:
    name = full_name(name)
    if name in _in_memory:
        return _in_memory[name][1]
    file = file_of(name)
    return source_code.of_file(file) if file else source_code.of_module(_target(name).partition(":")[0])


def load(name: str) -> type[Solver]:
    name = full_name(name)
    if name in _in_memory:
        return _in_memory[name][0]
    file, short = file_of(name), short_name(name)
    try:
        found = getattr(_run_file(file), short, None) if file else resolve_name(_target(name))
    except SscError:
        raise
    except (Exception, SystemExit) as error:
        cause = describe(error, code(name).paths)
        raise SolverError(f"solver '{short}' cannot be loaded from {file or _target(name)}: {cause}") from error
    if file and found is None:
        classes = [key for key, value in vars(_run_file(file)).items() if _is_solver(value) and value is not Solver]
        raise UsageError(f"{file}: {unknown_name('solver class', short, classes)}")
    if not _is_solver(found):
        raise SolverError(f"solver '{short}' is broken: it is not a subclass of ssc_cli.Solver")
    if any(isinstance(value, Field) for value in vars(found).values()):
        raise SolverError(f"solver '{short}' has settings, so put @dataclass(frozen=True, kw_only=True) above it")
    return cast(type[Solver], found)


def forget_files() -> None:
    """Read plain files afresh from now on: in a notebook, they are edited between one call and the next."""
    source_code.of_file.cache_clear()
    _run_file.cache_clear()


def _target(name: str) -> str:
    return MAIN.get(name) or BASELINES.get(name) or plugins()[name]


def _is_solver(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Solver)


@cache
def _run_file(file: Path) -> ModuleType:
    """As a script would, it can import the modules beside it."""
    files = source_code.of_file(file).files
    beside = {path.parts[0].partition(".")[0] for path in files} - {file.stem}
    for name in [name for name in sys.modules if name.partition(".")[0] in beside]:
        del sys.modules[name]  # They may have been edited, or belong to another solver's folder.
    sys.path[:] = dict.fromkeys([str(file.parent), *sys.path])
    module = ModuleType(f"ssc_solver_{file.stem}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def create(name: str, settings: Mapping[str, Any] | None = None) -> Solver:
    """The solver with these settings over its defaults. `dataclasses.asdict` gives them all back."""
    solver_class = load(name)
    known = [declared.name for declared in fields(solver_class)]
    for key in settings or {}:
        if key not in known:
            raise unknown_name(f"{short_name(full_name(name))} setting", key, known)
    return solver_class(**(settings or {}))
