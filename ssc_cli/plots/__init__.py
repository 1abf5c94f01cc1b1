"""Pictures of runs, and the HTML report. Importing this package loads no numerical library."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ssc_cli.errors import MissingExtraError
from ssc_cli.plots.options import DEFAULTS, FORMATS, PlotOptions, format_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ssc_cli.model import Dataset
    from ssc_cli.results.folder import Contents, OutputFolder
    from ssc_cli.results.run_file import StoredRun

__all__ = ["FORMATS", "PlotOptions", "require_matplotlib", "save_run_figure", "write_report"]


def require_matplotlib() -> None:
    """For callers that would rather fail before their work than after it."""
    if find_spec("matplotlib") is None:
        raise MissingExtraError("plotting", "plot")


def save_run_figure(
    run: StoredRun, destination: str | Path, options: PlotOptions = DEFAULTS, dataset: Dataset | None = None
) -> Figure | None:
    """Draw a run in the format that `destination` ends in, and give the figure.

    A GIF has no figure. It takes its frames from `dataset`, or else from the run's input.
    """
    require_matplotlib()
    from ssc_cli.results.files import write_files

    destination = Path(destination)
    kind = format_of(destination, options)
    if kind == "gif":
        from ssc_cli.plots.animation import animate

        write_files({destination: animate(run, options, dataset)})
        return None

    from ssc_cli.plots.figure import draw_figure, encode

    figure = draw_figure(run, options)
    write_files({destination: encode(figure, kind)})
    return figure


def write_report(folder: OutputFolder, contents: Contents) -> Path:
    """Write report.html for what was read from the folder. It needs no matplotlib."""
    from ssc_cli.plots.report import write

    return write(folder, contents)
