"""Inputs x methods -> named tasks, and their division into shards. Both depend on content only, not on the machine."""

import hashlib
import heapq
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product
from pathlib import Path

from ssc_cli import __version__
from ssc_cli.batch.outside_labels import LabelFile, LabelFolder
from ssc_cli.batch.settings import Method, Request
from ssc_cli.batch.sources import Source, find_sources
from ssc_cli.evaluation.record import to_json
from ssc_cli.model import Motions
from ssc_cli.readers.options import ReadOptions

_UNSAFE_IN_A_NAME = re.compile(r'^\.|[/\\:*?"<>|\x00-\x1f\x7f-\x9f\u2028\u2029]')
_LONGEST_STEM, _LONGEST_SOLVER = 150, 60


@dataclass(frozen=True)
class Task:
    source: Source
    method: Method
    motions: Motions = None
    seed: int = 0
    perturbation: Mapping[str, float] = field(default_factory=dict)
    whole: bool = True
    """False to store only the labels and what is needed to score and draw them."""
    labels: LabelFile | None = None
    """Another program's result, which takes the place of solving."""
    drafts: Mapping[str, Path] = field(default_factory=dict)
    """Where to write a clip's masks and overlay, by their endings. The output folder moves them in."""

    @property
    def conditions(self) -> list[object]:
        return [self.motions, self.seed, self.perturbation, self.labels and self.labels.folder.reading]

    @cached_property
    def run(self) -> str:
        method = self.method
        work = [self.source.identity, method.name, method.code, method.settings, *self.conditions, __version__]
        stem, solver = file_name(self.source.sequence, _LONGEST_STEM), file_name(method.name, _LONGEST_SOLVER)
        return f"{stem}.{solver}.{_digest(work)}"

    @property
    def cost(self) -> float:
        """Comparable within one solver. A file's size is linear in N, and a solver's time from linear to quadratic."""
        return (1 + self.source.size) ** 1.5


def plan(
    paths: Iterable[Path], reading: ReadOptions, request: Request, whole: bool = True
) -> tuple[list[Task], list[str]]:
    """The tasks, each input's together; and a message for each folder that holds no input."""
    sources, problems = find_sources(paths, reading)
    every = product(sources, request.perturbations, request.seeds, request.methods)
    tasks = (Task(source, method, request.motions, seed, levels, whole) for source, levels, seed, method in every)
    return _each_once(tasks), problems


def plan_scoring(
    paths: Iterable[Path], reading: ReadOptions, folder: LabelFolder, name: str
) -> tuple[list[Task], list[str]]:
    """The same for scoring another program's labels, under its `name`."""
    sources, problems = find_sources(paths, reading)
    return _each_once(Task(source, Method(name), labels=labels) for source, labels in folder.match(sources)), problems


def _each_once(tasks: Iterable[Task]) -> list[Task]:
    """Copies of one input give the same runs."""
    unique: dict[str, Task] = {}
    for task in tasks:
        unique.setdefault(task.run, task)
    return list(unique.values())


def plan_name(tasks: Iterable[Task], shards: int) -> str:
    """The same for the same command, even after its inputs or solvers were edited."""
    asked = (
        [task.source.path, task.source.changed_options, task.method.solver, task.method.settings, *task.conditions]
        for task in tasks
    )
    return _digest([shards, sorted(map(to_json, asked))])


def file_name(text: str, longest: int) -> str:
    return _UNSAFE_IN_A_NAME.sub("_", text).encode(errors="replace")[:longest].decode(errors="ignore")


def _digest(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:12]


def costliest_first(tasks: Iterable[Task]) -> list[Task]:
    """So that no worker is left alone with a long run at the end. Each input's tasks stay together."""
    return sorted(tasks, key=lambda task: (-task.cost, task.source.identity, task.run))


def bundles(tasks: Iterable[Task]) -> list[list[Task]]:
    """The tasks that one worker should do in a row: all those of a clip, so that it is tracked once."""
    together: dict[object, list[Task]] = {}
    for place, task in enumerate(tasks):
        together.setdefault(task.source.identity if task.source.is_clip else place, []).append(task)
    return list(together.values())


def split(tasks: Iterable[Task], count: int) -> list[list[Task]]:
    """Give each shard an even share of each solver's work, since solvers differ in speed by unknown factors."""
    shards: list[list[Task]] = [[] for _ in range(count)]
    by_solver = sorted(bundles(costliest_first(tasks)), key=_solvers)
    for _, alike in groupby(by_solver, _solvers):
        loads = sorted((0.0, sum(task.cost for task in shard), place) for place, shard in enumerate(shards))
        for bundle in alike:
            load, earlier_load, place = loads[0]
            shards[place] += bundle
            heapq.heapreplace(loads, (load + sum(task.cost for task in bundle), earlier_load, place))
    return shards


def _solvers(bundle: list[Task]) -> list[str]:
    return sorted({task.method.name for task in bundle})
