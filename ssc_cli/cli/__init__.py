"""The `ssc` command. Each command imports its libraries when it runs, so that --help and completion are instant."""

import atexit
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from io import TextIOWrapper
from pkgutil import resolve_name
from typing import Any

import click

from ssc_cli import __version__
from ssc_cli.cli.messages import log, show_tracebacks, showing_messages
from ssc_cli.errors import SscError, UsageError, describe, unknown_name

COMMANDS = (
    *("segment", "track", "export", "benchmark", "score", "report", "compare", "plot"),
    *("info", "solvers", "simulate"),
)
FAILED, WRONG_CALL = 1, 2
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_DEBUG = click.Option(
    ["--debug"],
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, parameter, debug: show_tracebacks() if debug else None,
    help="Show the traceback of each error.",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command = resolve_name(f"{__name__}.{cmd_name}:{cmd_name}")
            if _DEBUG not in command.params:
                command.params.append(_DEBUG)
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise unknown_name("command", cmd_name, COMMANDS)


@click.group(
    cls=_Commands, params=[_DEBUG], context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="ssc")
def ssc() -> None:
    """Find what moves independently, in a video or in feature tracks.

    \b
    Examples:
      ssc segment clip.mp4
      ssc segment cars1_truth.mat
      ssc benchmark hopkins155/ --solvers adm,adaptive
    """


def main() -> None:
    # Runs are parallel by process. Left alone, OpenBLAS starts a thread per core, which a process limit turns fatal.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    gc.set_threshold(100_000)  # Importing makes many objects and no garbage.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    sys.unraisablehook = _repeat_interrupt
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows a pipe has a legacy code page, which lacks most scripts.
        sys.stdout.reconfigure(errors="backslashreplace")
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # Registered first, so it runs after the libraries' own exit functions.
    statuses.append(run())
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(statuses[0])


def _leave_at_once(statuses: list[int]) -> None:
    """Skip the interpreter's teardown. With numba loaded it adds a third to a small `ssc segment`."""
    for status in statuses:
        with suppress(OSError):
            sys.stdout.flush()
            os._exit(status)


def _repeat_interrupt(unraisable: Any) -> None:
    """Python drops an exception that is raised in a finaliser or a library's callback, and the command would go on."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(unraisable)


@showing_messages()
def run(arguments: list[str] | None = None) -> int:
    """Carry out a command line, and give its exit status. On Windows, click expands `*` only in the process's own."""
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
    except Exception as error:
        return _fail(f"{describe(error)}; --debug shows the traceback", FAILED)


def _fail(message: str, status: int) -> int:
    log.error(message)
    return status
