"""The values that flow through the program: a Dataset becomes a Problem, a Solution and a Segmentation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ssc_cli.observations import Array as Array
from ssc_cli.observations import Observations

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array, sparray

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""
Motions = int | Literal["auto"] | None
"""A count, "auto" to estimate it, or None for the ground truth's count where there is one."""


def no_progress(done: int, total: int) -> None:
    """The default for callers that show none."""


def summary(value: object, *facts: str | None) -> str:
    """A repr of one line, in place of a dataclass's, which prints every array."""
    return f"<{type(value).__name__}: {', '.join(filter(None, facts))}>"


def label_facts(labels: Array, error: float | None) -> list[str | None]:
    """What a result's repr says of its labels."""
    outliers, *sizes = np.bincount(np.maximum(labels, 0), minlength=1).tolist()
    shown = ", ".join(f"{size:,}" for size in sizes[:6]) + ", ..." * (len(sizes) > 6)
    return [
        f"{len(sizes)} group{'s' * (len(sizes) != 1)} of [{shown}]",
        f"{outliers:,} in none" if outliers else None,
        None if error is None else f"{error:.2%} misclassified",
    ]


def label_table(labels: Array, ids: Array | None, **others: Array | None) -> dict[str, Array]:
    """A row for each track, as columns that pandas.DataFrame takes."""
    columns = {"track": np.arange(len(labels)) if ids is None else ids, "label": labels, **others}
    return {name: values for name, values in columns.items() if values is not None}


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """What every input has, whether it holds tracks or the rows of a table."""

    name: str = "sequence"
    path: Path | None = None
    """The file that it was read from."""
    truth: Array | None = None
    """(N,) integer labels from 1; 0 marks an outlier and -1 a track that nobody labelled."""
    ids: Array | None = None
    """(N,) the user's own track ids, integers or text; None stands for 0, 1, ..."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """How the file was read, for people: its layout, the variables taken."""

    def __len__(self) -> int:
        raise NotImplementedError

    def __repr__(self) -> str:
        size = f"{len(self):,} points" if self.frames is None else f"{len(self):,} tracks, {self.frames:,} frames"
        truth = None if self.truth is None else f"{_groups_in(self.truth)} true groups"
        return summary(self, repr(self.name), size, truth)

    @property
    def frames(self) -> int | None:
        """None for a table."""
        return None

    @property
    def true_motions(self) -> int | None:
        return None if self.truth is None else _groups_in(self.truth) or None


def _groups_in(truth: Array) -> int:
    return len(np.unique(truth[truth > 0]))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Sequence(Dataset):
    """Feature tracks, in any unit. `Sequence(tracks, visible)` takes an (N, F, 2) array or Observations."""

    positions: Array | Observations
    """The tracks as they were given: an array of any real dtype and strides, or only what was observed."""
    visible: Array | None = None
    """(N, F) booleans beside an array. False is a gap too, whatever the array holds there."""
    frame_numbers: Array | None = None
    """(F,) rising: the input's own numbers for its frames. None stands for 0, 1, ..."""
    image_size: tuple[int, int] | None = None
    """Width and height in pixels, where the input says."""
    colours: Array | None = None
    """(N, 3) each track's mean colour in CIELAB, where there were images."""

    def __init__(self, tracks: Array | Observations | None = None, visible: Array | None = None, **others: Any) -> None:
        # `tracks` is no field: dataclasses.replace reads every field, and would build the whole array each time.
        given = others | {"visible": visible} | ({} if tracks is None else {"positions": tracks})
        if unknown := given.keys() - {declared.name for declared in fields(self)}:
            raise TypeError(f"a Sequence has no field {min(unknown)!r}")
        vars(self).update({"notes": {}} | given)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def frames(self) -> int:
        return self.positions.frames if isinstance(self.positions, Observations) else self.positions.shape[1]

    def __getitem__(self, tracks: Any) -> Sequence:
        """Some of the tracks: by (N,) booleans, by indices or by a slice."""
        return self.take(np.atleast_1d(np.arange(len(self))[tracks if isinstance(tracks, slice) else _index(tracks)]))

    @cached_property
    def tracks(self) -> Array:
        """(N, F, 2) image positions. An entry that is not finite is a gap. A long clip makes this large."""
        return self.positions.dense() if isinstance(self.positions, Observations) else self.positions

    def seen(self) -> Array:
        """(N, F) booleans: where a track was really observed."""
        finite = np.isfinite(self.tracks[..., 0]) & np.isfinite(self.tracks[..., 1])
        return finite if self.visible is None else finite & self.visible

    def observations(self) -> Observations:
        if isinstance(self.positions, Observations) and self.visible is None:
            return self.positions
        return Observations.from_dense(self.tracks, self.seen())

    def at(self, frames: Array) -> Array:
        """(N, len(frames), 2) positions in these frames, counted from 0, with NaN in the gaps."""
        if isinstance(self.positions, Observations):
            return self.observations().at(frames)
        few = Sequence(self.positions[:, frames], None if self.visible is None else self.visible[:, frames])
        return np.where(few.seen()[..., None], few.tracks, np.nan)

    def take(self, tracks: Array) -> Sequence:
        """The tracks with these indices. Each keeps its id, which is its old index if it had none."""
        given = self.positions
        rows: dict[str, Any] = {"visible": self.visible, "truth": self.truth, "colours": self.colours}
        return replace(
            self,
            positions=given.take(tracks) if isinstance(given, Observations) else given[tracks],
            ids=tracks if self.ids is None else self.ids[tracks],
            **{name: values[tracks] for name, values in rows.items() if values is not None},
        )


