"""What a picture of a run shows, whatever draws it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssc_cli.errors import OutputError
from ssc_cli.evaluation.hopkins import y_runs_up
from ssc_cli.evaluation.measures import has_outliers
from ssc_cli.evaluation.record import Record
from ssc_cli.evaluation.scores import wrong_tracks
from ssc_cli.model import Array
from ssc_cli.palette import STYLES
from ssc_cli.prepare.adapters import OFF_SKETCH, sketch_frames
from ssc_cli.results.run_file import StoredRun

GROUPS_IN_LEGEND = 14
_POINTS_FOR_BOUNDS = 20_000


class Bounds(NamedTuple):
    """`top` is the lesser y."""

    left: float
    right: float
    top: float
    bottom: float

    @property
    def aspect(self) -> float:
        return (self.right - self.left) / (self.bottom - self.top)


class SortedAffinity(NamedTuple):
    shades: Array
    """(B, B) from 0 to 1; each cell pools a block of entries."""
    sizes: list[tuple[int, int]]
    """Each label with its number of rows, in the order shown."""


@dataclass(frozen=True)
class RunView:
    run: StoredRun
    labels: Array
    positions: Array
    """(N, views, 2), NaN in gaps: one view for each of `captions`."""
    frames: list[int]
    """Those of the first views. A table has none."""
    wrong: Array
    """(N,) booleans: misclassified tracks, and true outliers that were put in a group."""
    y_up: bool

    @classmethod
    def of(cls, run: StoredRun, y_axis: str | None = None) -> "RunView":
        if run.record.status != "ok":
            raise OutputError(f"this run failed, so there is nothing to draw ({run.record.message})")
        if run.labels is None or run.sketch is None:
            raise OutputError("this run only scores another program's masks, so it has no tracks to draw")
        wrong = np.zeros(len(run.labels), bool) if run.truth is None else (run.truth == 0) & (run.labels > 0)
        if run.truth is not None and run.record.misclassification_rate != 0:  # At a rate of 0, skip the matching.
            wrong |= wrong_tracks(run.labels, run.truth)
        if not run.record.frames:
            return cls(run, run.labels, run.sketch, [], wrong, y_up=True)
        frames = list(dict.fromkeys(sketch_frames(run.record.frames)))  # Of two frames, the middle one is the last.
        known_to_run_up = run.record.input.endswith(".mat") and y_runs_up(run.record.sequence)
        y_up = y_axis == "up" if y_axis else known_to_run_up
        positions = run.sketch[:, : len(frames)]
        unseen = _unseen(positions)
        if (unseen & wrong).any() and OFF_SKETCH in run.arrays:
            positions = np.concatenate([positions, np.full_like(positions[:, :1], np.nan)], axis=1)
            positions[unseen, -1] = run.arrays[OFF_SKETCH]
        return cls(run, run.labels, positions, frames, wrong, y_up)

    @cached_property
    def styles(self) -> Array:
        """The labels, wrapped round where there are more groups than marker styles."""
        return np.where(self.labels > 0, (self.labels - 1) % STYLES + 1, 0)

    def caption(self, frame: int) -> str:
        return f"Frame {frame + 1} of {self.run.record.frames}"

    @property
    def captions(self) -> list[str]:
        if not self.frames:
            return ["The first two features"]
        return [*map(self.caption, self.frames), "Tracks seen only in other frames"][: self.positions.shape[1]]

    def wrong_caption(self) -> str:
        """The legend's words for the rings."""
        count, missed = self.wrong.sum(), (self.wrong & (self.run.truth == 0)).sum()
        unseen = _unseen(self.positions[self.wrong]).sum()
        words = "Misclassified" if not missed else "Missed outlier" if missed == count else "Wrong"
        details = f", with {missed:,} missed outliers" * bool(0 < missed < count)
        return f"{words} ({count:,}{details}{f'; {unseen:,} not in these frames' if unseen else ''})"

    def legend(self) -> list[tuple[int | None, str]]:
        """Each label with its words; None for words alone."""
        labels, counts = np.unique(self.labels, return_counts=True)
        sizes, groups = {0: 0} | dict(zip(labels, counts, strict=True)), labels[labels > 0]
        noun = "Motion" if self.frames else "Group"
        entries: list[tuple[int | None, str]] = [
            (int(label), f"{noun} {label} ({sizes[label]:,})") for label in groups[:GROUPS_IN_LEGEND]
        ]
        if len(groups) > GROUPS_IN_LEGEND:
            entries.append((None, f"and {len(groups) - GROUPS_IN_LEGEND:,} more"))
        return entries + [(0, f"Outlier ({sizes[0]:,})")] * bool(sizes[0])

    def sample(self, most: int) -> Array:
        """The places of about `most` tracks, taken evenly, except that no small group is lost."""
        if len(self.labels) <= most:
            return np.arange(len(self.labels))
        kinds = 2 * self.styles + self.wrong
        sizes = np.bincount(kinds)
        chances = np.maximum(most / len(kinds), most / (8 * np.count_nonzero(sizes)) / np.maximum(sizes, 1))
        return np.flatnonzero(np.random.default_rng(0).random(len(kinds)) < chances[kinds])

    def affinity(self, most_cells: int) -> SortedAffinity | None:
        """Only tracks that have an edge get a row, as a solver may have built its graph on a sample."""
        matrix = self.run.affinity
        if matrix is None or not matrix.nnz:
            return None
        edges = np.diff(matrix.indptr)
        linked = np.flatnonzero(edges)
        ranks = np.where(self.labels > 0, self.labels, self.labels.max() + 1)
        order = linked[np.argsort(ranks[linked], kind="stable")]
        cells = min(len(order), most_cells)
        cell = np.zeros(len(edges), np.int64)
        cell[order] = np.arange(len(order)) * cells // len(order)
        sums = np.bincount(np.repeat(cell * cells, edges) + cell[matrix.indices], np.abs(matrix.data), cells**2)
        rows_in_cell = np.bincount(cell[order])
        means = sums.reshape(cells, cells) / np.outer(rows_in_cell, rows_in_cell)
        shades = np.minimum(means / np.quantile(means[means > 0], 0.95), 1) ** 0.6
        sizes = np.bincount(self.labels[order]).tolist()
        return SortedAffinity(shades, [(label, sizes[label]) for label in [*range(1, len(sizes)), 0] if sizes[label]])

    def histories(self) -> dict[str, Array]:
        """Whatever the solver recorded that is a curve, the residual first."""
        curves = {
            name: values.astype(float)
            for name in sorted(self.run.history, key=lambda name: (name != "residual", name != "penalty", name))
            if (values := np.asarray(self.run.history[name])).ndim == 1 and values.dtype.kind in "biuf"
        }
        return {name: values for name, values in curves.items() if np.isfinite(values).any()}


