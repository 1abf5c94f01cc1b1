"""Workers of an existing dask.distributed cluster. Inputs travel to them and results back, so no disk is shared."""

import logging
import tempfile
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

from ssc_cli import __version__
from ssc_cli.batch.plan import Task
from ssc_cli.batch.task import Outcome, abandoned, execute
from ssc_cli.errors import MissingExtraError, SscError, UsageError

_CONNECT_SECONDS = 30
_TASKS_PER_THREAD = 2
"""Sent ahead at most, so that the scheduler never holds a whole collection of inputs."""


def run_on_cluster(tasks: Iterable[Task], address: str) -> Generator[Outcome, None, None]:
    """Outcomes as they come. Closing the generator withdraws our tasks and leaves the cluster running."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError("--scheduler", "cluster") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # We say what went wrong, in one line.
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except ValueError as error:
        raise UsageError(f"--scheduler {address}: not an address; give one like tcp://HOST:8786") from error
    except (OSError, RuntimeError) as error:
        raise SscError(f"{address}: no dask scheduler answers there; start one, or check the address") from error

    waiting = deque(tasks)
    sent: dict[distributed.Future, Task] = {}
    lost = SscError(f"{address}: the scheduler has gone; finished runs are kept, so go on with --resume")
    with client:
        try:
            if waiting and not client.nthreads():
                logging.getLogger("ssc").info("waiting for workers to join %s", address)
            while waiting or sent:
                room = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
                while waiting and len(sent) < room:
                    task = waiting.popleft()
                    files = [_content(path) for path in (task.source.path, task.source.reading.truth)]
                    parcel = _Parcel(task, *files)
                    sent[client.submit(_execute_parcel, parcel, pure=False)] = task
                with suppress(TimeoutError):  # Look again for workers that have joined.
                    distributed.wait(list(sent), timeout=1, return_when="FIRST_COMPLETED")
                for future in [future for future in sent if future.done()]:
                    if future.cancelled():
                        raise lost
                    yield _collect(future, sent.pop(future))
        except (OSError, CancelledError) as error:
            raise lost from error


def _collect(future: Any, task: Task) -> Outcome:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:  # By now the scheduler has tried it on other workers.
        return abandoned(task, "every worker that took it died, perhaps for lack of memory")
    except (OSError, CancelledError):
        raise
    except Exception as error:
        return abandoned(task, f"the worker could not run it ({type(error).__name__}: {error})")


def _content(path: Path | None) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes() if path is not None and path.is_file() else None
    return None


class _Parcel:
    """A task with its files. Not a dataclass or a tuple, which dask would take apart in search of its own tasks."""

    def __init__(self, task: Task, content: bytes | None, truth: bytes | None) -> None:
        self.task, self.content, self.truth, self.version = task, content, truth, __version__


def _execute_parcel(parcel: _Parcel) -> Outcome:
    task, source = parcel.task, parcel.task.source
    if parcel.version != __version__:
        return abandoned(task, f"the worker has ssc {__version__}, not {parcel.version}; install the same on all nodes")
    with tempfile.TemporaryDirectory(prefix="ssc-") as scratch:
        copies = {}
        for role, path, content in (
            ("input", source.path, parcel.content),
            ("truth", source.reading.truth, parcel.truth),
        ):
            if path is not None:
                copy = copies[path] = Path(scratch, role, path.name)
                copy.parent.mkdir()
                if content is not None:
                    copy.write_bytes(content)
        return execute(task, copies=copies)
