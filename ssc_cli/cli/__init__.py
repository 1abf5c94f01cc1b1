"""The `ssc` command. Each command imports its libraries when it runs, so that --help and completion are instant."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from pkgutil import resolve_name
from types import FrameType

import click

from ssc_cli import __version__
from ssc_cli.cli.messages import log, showing_messages
from ssc_cli.errors import SscError, UsageError, unknown_name

COMMANDS = ("segment", "benchmark", "report", "plot", "info", "solvers", "simulate")
FAILED, WRONG_CALL = 1, 2
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise unknown_name("command", cmd_name, COMMANDS)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="ssc")
def ssc() -> None:
    """Group feature tracks by the rigid motion that they follow.

    \b
    Examples:
      ssc segment cars1_truth.mat
      ssc benchmark hopkins155/ --solvers adm,adaptive
    """


def main() -> None:
    # Runs are parallel by process. Left alone, OpenBLAS starts a thread per core, which a process limit turns fatal.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    gc.set_threshold(100_000)  # Importing makes many objects and no garbage.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, _interrupt)
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # Registered first, so it runs after the libraries' own exit functions.
    statuses.append(run(sys.argv[1:]))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
    sys.exit(statuses[0])


def _leave_at_once(statuses: list[int]) -> None:
    """Skip taking the interpreter apart, which is slow with numba loaded and which shell loops pay on every file."""
    for status in statuses:
        with suppress(OSError):
            sys.stdout.flush()
            os._exit(status)


def _interrupt(number: int, frame: FrameType | None) -> None:
    signal.alarm(3)  # An exception raised inside a library's callback is swallowed; if so, raise it again.
    raise KeyboardInterrupt


@showing_messages()
def run(arguments: list[str]) -> int:
    """Carry out a command line, and give its exit status."""
    try:
        return ssc.main(arguments, prog_name="ssc", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return WRONG_CALL
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" See '{context.command_path} --help'." if context else ""
        return _fail(" ".join(error.format_message().split()) + hint, error.exit_code)
    except SscError as error:
        return _fail(str(error), WRONG_CALL if isinstance(error, UsageError) else FAILED)
    except OSError as error:  # Such as stdout on a full disk.
        return _fail(str(error), FAILED)
    except MemoryError:
        return _fail("out of memory", FAILED)
    except (click.Abort, KeyboardInterrupt):
        click.echo("ssc: interrupted; finished runs are kept", err=True)
        return 128 + signal.SIGINT


def _fail(message: str, status: int) -> int:
    log.error(message)
    return status
