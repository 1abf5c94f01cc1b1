"""What is known about a run apart from its arrays: a row of results.csv, and the attributes of its HDF5 file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

SCORED = "labels"
"""The `solver_origin` of runs that `ssc score` made from another program's labels."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """None is an empty cell. A run whose input could not be read has no `points`."""

    run: str
    sequence: str
    solver: str
    status: Literal["ok", "failed"]
    points: int | None = None
    frames: int | None = None
    motions: int | None = None
    motions_source: Literal["given", "truth", "estimated"] | None = None
    true_motions: int | None = None
    misclassification_rate: float | None = None
    iterations: int | None = None
    converged: bool | None = None
    objective: float | None = None
    solve_seconds: float | None = None
    total_seconds: float | None = None
    message: str = ""
    outliers: int | None = None
    """The number of tracks labelled 0."""
    outlier_precision: float | None = None
    outlier_recall: float | None = None
    total_error: float | None = None
    region_f: float | None = None
    jaccard: float | None = None
    nmi: float | None = None
    ari: float | None = None
    background: int | None = None
    """The label of the static scene."""
    warning: str = ""
    """Why the result may be wrong, in the solver's words."""
    motions_asked: str = ""
    """The value of -k: a number, "auto", or nothing."""
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    perturbation: Mapping[str, float] = field(default_factory=dict)
    """The levels of --perturb that are not zero."""
    solver_code: str = ""
    """The digest of the solver's source files."""
    solver_origin: str = ""
    """The path of a solver's plain file, or SCORED for another program's labels."""
    input: str = ""
    """The absolute path."""
    input_sha256: str = ""
    read_options: Mapping[str, Any] = field(default_factory=dict)
    """The fields of ReadOptions that are not at their defaults."""
    other_files: Mapping[str, str] = field(default_factory=dict)
    """The hash of each further file that was read, such as that of --truth, by its absolute path."""
    brief: bool = False
    """True if the run was stored without the solver's arrays, as a sweep's runs are."""
    version: str = ""
    host: str = ""
    finished: str = ""
    """UTC, in ISO 8601."""

    @property
    def files(self) -> dict[str, str]:
        """The hash of every file that the run read, by its absolute path."""
        return {**self.other_files, **({self.input: self.input_sha256} if self.input else {})}

    @property
    def shared_options(self) -> dict[str, Any]:
        """The read options, less those that belong to one input: its member and its further files."""
        own = [name for name, value in self.read_options.items() if str(value) in self.other_files]
        return {name: value for name, value in self.read_options.items() if name not in ("member", "truth", *own)}

    def cells(self) -> dict[str, Any]:
        """The fields as numbers, text and None, which is all that a table or an attribute can hold."""
        return vars(self) | {name: to_json(getattr(self, name)) for name in _MAPPINGS}

    @classmethod
    def from_cells(cls, cells: Mapping[str, Any]) -> Self:
        return cls(**{**cells, **{name: json.loads(cells.get(name, "{}")) for name in _MAPPINGS}})


COLUMNS: dict[str, type] = {
    declared.name: next((kind for kind in (bool, int, float) if declared.type in (kind, kind | None)), str)
    for declared in fields(Record)
}
"""Each column's type as a cell."""
_MAPPINGS = ("settings", "perturbation", "read_options", "other_files")

to_json = json.JSONEncoder(sort_keys=True, default=str).encode
"""Equal values give equal text, so it also serves to compare and to digest them."""
