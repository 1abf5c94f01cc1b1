"""runs/<run>.h5"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.sparse import csc_array, csr_array

from ssc_cli.evaluation.record import COLUMNS, Record
from ssc_cli.evaluation.scores import score
from ssc_cli.model import Array, Sequence, label_facts, label_table, summary
from ssc_cli.observations import Observations
from ssc_cli.results import hdf5
from ssc_cli.results.track_files import track_arrays

_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run as its file holds it, in the input's track order. A failed run has only its record."""

    record: Record
    labels: Array | None = None
    """(N,) from 1, largest group first; 0 is an outlier or a track too short to judge."""
    truth: Array | None = None
    """(N,) from 1; 0 is an outlier and -1 unlabelled."""
    ids: Array | None = None
    """(N,) integers or text; None stands for 0, 1, ..."""
    confidence: Array | None = None
    sketch: Array | None = None
    """(N, 3, 2) float32 positions in `sketch_frames(record.frames)`, NaN in gaps. A table gives (N, 1, 2)."""
    affinity: csr_array | None = None
    coefficients: csc_array | None = None
    history: Mapping[str, Array] = field(default_factory=dict)
    arrays: Mapping[str, Array] = field(default_factory=dict)
    tracks: Sequence | None = None
    """A clip's, which no input file holds. Brief runs do without."""
    image_size: tuple[int, int] | None = None
    """A clip's width and height."""
    stills: tuple[bytes, ...] = ()
    """A clip's frames for the sketch, as small JPEG files."""

    def __repr__(self) -> str:
        record = self.record
        facts = [record.status] if self.labels is None else label_facts(self.labels, record.misclassification_rate)
        return summary(self, f"{record.solver} on {record.sequence!r}", *facts)

    def to_table(self) -> dict[str, Array]:
        """The columns track, label, truth and confidence, as `pandas.DataFrame` takes them."""
        labels = np.empty(0, np.int32) if self.labels is None else self.labels
        return label_table(labels, self.ids, truth=self.truth, confidence=self.confidence)

    def brief(self) -> "StoredRun":
        """Only what the merged tables need."""
        return StoredRun(self.record, self.labels, self.truth, self.ids)


def encode_run(run: StoredRun) -> bytes:
    datasets = {name: getattr(run, name) for name in ("labels", "truth", "ids", "confidence", "sketch", "image_size")}
    datasets |= {f"stills/{place}": np.frombuffer(still, np.uint8) for place, still in enumerate(run.stills)}
    for group, matrix in (("affinity", run.affinity), ("coefficients", run.coefficients)):
        if matrix is not None:
            index = np.int32 if matrix.nnz < 2**31 else np.int64
            parts = matrix.data, matrix.indices.astype(index), matrix.indptr.astype(index)
            datasets |= {f"{group}/{name}": part for name, part in zip(_SPARSE_PARTS, parts, strict=True)}
    tracks = {} if run.tracks is None else track_arrays(run.tracks)
    for group, arrays in (("history", run.history), ("arrays", run.arrays), ("tracks", tracks)):
        datasets |= {f"{group}/{name}": values for name, values in arrays.items()}
    return hdf5.encode(run.record.cells(), datasets)


def read_brief(path: Path) -> StoredRun:
    """The record, labels, truth and ids only."""
    with hdf5.opened(path) as file:
        return _brief(file)


def read_run(path: str | Path, matrices: bool = True, tracks: bool = True) -> StoredRun:
    """One run's file. Most of it is the affinity and coefficients, or a clip's tracks, which may be left unread."""
    with hdf5.opened(Path(path)) as file:
        size = hdf5.read_array(file, "image_size")
        run = replace(
            _brief(file),
            confidence=hdf5.read_array(file, "confidence"),
            sketch=hdf5.read_array(file, "sketch"),
            history=_group(file, "history"),
            arrays=_group(file, "arrays"),
            image_size=None if size is None else (int(size[0]), int(size[1])),
            stills=tuple(still.tobytes() for still in _group(file, "stills").values()),
        )
        if tracks and (rows := _group(file, "tracks")):
            run = replace(run, tracks=_sequence(rows, run))
        for name, kind in (("affinity", csr_array), ("coefficients", csc_array)):
            if matrices and (parts := _group(file, name)):
                side = len(parts["indptr"]) - 1
                run = replace(run, **{name: kind(tuple(parts[part] for part in _SPARSE_PARTS), shape=(side, side))})
        return run


def _brief(file: h5py.File) -> StoredRun:
    return brief_run(hdf5.read_attributes(file, COLUMNS), file)


def brief_run(cells: Mapping[str, Any], group: h5py.Group | None) -> StoredRun:
    """From a run's cells, and the group that holds its labels if it has any."""
    record = Record.from_cells(cells)
    if group is None:
        return StoredRun(record)
    labels, truth, ids = (hdf5.read_array(group, name) for name in ("labels", "truth", "ids"))
    if record.total_error is None and labels is not None and truth is not None:  # Release 0.1.0 had fewer scores.
        scores = vars(score(labels, truth))
        record = replace(record, **{name: value for name, value in scores.items() if getattr(record, name) is None})
    return StoredRun(record, labels, truth, ids)


def _sequence(rows: dict[str, Array], run: StoredRun) -> Sequence:
    shape = len(rows["colours"]), len(rows["frame_numbers"])
    return Sequence(
        Observations.from_rows(rows["track"], rows["frame"], rows["xy"], shape),
        name=run.record.sequence,
        frame_numbers=rows["frame_numbers"],
        image_size=run.image_size,
        colours=rows["colours"],
    )


def _group(file: h5py.File, group: str) -> dict[str, Array]:
    arrays = {name: hdf5.read_array(file, f"{group}/{name}") for name in file.get(group, ())}
    return {name: values for name, values in arrays.items() if values is not None}
