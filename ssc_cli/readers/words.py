"""How people spell names and missing values."""

import re
import unicodedata
from typing import Literal

Role = Literal["visible", "occluded"]

ROLES: dict[str, Role] = {
    **dict.fromkeys(("visible", "visibles", "visibility", "visibilities", "vis", "visibs", "visconfs"), "visible"),
    **dict.fromkeys(("valid", "valids", "seen", "observed", "likelihood"), "visible"),
    **dict.fromkeys(("occluded", "occlusion", "occlusions", "occ", "hidden", "invisible", "missing"), "occluded"),
}
"""What a mask of each name marks."""
MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
"""What stands in a cell that has no value, in lower case."""


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def as_number(cell: str) -> float | None:
    """With a decimal point or comma. NaN for a missing value, and None for text."""
    try:  # The underscore is replaced because Python would read 1_2 as 12.
        return float("nan" if is_missing(cell) else cell.replace(",", ".").replace("_", " "))
    except ValueError:
        return None


def same_spelling(name: str) -> str:
    """One form for the ways to type a class or category. Single letters keep their case."""
    name = unicodedata.normalize("NFKC", " ".join(name.split()))[:100]
    return name.casefold() if len(name) > 1 else name


def plain_name(name: str) -> str:
    """Without case, spaces, punctuation or a unit in brackets."""
    return re.sub(r"(?<=\w)\s*[(\[][^\W\d]*[)\]]\s*$|[\W_]", "", name).lower()


def words_in(name: str) -> list[str]:
    """The parts of pred_visibility, isVisible or "Track ID", in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
