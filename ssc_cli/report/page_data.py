"""The numbers that the report's script draws: a row and a small picture for each run, and each setup's convergence."""

import struct
import zlib
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from ssc_cli import palette
from ssc_cli.errors import OutputError
from ssc_cli.evaluation.record import Record
from ssc_cli.evaluation.robustness import AXES, Chart
from ssc_cli.evaluation.setups import Setup, least_perturbed
from ssc_cli.figures.run_view import RunView, bounds_of, frame_bounds, has_total_error, image_bounds, is_logarithmic
from ssc_cli.model import Array
from ssc_cli.report.inputs import read_flags
from ssc_cli.results.folder import OutputFolder
from ssc_cli.results.run_file import read_run
from ssc_cli.results.summary_tables import robustness_charts

MOST_TRACKS, MOST_STEPS, AFFINITY_CELLS = 2_000, 60, 96
RUNS_WITH_AFFINITY = 1_000
"""Only this many of the worst runs show their affinity, which is most of a run's size and reading time."""
_GAP, _WRONG = 0xFFFF, 0x80
_CONVERGENCE = ("residual", "penalty")


def page_data(folder: OutputFolder, setups: list[Setup], names: dict[str, str]) -> dict[str, Any]:
    listed = sorted(((record, place) for place, setup in enumerate(setups) for record in setup.records), key=_worst)
    positions: dict[str, int] = {}  # Every solver's run on one input has the same.
    stills: dict[str, int] = {}
    histories: list[dict[str, list[Array]]] = [defaultdict(list) for _ in setups]
    runs, clean = [], least_perturbed(setups)
    for rank, (record, place) in enumerate(listed):
        runs.append(row := _row(record, place, names[record.run]))
        with suppress(OutputError):  # A run without tracks, or without a file, gets a row with no picture.
            view = RunView.of(read_run(folder.run_path(record.run), matrices=rank < RUNS_WITH_AFFINITY, tracks=False))
            curves = view.histories()
            row["picture"] = _picture(view, curves, positions)
            row["picture"]["stills"] = [stills.setdefault(_text(still), len(stills)) for still in view.run.stills]
            for name in _CONVERGENCE if all(name in curves for name in _CONVERGENCE) else ():
                histories[place][name].append(curves[name])
    return {
        "colours": palette.COLOURS,
        "shapes": palette.SHAPES,
        "outlierColour": palette.OUTLIER_COLOUR,
        "setups": [
            {"label": setup.label, "method": setup.method, "perturbed": setup not in clean}
            | {name: _quartiles(curves) for name, curves in history.items()}
            for setup, history in zip(setups, histories, strict=True)
        ],
        "robustness": [_curves(chart) for chart in robustness_charts(setups)],
        "runs": runs,
        "positions": list(positions),
        "stills": list(stills),
    }


def _curves(chart: Chart) -> dict[str, Any]:
    curves = [
        {"label": method, "points": [[level, 100 * mean, 100 * (spread or 0)] for level, mean, spread in points]}
        for method, points in chart.curves.items()
    ]
    return {"x": AXES[chart.kind], "y": f"{chart.measure.title} %", "scope": chart.scope, "curves": curves}


def _worst(entry: tuple[Record, int]) -> tuple[bool, float, str]:
    record = entry[0]
    error = record.total_error if has_total_error(record) else record.misclassification_rate
    if record.jaccard is not None:
        error = 1 - record.jaccard
    return record.status == "ok", 1 if error is None else -error, record.run


def _row(record: Record, setup: int, input_name: str) -> dict[str, Any]:
    names = ("run", "points", "frames", "motions", "true_motions")
    row = {name: getattr(record, name) for name in names}
    return row | {
        "sequence": input_name,
        "message": record.warning or record.message,
        "names": [record.sequence, record.solver],
        "flags": read_flags(record.read_options),
        "setup": setup,
        "status": "failed" if record.status != "ok" else "not converged" if record.converged is False else "ok",
        "error": _percent(record.misclassification_rate),
        "total": _percent(record.total_error) if has_total_error(record) else None,
        "jaccard": _percent(record.jaccard),
        "iterations": record.iterations or None,
        "seconds": _short(record.total_seconds),
    }


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _picture(view: RunView, curves: dict[str, Array], positions: dict[str, int]) -> dict[str, Any]:
    shown = view.sample(MOST_TRACKS)
    points = view.positions[shown]
    box = frame_bounds(bounds_of(points)) if view.frames else bounds_of(points)
    if view.run.image_size:
        box = image_bounds(*view.run.image_size)
    width, height = box.right - box.left, box.bottom - box.top
    shares = (points.astype(float) - [box.left, box.top]) / [width, height]
    if view.y_up:
        shares[..., 1] = 1 - shares[..., 1]
    shares[view.wrong[shown]] = shares[view.wrong[shown]].clip(0, 1)  # A stray one is shown at the edge.
    packed = np.where((shares >= 0) & (shares <= 1), shares * (_GAP - 1), _GAP).astype("<u2")
    picture = {
        "positions": positions.setdefault(_text(packed.tobytes()), len(positions)),
        "marks": _text((view.styles[shown] + _WRONG * view.wrong[shown]).astype(np.uint8).tobytes()),
        "aspect": _short(width / height if view.frames else 4 / 3),
        "captions": view.captions,
        "legend": view.legend(),
        "wrong": view.wrong_caption() if view.wrong.any() else None,
        "matches": len(view.frames) == 2,
        "history": [
            {"name": name, "log": bool(is_logarithmic(values)), "points": _steps(values[None])}
            for name, values in curves.items()
        ],
    }
    if affinity := view.affinity(AFFINITY_CELLS):
        picture["affinity"] = {"png": _text(_png(affinity.shades)), "sizes": affinity.sizes[: palette.STYLES]}
    return picture


def _quartiles(curves: list[Array]) -> list[list[float | None]]:
    """Median and quartiles by iteration, until half the runs have stopped. A stopped run keeps its last value."""
    length = int(np.median([len(curve) for curve in curves]))
    held = np.array([curve[np.minimum(np.arange(length), len(curve) - 1)] for curve in curves])
    return _steps(np.quantile(held, [0.5, 0.25, 0.75], axis=0))


def _steps(curves: Array) -> list[list[float | None]]:
    """Rows of an iteration and each curve's value there."""
    length = curves.shape[1]
    steps = np.linspace(0, length - 1, min(length, MOST_STEPS)).round().astype(int)
    return [[step + 1, *map(_short, row)] for step, row in zip(steps.tolist(), curves.T[steps].tolist(), strict=True)]


def _short(value: float | None) -> float | None:
    return float(f"{value:.6g}") if value is not None and abs(value) < np.inf else None


def _text(content: bytes) -> str:
    return b64encode(content).decode()


def _png(shades: Array) -> bytes:
    """Eight greys, which compress well. It is written here because the base install has no image library."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    rows = np.zeros((len(shades), 1 + len(shades)), np.uint8)  # Each row starts with its filter type, 0.
    rows[:, 1:] = 255 - 36 * np.rint(7 * shades)
    header = b"IHDR" + struct.pack(">IIBBBBB", len(shades), len(shades), 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, b"IDAT" + zlib.compress(rows.tobytes(), 3), b"IEND")))
