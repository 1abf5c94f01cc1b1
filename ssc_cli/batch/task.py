"""Doing one run. Every executor calls `execute`; it writes only drafts, so workers need no access to the output."""

import platform
import traceback
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from ssc_cli import __version__
from ssc_cli.batch import clip_runs
from ssc_cli.batch.outside_labels import LabelFile
from ssc_cli.batch.perturbation import perturbed
from ssc_cli.batch.planner import Task
from ssc_cli.batch.sources import Copies, check_unchanged, load, printable
from ssc_cli.errors import InputError, SolverError, SscError, describe
from ssc_cli.evaluation.record import SCORED, Record
from ssc_cli.evaluation.scores import score
from ssc_cli.model import Dataset, Progress, no_progress
from ssc_cli.pipeline import largest_first, segment
from ssc_cli.prepare.adapters import adapt
from ssc_cli.results.run_file import StoredRun, encode_run
from ssc_cli.solvers import registry

_MEASURES = (
    "background",
    "motions",
    "motions_source",
    "iterations",
    "converged",
    "objective",
    "solve_seconds",
    "total_seconds",
    "warning",
)
_DETAILS = ("confidence", "affinity", "coefficients", "history", "arrays")


@dataclass(frozen=True)
class Outcome:
    run: StoredRun
    """Only its record, labels, truth and ids."""
    encoded: bytes
    """Its whole HDF5 file."""
    traceback: str = ""
    unreadable: bool = False
    """True if it failed because its input could not be read."""
    drafts: tuple[Path, ...] = ()
    """A clip's masks and overlay, named as in runs/."""


def execute(task: Task, progress: Progress = no_progress, threads: int = 1, copies: Copies | None = None) -> Outcome:
    """Whatever goes wrong becomes a failed run."""
    copies = copies or {}
    facts: dict[str, Any] = {}
    prefix = ""
    solver_files: set[Path] = set()
    try:
        if task.labels and task.source.is_clip:
            run = StoredRun(record_of(task, **clip_runs.score_masks(task.source, task.labels), status="ok"))
            return Outcome(run, encode_run(run))
        dataset = load(task.source, copies, progress, threads)
        facts = {"points": len(dataset), "frames": dataset.frames, "true_motions": dataset.true_motions}
        if task.labels:
            run = _score(task, task.labels, dataset, facts)
        else:
            if task.motions is None:
                facts["motions"] = facts["true_motions"]
                facts["motions_source"] = "truth" if facts["motions"] else "estimated"
            name = _solver_here(task, copies)
            registry.load(name)  # A solver that cannot be loaded fails alike on every input, so no input is named.
            prefix, solver_files = _message_prefix(task), registry.code(name).paths
            run = _solve(task, name, dataset, facts, progress, threads)
        prefix = ""
        check_unchanged(task.source, copies)  # A clip and its masks are read again after they were loaded.
        return Outcome(run.brief(), encode_run(run), drafts=tuple(task.drafts.values()))
    except SscError as error:
        failure = replace(_failed(task, f"{prefix}{error}", **facts), unreadable=not facts)
        return replace(failure, traceback=traceback.format_exc())
    except MemoryError:
        return abandoned(task, "out of memory; lower --jobs, or use --solver consensus", **facts)
    except (Exception, SystemExit) as error:
        return replace(abandoned(task, describe(error, solver_files), **facts), traceback=traceback.format_exc())


def _solver_here(task: Task, copies: Copies) -> str:
    """The solver's name on this machine, which must have the code that was planned."""
    name = task.method.solver
    if (file := registry.file_of(name)) and file in copies:
        name = f"{copies[file]}:{task.method.name}"
    if registry.code(name).digest != task.method.code:
        raise SolverError(
            f"solver '{task.method.name}' has other code on {platform.node()} than when this command began; "
            "install the same everywhere, and repeat the command"
        )
    return name


def _solve(
    task: Task, solver: str, dataset: Dataset, facts: dict[str, Any], progress: Progress, threads: int
) -> StoredRun:
    # Seeded by the input too, so that sequences do not share their noise; never by the solver.
    dataset = perturbed(dataset, task.perturbation, [task.seed, int(task.source.sha256[:8] or "0", 16)])
    result = segment(dataset, registry.create(solver, task.method.settings), task.motions, task.seed, progress, threads)
    facts = facts | {name: getattr(result, name) for name in _MEASURES} | vars(result.score)
    if not result.converged:
        facts["message"] = f"stopped after {result.iterations} iterations without converging"
    details = {name: getattr(result, name) for name in _DETAILS if task.whole}
    if task.source.is_clip:
        if not task.whole:  # `ssc export` needs each shot's background.
            details["arrays"] = {name: rows for name, rows in result.arrays.items() if name == "is_background"}
        clip = cast(Any, dataset)
        facts |= clip_runs.finish(clip, result, task.drafts, progress, threads)
        details |= {"image_size": clip.image_size, "stills": clip.stills, "tracks": clip if task.whole else None}
    return _finished(task, dataset, facts, labels=result.labels, **details)


def _score(task: Task, file: LabelFile, dataset: Dataset, facts: dict[str, Any]) -> StoredRun:
    if dataset.truth is None:
        raise InputError(f"{task.source.path}: has no ground truth to score against; give it with --truth")
    labels, groups = largest_first(file.read(dataset))
    return _finished(task, dataset, facts | vars(score(labels, dataset.truth)) | {"motions": len(groups)}, labels)


def _finished(task: Task, dataset: Dataset, facts: dict[str, Any], labels: Any, **details: Any) -> StoredRun:
    record = record_of(task, **facts | {"points": len(labels)}, status="ok", outliers=int((labels == 0).sum()))
    return StoredRun(record, labels, dataset.truth, dataset.ids, sketch=adapt(dataset).sketch(), **details)


def abandoned(task: Task, cause: str, **facts: Any) -> Outcome:
    """The outcome of a run that broke off, perhaps with its worker."""
    return _failed(task, _message_prefix(task) + cause, **facts)


def _message_prefix(task: Task) -> str:
    member = task.source.reading.member
    return f"{task.source.path}{f' ({member})' if member else ''}: {task.method.name}: "


def _failed(task: Task, message: str, **facts: Any) -> Outcome:
    run = StoredRun(record_of(task, **facts, status="failed", message=printable(" ".join(message.splitlines()))))
    return Outcome(run, encode_run(run))


def record_of(task: Task, **outcome: Any) -> Record:
    if task.motions is not None:
        given = task.motions != "auto"
        asked = {"motions": task.motions if given else None, "motions_source": "given" if given else "estimated"}
        outcome = asked | outcome
    source, method = task.source, task.method
    return Record(
        run=task.run,
        sequence=source.sequence,
        solver=printable(method.name),
        motions_asked=str(task.motions or ""),
        seed=task.seed,
        settings=method.settings,
        perturbation=task.perturbation,
        solver_code=method.code,
        solver_origin=SCORED if task.labels else printable(str(registry.file_of(method.solver) or "")),
        input=source.absolute[source.path],
        input_sha256=source.sha256,
        read_options=source.changed_options,
        other_files={
            source.absolute[path]: found.sha256 for path, found in source.files.items() if path != source.path
        },
        brief=not task.whole,
        version=__version__,
        host=platform.node(),
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        **outcome,
    )
