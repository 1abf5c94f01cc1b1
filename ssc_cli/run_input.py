"""The input of a stored run, for whatever needs more of it than the run's sketch."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ssc_cli import readers
from ssc_cli.errors import InputError, OutputError
from ssc_cli.model import Dataset
from ssc_cli.prepare.adapters import adapt
from ssc_cli.readers.clips import open_clip
from ssc_cli.readers.failures import naming
from ssc_cli.readers.fingerprints import fingerprint
from ssc_cli.results.run_file import StoredRun

if TYPE_CHECKING:
    from ssc_cli.video.clip import Clip


def check_not_an_input(destination: Path, run: StoredRun, moved: Path | None = None) -> None:
    """Refuse to write over a file that the run was made from, or over one of its frames or true masks."""
    inputs = {os.path.realpath(path) for path in (run.record.input, *run.record.other_files, moved) if path}
    places = {os.path.realpath(destination), os.path.realpath(destination.parent)}
    if os.path.lexists(destination) and places & inputs:
        raise OutputError(f"{destination}: is an input of this run; choose another name")


def load_input(run: StoredRun, path: Path | None = None) -> Dataset:
    """The run's input, read as it was then, from its old place or from `path`. A clip's run holds its tracks."""
    if run.tracks is not None:
        return run.tracks
    if run.record.perturbation:
        raise InputError("this run was made on perturbed tracks, which are not stored; name an unperturbed run")
    path = path or Path(run.record.input)
    options = replace(readers.ReadOptions(**run.record.read_options), truth=None, no_truth=True)
    for role, file in options.side_files().items():
        if not file.exists() and (moved := path.with_name(file.name)).exists():  # A mask moves with its tracks.
            named: dict[str, Any] = {role: str(moved)}
            options = replace(options, **named)
    dataset = readers.load(path, options)
    same_length = dataset.frames == run.record.frames
    if not (
        same_length and run.sketch is not None and np.array_equal(adapt(dataset).sketch(), run.sketch, equal_nan=True)
    ):
        raise InputError(f"{path}: holds other tracks than this run was made from")
    return dataset


def load_clip(run: StoredRun, path: Path | None = None) -> "Clip":
    """The frames of a run on a clip, from their old place or from `path`."""
    path = path or Path(run.record.input)
    with naming(path, may_be_folder=True):
        if fingerprint(path).sha256 != run.record.input_sha256:
            raise InputError("holds other frames than this run was made from")
        return open_clip(path, readers.ReadOptions(frames=run.record.read_options.get("frames")))
