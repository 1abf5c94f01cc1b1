"""The functions for Python programs. They check their arguments and then call what the command line calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from ssc_cli import readers
from ssc_cli.argument_names import for_python, naming_arguments
from ssc_cli.arguments import cpus_for, read_options
from ssc_cli.errors import InputError, UsageError, reworded
from ssc_cli.figures.options import PANELS, PlotOptions
from ssc_cli.model import Array, Dataset, Motions, Progress, Score, Segmentation, Sequence, Table, no_progress
from ssc_cli.prepare.adapters import adapt, default_solver
from ssc_cli.readers import clips, in_memory
from ssc_cli.readers.assembly.truth import truth_from
from ssc_cli.resources import usable_cpus
from ssc_cli.solvers import registry
from ssc_cli.solvers.base import Solver

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ssc_cli.results.run_file import StoredRun

ZeroLabel = Literal["outlier", "group"] | None
_SHORTEST_IMAGE_SIDE = 16
_REMEDIES_FOR_ARRAYS = {
    "--table": "ssc_cli.Table(array)",
    "choose others with --truth-name, or pass --no-truth": "mend truth=, or leave it out",
    " (or --no-truth)": "",
    "pass --no-truth to ignore them": "leave out truth=",
    "check --truth-name": "mend truth=",
    "pass --visible none": "leave it out",
    "check the file": "check the arrays",
}


@naming_arguments()
def load(path: str | PathLike[str], **options: Any) -> Sequence | Table:
    """Read a file of any known layout. The options are those of the command line, as in `truth_name="gnd"`."""
    return readers.load(Path(path), read_options(options), threads=usable_cpus())


@naming_arguments()
def track(
    clip: str | PathLike[str] | ArrayLike,
    frames: str | slice | None = None,
    truth: str | PathLike[str] | None = None,
    *,
    no_truth: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Sequence:
    """The point tracks of a video, a folder of frames, or (F, height, width, 3) RGB or (F, height, width) grey frames.

    `frames` takes a part, as "A:B" or a slice. `truth` is a folder of true masks. The result keeps its clip, so
    `segment` can make masks from it.
    """
    options, threads = read_options({"frames": frames, "truth": truth, "no_truth": no_truth}), cpus_for(jobs)
    if not isinstance(clip, str | PathLike):
        return clips.read_frames(in_memory.as_array(clip), options, progress, threads)
    clips.require_clip(Path(clip))
    return cast(Sequence, readers.load(Path(clip), options, progress, threads))


@naming_arguments()
def from_array(
    tracks: ArrayLike,
    visible: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    *,
    occluded: ArrayLike | None = None,
    threshold: float | None = None,
    axes: str | None = None,
    rows: Literal["interleaved", "stacked"] | None = None,
    columns: str | Mapping[str, Any] | None = None,
    zero_label: ZeroLabel = None,
    name: str = "sequence",
) -> Sequence:
    """A Sequence that views an array or tensor of positions. Its axes are worked out as they are for a file."""
    given = {"threshold": threshold, "axes": axes, "rows": rows, "columns": columns, "zero_label": zero_label}
    try:
        sequence = in_memory.read_arrays(
            tracks, {"visible": visible, "occluded": occluded, "truth": truth}, read_options(given)
        )
    except InputError as error:
        raise reworded(error, _REMEDIES_FOR_ARRAYS) from None
    return replace(sequence, name=name)


@naming_arguments()
def from_dataframe(frame: Any, *, name: str = "sequence", **options: Any) -> Sequence | Table:
    """Read a DataFrame as `load` reads the same table in a CSV file, and with the same options."""
    if not in_memory.is_dataframe(frame):
        raise UsageError(f"from_dataframe takes a DataFrame, not {type(frame).__name__}; for arrays, use from_array")
    if (reading := read_options(options)).truth:
        raise UsageError("a DataFrame's true labels are one of its columns; name it with truth_name=")
    return replace(in_memory.read_dataframe(frame, reading), name=name)


@naming_arguments()
def segment(
    data: Dataset | ArrayLike | str | PathLike[str],
    motions: Motions = None,
    *,
    solver: str | Solver | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Segmentation:
    """Group the tracks by motion.

    `data` is what `load` gives, an array or tensor as for `from_array`, or a DataFrame as for `from_dataframe`.
    It may be a clip as for `track`, or what `track` gives: the result is then a ClipSegmentation, which makes masks.
    `motions` is a count, "auto", or None for the count in the ground truth if there is one and else an estimate.
    The solver is by default consensus for tracks and kmeans for a Table; further keywords are its settings.
    `jobs` is the number of threads, by default one for each usable CPU. The labels do not depend on it.
    """
    from ssc_cli import pipeline

    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UsageError(f"the seed must be a whole number from 0, not {seed!r}")
    threads = cpus_for(jobs)
    if solver is None or isinstance(solver, str):
        registry.forget_files()
        solver = registry.create(solver or default_solver(isinstance(data, Table)), settings)
    elif not isinstance(solver, Solver):
        raise UsageError(f"the solver must be a name or an instance of Solver, not {solver!r}")
    elif settings:
        raise UsageError(f"a Solver instance has its settings already; give {', '.join(settings)} to its class")
    given: Any = data
    dataset = track(given, jobs=jobs, progress=progress) if _is_clip(data) else _dataset(given)
    result = pipeline.segment(dataset, solver, motions, int(seed), progress, threads)
    result = replace(result, ids=dataset.ids, warning=for_python(result.warning))
    if not hasattr(dataset, "clip"):
        return result
    from ssc_cli.clip_segmentation import with_clip

    return with_clip(result, cast(Any, dataset), threads)


@naming_arguments()
def score(
    labels: Segmentation | StoredRun | ArrayLike, truth: Dataset | ArrayLike, *, zero_label: ZeroLabel = None
) -> Score:
    """Compare labels with the truth under the best one-to-one matching of groups.

    In a plain array, 0 may mark an outlier (as in ssc) or be a group (as in scikit-learn): `zero_label` says which.
    """
    from ssc_cli.evaluation import scores

    read_options({"zero_label": zero_label})
    found = labels.labels if hasattr(labels, "labels") else _from_one(labels, zero_label)
    true = truth.truth if isinstance(truth, Dataset) else _from_one(truth, zero_label)
    if found is None or true is None:
        raise InputError("this run failed, and has no labels" if found is None else "this input has no ground truth")
    if len(found) != len(true):
        raise InputError(f"there are {len(found):,} labels for {len(true):,} true ones; give one for each track")
    return scores.score(np.maximum(found, 0), true)


@naming_arguments()
def plot(
    result: Segmentation | StoredRun | ArrayLike,
    data: Dataset | ArrayLike | None = None,
    path: str | PathLike[str] | None = None,
    *,
    ax: Any = None,
    image: str | PathLike[str] | ArrayLike | None = None,
    no_image: bool = False,
    y_axis: Literal["down", "up"] | None = None,
    panels: Iterable[str] = PANELS,
    title: str | None = None,
    dpi: int | None = None,
    zero_label: ZeroLabel = None,
) -> Figure:
    """The figure of `ssc plot`, saved if there is a `path`, or drawn into one matplotlib Axes or several.

    Plain labels need their `data`, and so does a Segmentation unless it is a clip's. `image` is a file or pixels,
    and `zero_label` is as in `score`.
    """
    from ssc_cli import figures

    figures.require_matplotlib()
    from ssc_cli.figures.in_memory import plot

    read_options({"zero_label": zero_label})
    behind: Any = Path(image) if isinstance(image, str | PathLike) else image
    behind = in_memory.as_array(behind) if hasattr(behind, "shape") else behind
    chosen = (panels,) if isinstance(panels, str) else tuple(panels)
    options = PlotOptions(image=behind, no_image=no_image, y_axis=y_axis, panels=chosen, title=title, dpi=dpi)
    data = getattr(result, "sequence", None) if data is None else data
    drawn: Any = result if hasattr(result, "labels") else _from_one(result, zero_label)
    return plot(drawn, None if data is None else _dataset(data), None if path is None else Path(path), options, ax)


def _is_clip(data: Any) -> bool:
    """A clip's path, or frames. Tracks have an axis of coordinates where frames have their height and width."""
    if isinstance(data, str | PathLike):
        return clips.is_clip(Path(data))
    listed = isinstance(data, list | tuple) and len(data) > 0 and hasattr(data[0], "shape")
    shape = (len(data), *data[0].shape) if listed else tuple(getattr(data, "shape", ()))
    if len(shape) == 3:
        return min(shape) > 3 and min(shape[1:]) >= _SHORTEST_IMAGE_SIDE
    return len(shape) == 4 and shape[0] > 1 and shape[3] in (1, 3, 4) and min(shape[1:3]) >= _SHORTEST_IMAGE_SIDE