def _unseen(positions: Array) -> Array:
    return np.asarray(np.isnan(positions[..., 0]).all(axis=1))


def has_total_error(record: Record) -> bool:
    """Whether the truth has outliers, so that the misclassification rate tells only a part."""
    return has_outliers([record]) and record.total_error is not None


def bounds_of(positions: Array) -> Bounds:
    """A box round the positions, but for a few so far away that they would squeeze the rest into a dot."""
    points = positions[:: max(1, len(positions) // _POINTS_FOR_BOUNDS)].reshape(-1, 2).astype(float)
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return Bounds(0, 4, 0, 3)
    low, high = np.quantile(points, [0.02, 0.98], axis=0, method="nearest")
    reach = np.where(high > low, 2 * (high - low), np.inf)
    near = points[((points >= low - reach) & (points <= high + reach)).all(axis=1)]
    low, high = near.min(axis=0), near.max(axis=0)
    margin = np.where(high > low, 0.03 * (high - low), 0.03 * (high - low).max() or 1)
    (left, top), (right, bottom) = (low - margin).tolist(), (high + margin).tolist()
    return Bounds(left, right, top, bottom)


def image_bounds(width: int, height: int) -> Bounds:
    return Bounds(-0.5, width - 0.5, -0.5, height - 0.5)


def frame_bounds(box: Bounds) -> Bounds:
    """Widened, if need be, to a shape that a page can show at equal scale on both axes."""
    width, height = box.right - box.left, box.bottom - box.top
    across, down = max(0, 0.6 * height - width) / 2, max(0, width / 4.5 - height) / 2
    return Bounds(box.left - across, box.right + across, box.top - down, box.bottom + down)


def is_logarithmic(values: Array) -> bool:
    """Whether a history is better seen on a logarithmic axis."""
    positive = values[np.isfinite(values) & (values > 0)]
    return len(positive) > 1 and not (values < 0).any() and positive.max() > 10 * positive.min()
