"""The interface of every solver, built in or not: a frozen dataclass whose fields are its settings."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ssc_cli.errors import UsageError

if TYPE_CHECKING:
    from ssc_cli.model import Problem, Solution

Value = TypeVar("Value", bool, int, float, str)


def setting(
    default: Value,
    description: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """Declare a setting with its description and the values it may take. Its type is that of its default."""
    limits = {"above": above, "at_least": at_least, "at_most": at_most, "choices": choices}
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True, kw_only=True)
class Solver:
    """Subclass it as a frozen dataclass and write `solve`. The docstring's first line is shown by `ssc solvers`."""

    source: ClassVar[str] = ""
    """The publication behind the method."""
    needs_frames: ClassVar[bool] = False
    """True if it has no meaning on a table."""
    handles_gaps: ClassVar[bool] = False
    """True to be given NaN in the gaps; otherwise they are filled in first."""
    handles_categories: ClassVar[bool] = False
    """True to be given categorical columns as codes; otherwise they become one 0/1 column per category."""
    estimates_motions: ClassVar[bool] = False
    """True if it takes `motions=None`; otherwise the count is estimated first."""

    def solve(self, problem: Problem) -> Solution:
        raise NotImplementedError

    def prepare(self) -> None:
        """Called before the clock starts: the place to import a heavy library."""

    def memory(self, points: int, dimensions: int) -> int:
        """Bytes needed, roughly. A solver that holds N x N arrays says so here, and is refused when they do not fit."""
        return 0

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = _as_type(declared.name, getattr(self, declared.name), type(declared.default))
            if requirement := _unmet(value, **declared.metadata):
                raise UsageError(f"setting '{declared.name}' must be {requirement}, not {value!r}")
            object.__setattr__(self, declared.name, value)


def _as_type(name: str, value: Any, kind: type) -> Any:
    """Settings arrive typed from TOML and Python, and as text from the command line."""
    text = str(value).strip().lower()
    try:
        if kind is bool:
            return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[text]
        if kind is int and float(text).is_integer():
            return int(float(text))
        if kind is float and math.isfinite(float(text)):
            return float(text)
        if kind not in (int, float):
            return value
    except (KeyError, ValueError):
        pass
    wanted = {bool: "true or false", int: "a whole number", float: "a finite number"}[kind]
    raise UsageError(f"setting '{name}' must be {wanted}, not {value!r}")


def _unmet(
    value: Any,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    choices: tuple[str, ...] = (),
    **_: Any,
) -> str | None:
    if above is not None and value <= above:
        return f"above {above:g}"
    if at_least is not None and value < at_least:
        return f"at least {at_least:g}"
    if at_most is not None and value > at_most:
        return f"at most {at_most:g}"
    if choices and value not in choices:
        return f"one of {', '.join(choices)}"
    return None
