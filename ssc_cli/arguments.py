"""The checks on the arguments that the Python functions share. On the command line, click makes them."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from ssc_cli.errors import UsageError, unknown_name
from ssc_cli.readers.options import ReadOptions
from ssc_cli.resources import usable_cpus

_CHOICES = {"rows": ("interleaved", "stacked"), "zero_label": ("outlier", "group")}


def cpus_for(jobs: int | None) -> int:
    if jobs is not None and (not isinstance(jobs, int | np.integer) or jobs < 1):
        raise UsageError(f"jobs must be a whole number from 1, not {jobs!r}")
    return int(jobs or usable_cpus())


def read_options(options: Mapping[str, Any], other_arguments: Iterable[str] = ()) -> ReadOptions:
    """From keywords. The caller's `other_arguments` are suggested too, for a mistyped name."""
    known = [declared.name for declared in fields(ReadOptions)]
    for name, value in options.items():
        if name not in known:
            raise unknown_name("option", name, [*known, *other_arguments])
        if name in _CHOICES and value is not None and value not in _CHOICES[name]:
            raise unknown_name(name, str(value), _CHOICES[name])
    plain = dict(options)
    if isinstance(columns := options.get("columns"), Mapping):
        plain["columns"] = ",".join(f"{role}={name}" for role, name in columns.items())
    if isinstance(frames := options.get("frames"), slice):
        parts = ("" if part is None else str(part) for part in (frames.start, frames.stop, frames.step))
        plain["frames"] = ":".join(parts).removesuffix(":")
    for name in {"truth", "visible", "occluded"} & {name for name, value in options.items() if value is not None}:
        if not isinstance(options[name], str | PathLike):
            raise UsageError(f"{name}= takes a name or a file here; for an array, use from_array")
        plain[name] = Path(options[name]) if name == "truth" else fspath(options[name])
    return ReadOptions(**plain)