def _index(tracks: Any) -> Array:
    index = np.asarray(tracks)
    if isinstance(tracks, tuple) or index.ndim > 1:
        raise IndexError("a Sequence is indexed by its tracks alone; for frames or coordinates, index its `tracks`")
    return index if index.size else index.astype(int)


@dataclass(frozen=True, eq=False, repr=False)
class Table(Dataset):
    """Points by features, with no frames."""

    features: Array
    """(N, D) finite numbers; a categorical column holds codes 0, 1, ..."""
    categorical: Array | None = None
    """(D,) booleans."""

    def __len__(self) -> int:
        return len(self.features)


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a solver sees: normalised points, in an order that means nothing."""

    data: Array | Observations
    """The points as they were posed. Solvers read `points` or `observations`."""
    motions: int | None
    """The number of groups wanted. None reaches only solvers that set `estimates_motions`."""
    frames: int | None = None
    """D / 2 for tracks, None for a table."""
    categorical: Array | None = None
    """(D,) booleans, for a table that has categorical columns."""
    seed: int = 0
    progress: Progress = no_progress
    colours: Array | None = None
    """(N, 3) each track's mean colour in CIELAB, where there were images."""
    threads: int = 1
    """How many a solver may use. Its labels must not depend on it."""

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def points(self) -> Array:
        """(N, D) float64 in C order. Tracks are x1, y1, x2, ..., each axis scaled to about [-1, 1]; NaN is a gap."""
        return self.data.dense().reshape(len(self), -1) if isinstance(self.data, Observations) else self.data

    @property
    def observations(self) -> Observations:
        """The same tracks without their gaps, which is far smaller for a long clip."""
        if isinstance(self.data, Observations):
            return self.data
        return Observations.from_dense(self.tracks, ~np.isnan(self.tracks[..., 0]))

    @property
    def matrix(self) -> Array:
        """The 2F x N matrix Y of the literature."""
        return self.points.T

    @property
    def tracks(self) -> Array:
        """The points as (N, F, 2)."""
        return self.points.reshape(len(self.points), -1, 2)

    @property
    def groups(self) -> int:
        """`motions`, for the solvers that are always told it."""
        assert self.motions is not None
        return self.motions


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """A solver's answer. The pipeline starts from the first given of labels, affinity and coefficients."""

    labels: Array | None = None
    """(N,) integers from 0; -1 marks an outlier."""
    affinity: Array | sparray | None = None
    """(N, N), symmetric and non-negative."""
    coefficients: Array | sparray | None = None
    """(N, N); column i expresses point i in the others."""
    kept_mass: float = 1.0
    """The share of each column's l1 mass that goes into the affinity."""
    confidence: Array | None = None
    """(N,) from 0 to 1."""
    iterations: int = 0
    converged: bool = True
    """False when the solver stopped at its cap."""
    objective: float | None = None
    history: Mapping[str, Array] = field(default_factory=dict)
    """One value per iteration under each name, such as "residual" and "penalty"."""
    arrays: Mapping[str, Array] = field(default_factory=dict)
    """Anything else to store with the run."""
    group_arrays: Mapping[str, Array] = field(default_factory=dict)
    """Arrays whose row g belongs to label g. They are stored in the order of the final labels."""
    track_arrays: Mapping[str, Array] = field(default_factory=dict)
    """Arrays whose row i belongs to point i. They come back in the input's order; a track set aside gets NaN or 0."""
    background: int | None = None
    """The label of the static scene, if the solver can tell."""
    warning: str = ""
    """Why the result may be wrong, in a few words, if the solver has cause to think so."""


