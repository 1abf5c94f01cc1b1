"""What a command says: results on stdout, and one-line messages and progress bars on stderr."""

import errno
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ssc_cli.errors import CONTROL_CHARACTERS

log = logging.getLogger("ssc")
_PREFIXES = {logging.WARNING: "warning: ", logging.ERROR: "error: "}


def one_line(text: str) -> str:
    return text.replace("\n", " ").translate(CONTROL_CHARACTERS)


def say(text: str, err: bool = False) -> None:
    """Print these lines. If nobody reads them any more, as after `| head -1`, the work goes on."""
    try:
        click.echo(text, err=err)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = f"ssc: {_PREFIXES.get(record.levelno, '')}{one_line(record.getMessage())}"
        if record.levelno == logging.DEBUG:
            text = record.getMessage().rstrip()
        elif record.levelno == logging.ERROR and log.level == logging.DEBUG and sys.exception():
            text = traceback.format_exc() + text
        clear_bar = "\r\x1b[K" if "tqdm" in sys.modules and sys.stderr.isatty() else ""
        say(clear_bar + text, err=True)


@contextmanager
def showing_messages() -> Iterator[None]:
    log.addHandler(handler := _ToStderr())
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def be_quiet() -> None:
    """No notices and no progress; warnings and errors remain."""
    if log.level != logging.DEBUG:
        log.setLevel(logging.WARNING)


def show_tracebacks() -> None:
    log.setLevel(logging.DEBUG)


class ProgressBar:
    """Call it with the steps done and the steps in all. It appears only once the work has taken a second."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._bar: Any = None
        self._shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)

    def __call__(self, done: int, total: int) -> None:
        if not self._shown:
            return
        if self._bar is None or done < self._bar.n or total != self._bar.total:
            from tqdm import tqdm

            self.close()
            tqdm.monitor_interval = 0  # No thread: we fork, and may be under a process limit.
            self._bar = tqdm(total=total, initial=done, unit=self._unit, leave=False, delay=1, miniters=1)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
