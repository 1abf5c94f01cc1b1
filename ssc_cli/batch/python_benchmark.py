"""`ssc benchmark` for Python programs."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ssc_cli.argument_names import for_python, naming_arguments
from ssc_cli.arguments import cpus_for, read_options
from ssc_cli.batch.planner import plan
from ssc_cli.batch.runner import carry_out, log_warnings
from ssc_cli.batch.settings import resolve
from ssc_cli.errors import InputError, UsageError
from ssc_cli.evaluation.setups import setups
from ssc_cli.model import Motions, Progress, no_progress
from ssc_cli.results.folder import OutputFolder
from ssc_cli.solvers import registry
from ssc_cli.solvers.base import Solver

File = str | PathLike[str]
Chosen = str | Solver | type[Solver]


@naming_arguments()
def benchmark(
    paths: File | Iterable[File],
    solvers: Chosen | Sequence[Chosen] | None = None,
    motions: Motions = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    perturb: Mapping[str, float | Iterable[float]] | None = None,
    config: File | None = None,
    output: File | None = None,
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> list[dict[str, Any]]:
    """Run solvers on files and folders, and give a row for each run: its `setup` and the columns of results.csv.

    The arguments are the options of `ssc benchmark`. A list in `settings` or `perturb` tries each value, as in
    `settings={"adm.rho": [50, 100]}`. Nothing is stored without an `output` folder. A run that fails gives a row too.
    A solver that is given as a class or an object runs in this process, one run at a time.
    """
    given = [paths] if isinstance(paths, str | PathLike) or not isinstance(paths, Iterable) else list(paths)
    if not all(isinstance(path, str | PathLike) for path in given):
        raise UsageError("benchmark takes the paths of files or folders; for tracks in memory, call segment")
    names, instances = _named(solvers)
    cpus, reading = cpus_for(jobs), read_options(options, ("settings", "perturb", "seeds", "output", "jobs"))
    file = None if config is None else fspath(config)
    request = resolve(names, motions, seed, file, settings or {}, seeds, perturb or {}, reading.table, instances)
    tasks, problems = plan(map(Path, given), reading, request, whole=output is not None and not request.is_sweep)
    if not tasks:
        raise InputError(problems[0] if problems else "no path is given")
    for message in problems:
        logging.getLogger("ssc").error(message)
    with TemporaryDirectory(prefix="ssc-") if output is None else nullcontext(output) as place:
        folder = OutputFolder(Path(place))
        folder.prepare(merging=True)
        records = carry_out(tasks, folder, cpus, scheduler, resume, progress)
        if output is not None:
            folder.merge()
    log_warnings(records, request.stops_at_cap)
    records.sort(key=lambda record: (record.sequence, record.input, record.seed))
    return [
        {"setup": setup.label, **vars(record), "message": for_python(record.message)}
        for setup in setups(records)
        for record in setup.records
    ]


def _named(solvers: Any) -> tuple[str | list[str] | None, dict[str, list[dict[str, Any]]]]:
    """The solvers' names, and by name the settings of those that came as classes or objects."""
    if isinstance(solvers, str | None):
        return solvers, {}
    names: list[str] = []
    instances: dict[str, list[dict[str, Any]]] = {}
    for given in solvers if isinstance(solvers, Iterable) else [solvers]:
        solver = given() if isinstance(given, type) and issubclass(given, Solver) else given
        if not isinstance(solver, str | Solver):
            raise UsageError(f"a solver is a name, 'FILE.py:Class' or a subclass of ssc_cli.Solver, not {given!r}")
        names.append(solver if isinstance(solver, str) else registry.adopt(type(solver)))
        if isinstance(solver, Solver):
            instances.setdefault(names[-1], []).append(asdict(solver))
    return names, instances