@dataclass(frozen=True, kw_only=True)
class Score:
    """Labels against ground truth. A field is None where it has nothing to measure."""

    misclassification_rate: float | None = None
    outlier_precision: float | None = None
    outlier_recall: float | None = None
    total_error: float | None = None
    region_f: float | None = None
    jaccard: float | None = None
    """Only masks have it."""
    nmi: float | None = None
    ari: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation:
    """The result of one run, in the input's track order."""

    labels: Array
    """(N,) from 1, largest group first; 0 is an outlier or a track too short to judge."""
    ids: Array | None = None
    """(N,) the input's track ids, which `ssc_cli.segment` adds; None stands for 0, 1, ..."""
    motions: int
    motions_source: Literal["given", "truth", "estimated"]
    score: Score = Score()
    background: int | None = None
    """The label of the static scene: the solver's choice, or else the largest group. None for a table."""
    warning: str = ""
    confidence: Array | None = None
    affinity: csr_array | None = None
    coefficients: csc_array | None = None
    """Kept only where the solver gave them sparse."""
    iterations: int = 0
    converged: bool = True
    objective: float | None = None
    history: Mapping[str, Array] = field(default_factory=dict)
    arrays: Mapping[str, Array] = field(default_factory=dict)
    """The solver's `arrays`, `track_arrays` and `group_arrays`; row g of the last belongs to label g + 1."""
    solve_seconds: float = 0.0
    """The solver alone. Neither time includes compiling."""
    total_seconds: float = 0.0
    """From the loaded input to the labels."""

    def __repr__(self) -> str:
        facts = label_facts(self.labels, self.score.misclassification_rate)
        outliers_counted = self.score.total_error not in (None, self.score.misclassification_rate)
        total = f"{self.score.total_error:.2%} total error" if outliers_counted else None
        return summary(self, *facts, total, self.warning and f"warning: {self.warning}")

    def to_table(self) -> dict[str, Array]:
        """The columns track, label and confidence, as `pandas.DataFrame` takes them."""
        return label_table(self.labels, self.ids, confidence=self.confidence)

    @property
    def backgrounds(self) -> list[int]:
        return background_labels(self.background, self.arrays)


def background_labels(background: int | None, arrays: Mapping[str, Array]) -> list[int]:
    """The labels of the static scene: a clip with cuts has one in each shot, if its solver can tell them."""
    if "is_background" in arrays:
        return (1 + np.flatnonzero(arrays["is_background"])).tolist()
    return [] if background is None else [background]
