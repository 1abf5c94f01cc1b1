"""Pictures of runs. Importing this package loads no numerical library."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ssc_cli.errors import MissingExtraError
from ssc_cli.figures.options import DEFAULTS, FORMATS, PlotOptions, format_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ssc_cli.model import Dataset
    from ssc_cli.results.run_file import StoredRun

__all__ = ["FORMATS", "PlotOptions", "require_matplotlib", "save_run_figure"]


def require_matplotlib() -> None:
    """For callers that would rather fail before their work than after it."""
    if find_spec("matplotlib") is None:
        raise MissingExtraError("plotting", "plot")


def save_run_figure(
    run: StoredRun,
    destination: str | Path,
    options: PlotOptions = DEFAULTS,
    dataset: Dataset | None = None,
    moved: Path | None = None,
) -> Figure | None:
    """Draw a run in the format that `destination` ends in, and give the figure.

    A GIF has no figure. It takes its frames from `dataset`, or else from the run's input, which may have `moved`.
    """
    require_matplotlib()
    from ssc_cli.results.files import make_folder, write_files
    from ssc_cli.run_input import check_not_an_input

    destination = Path(destination)
    kind = format_of(destination, options)
    check_not_an_input(destination, run, moved if dataset is None else dataset.path)
    make_folder(destination.parent)
    if kind == "gif":
        from ssc_cli.figures.animation import animate

        write_files({destination: animate(run, options, dataset, moved)})
        return None

    from ssc_cli.figures.figure import draw_figure
    from ssc_cli.figures.page import encode

    figure = draw_figure(run, options)
    write_files({destination: encode(figure, kind)})
    return figure
