"""The values that flow through the program: a Dataset becomes a Problem, a Solution and a Segmentation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array, sparray

Array = NDArray[Any]
Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""
Motions = int | Literal["auto"] | None
"""A count, "auto" to estimate it, or None for the ground truth's count where there is one."""


def no_progress(done: int, total: int) -> None:
    """The default for callers that show none."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """What every input has, whether it holds tracks or the rows of a table."""

    name: str = "sequence"
    truth: Array | None = None
    """(N,) integer labels from 1; 0 marks an outlier and -1 a track that nobody labelled."""
    ids: Array | None = None
    """(N,) the user's own track ids, integers or text; None stands for 0, 1, ..."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """How the file was read, for people: its layout, the variables taken."""

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def true_motions(self) -> int | None:
        if self.truth is None:
            return None
        return len(np.unique(self.truth[self.truth > 0])) or None


@dataclass(frozen=True, eq=False)
class Sequence(Dataset):
    """Feature tracks, in any unit. Readers pass views of what they loaded, so any real dtype and strides will do."""

    tracks: Array
    """(N, F, 2) image positions. An entry that is not finite is a gap."""
    visible: Array | None = None
    """(N, F) booleans. False is a gap too, whatever `tracks` holds there."""

    def __len__(self) -> int:
        return len(self.tracks)

    @property
    def frames(self) -> int:
        return self.tracks.shape[1]

    def seen(self) -> Array:
        """(N, F) booleans: where a track was really observed."""
        finite = np.isfinite(self.tracks[..., 0]) & np.isfinite(self.tracks[..., 1])
        return finite if self.visible is None else finite & self.visible


@dataclass(frozen=True, eq=False)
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

    points: Array
    """(N, D) float64 in C order. Tracks are x1, y1, x2, ..., each axis scaled to about [-1, 1]; NaN is a gap."""
    motions: int | None
    """The number of groups wanted. None reaches only solvers that set `estimates_motions`."""
    frames: int | None = None
    """D / 2 for tracks, None for a table."""
    categorical: Array | None = None
    """(D,) booleans, for a table that has categorical columns."""
    seed: int = 0
    progress: Progress = no_progress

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


@dataclass(frozen=True, kw_only=True)
class Score:
    """Labels against ground truth. A field is None where it has nothing to measure."""

    misclassification_rate: float | None = None
    outlier_precision: float | None = None
    outlier_recall: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation:
    """The result of one run, in the input's track order."""

    labels: Array
    """(N,) from 1, largest group first; 0 is an outlier or a track too short to judge."""
    motions: int
    motions_source: Literal["given", "truth", "estimated"]
    score: Score = Score()
    confidence: Array | None = None
    affinity: csr_array | None = None
    coefficients: csc_array | None = None
    """Kept only where the solver gave them sparse."""
    iterations: int = 0
    converged: bool = True
    objective: float | None = None
    history: Mapping[str, Array] = field(default_factory=dict)
    arrays: Mapping[str, Array] = field(default_factory=dict)
    """The solver's `arrays` and `group_arrays`; row g of the latter belongs to label g + 1."""
    solve_seconds: float = 0.0
    """The solver alone. Neither time includes compiling."""
    total_seconds: float = 0.0
    """From the loaded input to the labels."""
