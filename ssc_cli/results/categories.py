"""The three kinds of scene in Hopkins155, as its README assigns them (Tron and Vidal, 2007)."""

import re

_SCENES = {
    "checkerboard": r"[12][RT]{1,2}[23][RT]{1,2}C[RT]{0,2}P?(_[AB])?|three-cars",
    "traffic": r"cars([1-9]|10|2B|2_06|2_07)|truck[12]|kanatani[12]",
    "articulated": r"arm|articulated|head|kanatani3|people[12]|two_cranes",
}
_PATTERNS = {name: re.compile(f"({scenes})(_g12|_g13|_g23)?") for name, scenes in _SCENES.items()}
CATEGORIES = tuple(_SCENES)


def category(sequence: str) -> str | None:
    """None for a sequence that is not one of the 155."""
    return next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(sequence)), None)
