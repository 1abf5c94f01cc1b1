"""The failures that we expect. Each message is one line: the cause, then the remedy."""

import traceback
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], "?")
"""For str.translate. Names come from users' files, and must not control the terminal."""


class SscError(Exception):
    """Base of every expected failure."""


class UsageError(SscError):
    """The call is wrong: an unknown solver, setting or option value."""


class InputError(SscError):
    """The input is missing, damaged, ambiguous or past a limit."""


class SolverError(SscError):
    """The solver cannot be loaded, or cannot do this problem."""


class OutputError(SscError):
    """A result cannot be written or read back."""


class MissingExtraError(SscError):
    """An optional library is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f"{feature} needs the '{extra}' extra; in a clone of ssc, run: pip install '.[{extra}]'"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with the nearest known one."""
    from difflib import get_close_matches

    choices = sorted(known)
    if nearest := get_close_matches(name.lower(), choices, n=1):
        return UsageError(f"unknown {kind} '{name}'; did you mean '{nearest[0]}'?")
    return UsageError(f"unknown {kind} '{name}'; choose from: {', '.join(choices) or 'none'}")


def reworded(error: InputError, replacements: Mapping[str, str]) -> InputError:
    """The same error with these phrases replaced, for a caller whose options or paths have other names."""
    message = str(error)
    for old, new in replacements.items():
        message = message.replace(old, new)
    return InputError(message)


def describe(error: BaseException, solver_files: Container[Path] = ()) -> str:
    """An unexpected exception in one line, with its innermost line in the solver's files, or else in any file."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, SyntaxError) or not frames:  # Its text has the place already.
        return text
    frame = ([frame for frame in frames if Path(frame.filename) in solver_files] or frames)[-1]
    return f"{text} ({frame.filename}, line {frame.lineno})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)