def _dataset(data: Dataset | ArrayLike) -> Dataset:
    """Read an array or DataFrame. A Dataset is checked, since the caller may have built it without a reader."""
    if isinstance(data, str | PathLike):
        raise UsageError(f"{data}: give tracks or a clip, not a file of tracks; read the file with ssc_cli.load")
    if not isinstance(data, Dataset):
        read = from_dataframe if in_memory.is_dataframe(data) else from_array
        try:
            return read(data)
        except InputError as error:
            where = f" (such arguments go to ssc_cli.{read.__name__})" if "=" in str(error) else ""
            raise InputError(f"{error}{where}") from None
    data = adapt(data).checked()
    if data.truth is not None and np.shape(data.truth) != (len(data),):
        raise InputError(f"the truth has shape {np.shape(data.truth)}, not one label for each of {len(data):,} tracks")
    if data.truth is None:
        return data
    if (truth := np.asarray(data.truth)).dtype.kind not in "biuf":
        raise InputError("the truth must be numbers from 1; for names, use from_array or from_dataframe")
    return replace(data, truth=truth)


def _from_one(labels: Any, zero_label: ZeroLabel) -> Array:
    """Another program's labels, with groups from 1. Names are read as in a file of labels."""
    values = np.atleast_1d(in_memory.as_array(labels).squeeze())
    values = values.astype(str) if values.dtype.kind == "O" else values
    if values.ndim == 1 and values.dtype.kind in "SU":
        return truth_from(values, zero_label)[0]
    if (
        values.ndim != 1
        or values.dtype.kind not in "biuf"
        or not (np.isfinite(values) & (values == np.rint(values))).all()
    ):
        raise InputError("labels must be one whole number or name for each track")
    if zero_label is None and (values == 0).any():
        raise UsageError("label 0 may mark outliers or be a group; pass zero_label='outlier' or zero_label='group'")
    return values.astype(np.int64) + (zero_label == "group")
