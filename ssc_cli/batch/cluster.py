"""Workers of an existing dask.distributed cluster. Inputs travel to them and results back, so no disk is shared."""

import logging
import tempfile
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ssc_cli.batch.planner import Task, bundles
from ssc_cli.batch.task import Outcome, abandoned, execute
from ssc_cli.errors import MissingExtraError, SscError, UsageError
from ssc_cli.readers.clips import files_read_in
from ssc_cli.solvers import registry

_CONNECT_SECONDS = 30
_TASKS_PER_THREAD = 2
"""Sent ahead at most, so that the scheduler never holds a whole collection of inputs."""
_MUST_MATCH = {"dask": "distributed:__version__", "ssc": "ssc_cli:__version__"}


def run_on_cluster(tasks: Iterable[Task], address: str) -> Generator[Outcome, None, None]:
    """Outcomes as they come. Closing the generator withdraws our tasks and leaves the cluster running."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError("--scheduler", "cluster") from error
    for name in ("distributed", "distributed.client"):  # We say what went wrong, in one line.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):  # dask would print a table of mismatched versions.
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, direct_to_workers=False)
    except ValueError as error:
        raise UsageError(f"--scheduler {address}: not an address; give one like tcp://HOST:8786") from error
    except (OSError, RuntimeError) as error:
        raise SscError(f"{address}: no dask scheduler answers there; start one, or check the address") from error
    except Exception as error:
        advice = f"start it in an environment with dask {distributed.__version__}, as here"
        raise SscError(f"the dask scheduler at {address} seems to have another version of dask; {advice}") from error

    with client:
        try:
            _check_versions(client, address)
            suspects: list[Task] = []
            for task, outcome in _stream(client, tasks):
                if outcome is None:
                    suspects.append(task)
                else:
                    yield outcome
            # The scheduler also gives up on tasks that were merely queued behind one that kills its workers.
            for suspect in suspects:
                for task, outcome in _stream(client, [suspect]):
                    yield outcome or abandoned(task, "every worker that took it died, perhaps for lack of memory")
        except (OSError, CancelledError) as error:
            raise SscError(f"{address}: the scheduler has gone; finished runs are kept, so use --resume") from error


def _check_versions(client: Any, address: str, is_worker: bool = False) -> None:
    """The scheduler unpacks the tasks too, so it needs what the workers need. Only the standard library is sent."""
    for library, attribute in _MUST_MATCH.items():
        try:
            if is_worker:
                theirs = client.run(resolve_name, attribute, workers=[address])[address]
            else:
                theirs = client.run_on_scheduler(resolve_name, attribute)
        except (ImportError, AttributeError):
            theirs = None
        if theirs != (ours := resolve_name(attribute)):
            node = f"the dask {'worker' if is_worker else 'scheduler'} at {address}"
            found = f"{library} {theirs}" if theirs else f"no {library}"
            raise SscError(f"{node} has {found}; start it in an environment with {library} {ours}, as here")


def _stream(client: Any, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome | None]]:
    """Each task with its outcome, or with None if workers kept dying while they held it."""
    from distributed import KilledWorker, wait

    waiting, had_workers = deque(bundles(tasks)), True
    sent: dict[Any, list[Task]] = {}
    checked: set[str] = set()
    while waiting or sent:
        done = [future for future in sent if future.done()]  # Before the workers, so that theirs are checked too.
        workers = client.nthreads()
        for address in workers.keys() - checked:
            with suppress(OSError, KeyError):  # It has left again.
                _check_versions(client, address, is_worker=True)
                checked.add(address)
        threads = sum(workers.values())
        if had_workers and not threads:
            logging.getLogger("ssc").info("waiting for workers to join the cluster")
        had_workers = threads > 0
        while waiting and len(sent) - len(done) < _TASKS_PER_THREAD * threads:
            bundle = waiting.popleft()
            sent[client.submit(_execute_parcel, _Parcel(bundle), pure=False)] = bundle
        for future in done:
            bundle = sent.pop(future)
            error = future.exception()
            if error is None:
                outcomes, drafts = future.result()
                _unpack(drafts)
                yield from zip(bundle, outcomes, strict=True)
            elif isinstance(error, KilledWorker):
                yield from ((task, None) for task in bundle)
            else:
                cause = f"the worker could not run it ({type(error).__name__}: {error})"
                yield from ((task, abandoned(task, cause)) for task in bundle)
        if sent or not threads:
            # An adaptive cluster starts workers only for a pending task, and ours wait until the workers are checked.
            awaited = list(sent) or [client.submit(int)]
            with suppress(TimeoutError):  # Look again for workers that have joined.
                wait(awaited, timeout=1, return_when="FIRST_COMPLETED")


def _content(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else None
    return None


def _contents(path: Path, destination: Path) -> dict[Path, bytes | None]:
    """A file, or a folder of frames or masks, as it is to be unpacked at `destination`."""
    if images := files_read_in(path):
        return {destination / image.name: _content(image) for image in images}
    return {destination: _content(path)}


class _Parcel:
    """An input's tasks and files. Not a dataclass or a tuple, which dask would search for its own task objects."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks
        self.places = {path: Path(str(place), path.absolute().name) for place, path in enumerate(tasks[0].source.files)}
        self.files = {name: data for item in self.places.items() for name, data in _contents(*item).items()}
        solvers = {task.method.solver: registry.file_of(task.method.solver) for task in tasks}
        self.solver_code = {file: tuple(registry.code(name).files.items()) for name, file in solvers.items() if file}


def _execute_parcel(parcel: _Parcel) -> tuple[list[Outcome], dict[Path, bytes | None]]:
    """The outcomes, and the drafts that they name."""
    outcomes = []
    drafts: dict[Path, bytes | None] = {}
    with tempfile.TemporaryDirectory(prefix="ssc-") as scratch:
        _unpack({scratch / name: content for name, content in parcel.files.items()})
        copies = {path: scratch / place for path, place in parcel.places.items()}
        copies |= {file: Path(_solver_folder(code).name, file.name) for file, code in parcel.solver_code.items()}
        for task in parcel.tasks:
            here = {ending: Path(scratch, draft.name) for ending, draft in task.drafts.items()}
            outcome = execute(replace(task, drafts=here), copies=copies)
            if outcome.drafts:
                outcome = replace(outcome, drafts=tuple(task.drafts.values()))
                for ending, draft in task.drafts.items():
                    drafts |= _contents(here[ending], draft)
            outcomes.append(outcome)
    return outcomes, drafts


@cache
def _solver_folder(code: tuple[tuple[Path, bytes], ...]) -> "tempfile.TemporaryDirectory[str]":
    """It lasts as long as the worker, so that a solver is imported once."""
    folder = tempfile.TemporaryDirectory(prefix="ssc-solver-")
    _unpack({folder.name / path: content for path, content in code})
    return folder


def _unpack(files: Mapping[Path, bytes | None]) -> None:
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is not None:  # Otherwise the reader reports it missing.
            path.write_bytes(content)
