"""What a picture must know about Hopkins155, and its files do not say."""

import re

from ssc_cli.results.categories import category

# The files made on 29 September 2006. Three of them were checked against the points printed on the previews.
_Y_RUNS_UP = re.compile(r"(cars([1-9]|10|2B)|people[12]|truck[12])(_g12|_g13|_g23)?")
FOREIGN_PREVIEWS = {"people1": "people2"}
"""Sequences whose preview.jpg shows another."""


def y_runs_up(sequence: str) -> bool:
    return bool(_Y_RUNS_UP.fullmatch(sequence))


def has_printed_points(sequence: str) -> bool:
    """Its preview has the true groups printed on it, in colours that are not ours."""
    return category(sequence) is not None
