"""Flags and scores that say which positions are seen. One that is not understood stops the run."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array
from ssc_cli.readers.containers.opening import open_store
from ssc_cli.readers.containers.text import first_lines, numbered_header
from ssc_cli.readers.failures import excerpt, listed, naming
from ssc_cli.readers.options import ARRAY_SUFFIXES, ReadOptions
from ssc_cli.readers.words import ROLES, Role, words_in

_IGNORED_WORDS = {"is", "pred", "e", "mask", "flag", "flags", "track", "tracks", "point", "points"}
_SCORE_WORD = re.compile("conf|score|prob|logit|qual|status|flag|mask|err|lost|vis|occ|valid")
MOST_STATES = 6
"""An array with at most this many distinct values holds flags or status codes."""


def role_of(name: str) -> Role | None:
    """What a mask of this name marks, where the name leaves no doubt."""
    return ROLES.get(" ".join(word for word in words_in(name) if word not in _IGNORED_WORDS))


def named_masks(options: ReadOptions, available: Collection[str]) -> dict[str, Role] | None:
    """The variables or columns that the options name, or None if they leave the choice to the reader."""
    given: dict[Role, str | None] = {"visible": options.visible, "occluded": options.occluded}
    if not any(given.values()):
        return None
    spellings = {name.strip().lower(): name for name in available} | {name: name for name in available}
    masks: dict[str, Role] = {}
    for role, names in given.items():
        if names and role not in options.side_files() and names.lower() != "none":
            for name in [names] if names in spellings else names.split(","):
                if (found := spellings.get(name) or spellings.get(name.strip().lower())) is None:
                    raise InputError(f"has no '{excerpt(name)}' to use as a mask; it has: {listed(available)}")
                masks[found] = role
    return masks


def masks_from_files(options: ReadOptions) -> dict[str, Array]:
    """Where each file that the options name says that positions are seen."""
    masks = {}
    for role in ("visible", "occluded"):
        if path := options.side_files().get(role):
            with naming(path):
                masks[str(path)] = seen_by(_only_array(path, role), role, path.name, options.threshold)
    return masks


def seen_by(values: Array, role: Role, name: str, threshold: float | None) -> Array:
    """Booleans that are true where a position is seen."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"'{excerpt(name)}' must hold true and false, or scores; mend it or pass --visible none")
    if threshold is None and values.dtype.kind == "f" and _are_zeros_and_blanks(values):
        values = np.isnan(values)  # 0 says no, which leaves NaN to say yes.
    if threshold is None or values.dtype.kind == "b":
        threshold = _threshold(values)
    if threshold is None:
        raise InputError(
            f"'{excerpt(name)}' runs from {np.nanmin(values):.4g} to {np.nanmax(values):.4g}, which is no known scale "
            f"of scores; give the one above which a position is {role}, as in --threshold {_likely_threshold(values)}, "
            "or pass --visible none"
        )
    marked = values if values.dtype.kind == "b" else values > threshold
    return marked if role == "visible" else ~marked


def _are_zeros_and_blanks(values: Array) -> bool:
    blank = np.isnan(values)
    return bool(blank.any() and not blank.all() and (blank | (values == 0)).all())


def _threshold(values: Array) -> float | None:
    """The middle of the scale: of flags and probabilities, logits, bytes, or any two whole numbers."""
    if values.dtype.kind == "b" or not ((values > 1) | (values < -1)).any():
        return 0.5
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if low < 0:
        return 0
    if (values > np.floor(values)).any():
        return 0.5 if high < 1.001 else None  # Rounding can lift a probability past 1.
    if low == 0 and _is_two_valued(values, low, high):
        return 0
    if 127 < high <= 255:
        return 127
    return (low + high) / 2 - 0.5 if _is_two_valued(values, low, high) else None


def _likely_threshold(values: Array) -> str:
    """The threshold to suggest: the middle of the range for scores, and the lowest value for status codes."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    are_codes = high - low < MOST_STATES and not (values % 1 > 0).any()
    return f"{low if are_codes else (low + high) / 2:.3g}"


def _is_two_valued(values: Array, low: float, high: float) -> bool:
    return not ((values > low) & (values < high)).any()


def could_be_mask(name: str, values: Array) -> bool:
    """Whether values look like flags or scores: by their name, their range, their few states or their two clumps."""
    if values.dtype.kind not in "biuf":
        return False
    finite = np.sort(values[np.isfinite(values)].astype(np.float32, copy=False))
    if not varies(finite):
        return 0 < len(finite) < values.size and finite[0] in (0, 1)  # One flag, and blanks for the other.
    low, high = finite[0], finite[-1]
    if (low >= 0 and (high <= 1 or 99 < high <= 100)) or any(map(_SCORE_WORD.match, words_in(name))):
        return True
    if np.count_nonzero(np.diff(finite)) < min(MOST_STATES, max(3, len(finite) // 10)):
        return True
    # Two clumps: hardly any value lies in a band around the middle of the range.
    below, not_above = np.searchsorted(finite, low + (high - low) * np.array([0.42, 0.58])) / len(finite)
    return bool(min(below, 1 - not_above) > 0.02 and not_above - below < min(below, 1 - not_above) / 25)


def varies(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return finite.size > 0 and bool(finite.min() != finite.max())


def undecided(kind: str, name: str, values: Array | None, used: dict[str, Role]) -> InputError:
    """For an array or column that may be a mask. Each remedy keeps the masks in use; `values` is None for text."""

    def flags(masks: dict[str, Role]) -> str:
        names = {role: ",".join(n for n in masks if masks[n] == role) for role in ("visible", "occluded")}
        return " ".join(f"--{role} {shlex.quote(excerpt(text, 200))}" for role, text in names.items() if text)

    remedy = f"{flags(used) or '--visible none'} to ignore it"
    if values is not None and could_be_mask(name, values):
        scale = f" --threshold {_likely_threshold(values)}" if _threshold(values) is None else ""
        seen, hidden = flags({**used, name: "visible"}) + scale, flags({**used, name: "occluded"}) + scale
        remedy = f"pass {seen} if it marks those seen, {hidden} if it marks those hidden, or {remedy}"
    else:
        remedy = f"to use it, save it as true and false; or pass {remedy}"
    return InputError(f"the {kind} '{excerpt(name)}' may say which positions are seen; {remedy}")


def _only_array(path: Path, role: Role) -> Array:
    if path.suffix.lower() not in ARRAY_SUFFIXES:
        from ssc_cli.readers.containers.delimited import read_matrix

        if (header := numbered_header(lines := first_lines(path))) is None:
            raise InputError("a mask in a text file must be rows of numbers, with no header")
        return read_matrix(path, lines, header)
    with open_store(path) as store:
        names = [name for name in store.shapes if len(store.shapes) == 1 or role_of(name) == role]
        if len(names) != 1:
            raise InputError(f"a mask's file must hold one array, or one named {role}; it has: {store.contents()}")
        return store.read(names)[names[0]]
