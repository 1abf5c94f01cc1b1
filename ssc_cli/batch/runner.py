"""Carrying out a plan into an output folder, for the commands and for Python alike."""

import logging
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from ssc_cli.batch.local import run_locally
from ssc_cli.batch.planner import Task, bundles, costliest_first
from ssc_cli.batch.task import Outcome, execute, record_of
from ssc_cli.errors import some
from ssc_cli.evaluation.record import Record
from ssc_cli.model import Progress, no_progress
from ssc_cli.resources import usable_cpus
from ssc_cli.results.files import draft_folder
from ssc_cli.results.folder import OutputFolder
from ssc_cli.solvers import registry

log = logging.getLogger("ssc")


def carry_out(
    tasks: Sequence[Task],
    folder: OutputFolder,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    runs_done: Progress = no_progress,
    steps_done: Progress = no_progress,
    clip_files: Collection[str] = (),
) -> list[Record]:
    """Store every task's run, and log the failures. `steps_done` gets the progress within a lone run.

    `clip_files` are the endings of the further files that a run on a clip writes.
    """
    for task in tasks:
        folder.fingerprints |= {task.source.absolute[path]: found for path, found in task.source.files.items()}
    kept = _reusable(tasks, folder, clip_files) if resume else {}
    if resume:
        log.info(f"keeping {len(kept)} finished runs; {len(tasks) - len(kept)} to do")
    tasks = costliest_first(task for task in tasks if task.run not in kept)
    records, logged = [], set()
    with (
        with_drafts(tasks, folder, clip_files) as tasks,
        closing(_outcomes(tasks, jobs, scheduler, steps_done)) as outcomes,
    ):
        runs_done(0, len(tasks))
        for outcome in outcomes:
            folder.store(outcome.run, outcome.encoded, drafts=outcome.drafts)
            records.append(record := outcome.run.record)
            if record.status != "ok" and record.message not in logged:  # A bad file fails alike for every solver.
                logged.add(record.message)
                log_failure(outcome)
            runs_done(len(records), len(tasks))
    return [*kept.values(), *records]


def _outcomes(
    tasks: Sequence[Task], jobs: int | None, scheduler: str | None, steps_done: Progress
) -> Generator[Outcome, None, None]:
    here: list[Task] = []
    sent: list[Task] = []
    for bundle in bundles(tasks):  # No other process has the class of a solver that was given as an object.
        (here if any(registry.is_in_memory(task.method.solver) for task in bundle) else sent).extend(bundle)
    if scheduler is not None:
        from ssc_cli.batch.cluster import run_on_cluster

        yield from run_on_cluster(sent, scheduler)
    else:
        cpus = jobs or usable_cpus()
        threads = max(1, cpus // max(1, len(bundles(sent))))  # With fewer workers than CPUs, each gets a share.
        yield from run_locally(sent, cpus, threads, steps_done if len(tasks) == 1 else no_progress)
    yield from map(execute, here)


@contextmanager
def with_drafts(tasks: Sequence[Task], folder: OutputFolder, clip_files: Collection[str]) -> Iterator[Sequence[Task]]:
    """The tasks, those on clips with a place for these files. What is not stored inside the block is deleted."""
    if not (clip_files and any(task.source.is_clip for task in tasks)):
        yield tasks
        return
    with draft_folder(folder.runs) as place:
        yield [
            replace(task, drafts={ending: place / (task.run + ending) for ending in clip_files if task.source.is_clip})
            for task in tasks
        ]


def _reusable(tasks: Sequence[Task], folder: OutputFolder, clip_files: Collection[str]) -> dict[str, Record]:
    """The finished runs that will still count when the others are done.

    A superseded one, as after an edit to its solver was undone, is done again and so becomes the newest.
    """
    stored = {record.run: record for record in folder.records()}
    finished = {task.run for task in tasks if task.run in stored and stored[task.run].status == "ok"}
    clips = (task.run for task in tasks if task.source.is_clip)
    finished -= {run for run in clips if not all(folder.run_path(run, ending).exists() for ending in clip_files)}
    coming = {task.run: record_of(task, status="ok") for task in tasks if task.run not in finished}
    return {record.run: record for record in folder.counting((stored | coming).values()) if record.run in finished}


def log_failure(outcome: Outcome) -> None:
    if outcome.traceback:
        log.debug(outcome.traceback)
    log.error(outcome.run.record.message)


def log_warnings(records: Iterable[Record], stops_at_cap: Sequence[str] = ()) -> None:
    """Log each solver's distinct warnings once, with the sequences that it concerns."""
    runs: Counter[str] = Counter()
    warned: dict[tuple[str, str], list[str]] = {}
    for record in records:
        runs[record.solver] += 1
        if text := warning_of(record, stops_at_cap):
            warned.setdefault((record.solver, text), []).append(record.sequence)
    for (solver, text), sequences in warned.items():
        where = f"in {len(sequences)} of {runs[solver]} runs ({some(sorted(set(sequences)))})"
        log.warning(f"{solver}, {where}: {text}")


def warning_of(record: Record, stops_at_cap: Sequence[str] = ()) -> str:
    """Why a finished run may be wrong. The solver's own warning takes precedence over one about its iteration cap."""
    if record.warning or record.converged is not False or record.solver in stops_at_cap:
        return record.warning
    caps = [key for key, value in record.settings.items() if type(value) is int and value == record.iterations]
    if len(caps) == 1:
        return f"stopped at {caps[0]}={record.iterations} without converging; raise that with --set"
    return "stopped without converging"
