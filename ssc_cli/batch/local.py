"""Worker processes on this machine.

Even a single job gets a worker: a solver that crashes then fails its own run only, and a signal is obeyed at once,
which compiled code would put off.

This is not a ProcessPoolExecutor, which fails every task when one worker dies, waits for ever if the worker was
sending its result, and needs threads that a process limit may forbid. Each worker has a pipe of its own.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from ssc_cli.batch.planner import Task, bundles
from ssc_cli.batch.task import Outcome, abandoned, execute
from ssc_cli.model import Progress, no_progress
from ssc_cli.pipeline import segment
from ssc_cli.resources import single_threaded_opencv
from ssc_cli.solvers import registry

_PROGRESS_SECONDS = 0.1
_KILLED = -9


def run_locally(
    tasks: Iterable[Task], jobs: int, threads: int = 1, progress: Progress = no_progress
) -> Generator[Outcome, None, None]:
    """Outcomes as they come. Closing the generator ends the workers. `progress` gets the steps within runs."""
    waiting = deque(map(deque, bundles(tasks)))
    jobs = min(jobs, len(waiting))
    if jobs > 1 and _start_method() == "fork":
        _warm_up({task.method.solver for bundle in waiting for task in bundle if not task.labels})
    workers: dict[Any, _Worker] = {}
    try:
        while waiting or workers:
            while waiting and len(workers) < jobs:
                try:
                    _Worker(workers, threads).begin(waiting[0])
                    waiting.popleft()
                except OSError:  # A limit on processes or open files: make do with the workers we have.
                    jobs, threads = len(workers), 1
            if not workers:
                yield from (execute(task, progress) for task in waiting.popleft())
                continue
            for worker in [workers[ready] for ready in wait(list(workers))]:
                try:
                    message = worker.connection.recv()
                except (EOFError, OSError):
                    if worker.bundle:
                        waiting.appendleft(worker.bundle)
                    yield abandoned(worker.task, _cause_of_death(worker.end()))
                    continue
                if not isinstance(message, Outcome):
                    progress(*message)
                    continue
                if worker.bundle or waiting:
                    worker.begin(worker.bundle or waiting.popleft())
                else:
                    worker.end()
                yield message
    finally:
        for worker in list(workers.values()):
            worker.end()


def _start_method() -> str:
    """The program's own choice, if it made one. Forked workers start with our imports, but only Linux forks safely."""
    return multiprocessing.get_start_method(allow_none=True) or ("fork" if sys.platform == "linux" else "spawn")


def _warm_up(solvers: set[str]) -> None:
    """Compile or load our kernels here, once, so that the workers inherit them. Plugins never run in this process."""
    from ssc_cli.simulation import simulate

    for name in sorted(solvers & registry.MAIN.keys()):
        with suppress(Exception):  # The real runs report what is wrong.
            segment(simulate(points=40, frames=6), registry.create(name))


class _Worker:
    """A process with one task at a time. It is listed in `workers` for as long as it lives."""

    def __init__(self, workers: "dict[Any, _Worker]", threads: int) -> None:
        context: Any = multiprocessing.get_context(_start_method())
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, threads))
        self.workers = workers
        with theirs, single_threaded_opencv():  # A forked child would hang on OpenCV's threads, which it lacks.
            self.process.start()
            workers[self.connection] = self

    def begin(self, bundle: deque[Task]) -> None:
        """Start on the first task, and keep the others for later."""
        self.task, self.bundle = bundle.popleft(), bundle
        with suppress(OSError):  # If it has died, the next read shows that.
            self.connection.send(self.task)

    def end(self) -> int:
        """Workers hold nothing worth keeping, so they are simply killed. Gives the exit code."""
        self.process.kill()
        self.process.join()
        del self.workers[self.connection]
        self.connection.close()
        return self.process.exitcode or 0


def _serve(connection: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the workers too; the parent decides.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(RuntimeError):  # A process limit allows no thread.
        threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(OSError):
        os.dup2(2, 1)  # What a solver prints is not a result.
    last_report, sending = 0.0, threading.Lock()

    def report(done: int, total: int) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > _PROGRESS_SECONDS:
            last_report = time.monotonic()
            with sending:  # A solver may report from several threads.
                connection.send((done, total))

    with suppress(EOFError, OSError):
        while True:
            outcome = execute(connection.recv(), report, threads)
            sys.stdout.flush()
            connection.send(outcome)


def _die_with_parent() -> None:
    """A parent that is killed outright cannot end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _cause_of_death(exit_code: int) -> str:
    if exit_code == _KILLED:
        return "its worker was killed, perhaps for lack of memory; try again with fewer --jobs"
    how = signal.strsignal(-exit_code) if -signal.NSIG < exit_code < 0 else f"exit status {exit_code}"
    return f"its worker died ({how}); try again, or use another solver"
