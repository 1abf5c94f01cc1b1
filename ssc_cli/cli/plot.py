"""ssc plot"""

from pathlib import Path
from typing import Literal

import click

from ssc_cli.cli.folder_contents import chosen_setups, read_runs, warn_of_omissions
from ssc_cli.cli.messages import log, one_line, say
from ssc_cli.cli.run_options import measure_option, only_option, quiet_option
from ssc_cli.errors import InputError, SscError, UsageError
from ssc_cli.figures import FORMATS, PlotOptions, require_matplotlib, save_run_figure
from ssc_cli.figures.options import PANELS, format_of

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("runs", metavar="RUN.h5...|DIR", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--output", type=_PATH, metavar="FILE|DIR", help="Where to save.  [default: beside the run]")
@click.option("--format", "kind", type=click.Choice(FORMATS, False), help="[default: by -o's ending, or png]")
@click.option("--image", type=_PATH, metavar="FILE", help="Behind the first frame.  [default: the input's preview.jpg]")
@click.option("--no-image", is_flag=True, help="Leave the preview out.")
@click.option("--y-axis", type=click.Choice(["down", "up"]), help="Which way the tracks' y runs in the image.")
@click.option("--panels", metavar="A,B,...", default=",".join(PANELS), show_default=True, help="What to draw.")
@click.option("--title", metavar="TEXT", help="In place of the run's name and scores; '' for none.")
@click.option("--dpi", type=int, metavar="N", help="Dots per inch.  [default: 300; 120 for a GIF]")
@click.option("--input", "source", type=_PATH, metavar="FILE", help="For a GIF: the run's input, if it has moved.")
@only_option
@measure_option
@quiet_option
def plot(
    runs: tuple[Path, ...],
    output: Path | None,
    kind: str | None,
    image: Path | None,
    no_image: bool,
    y_axis: Literal["down", "up"] | None,
    panels: str,
    title: str | None,
    dpi: int | None,
    source: Path | None,
    only: tuple[str, ...],
    measure: str | None,
) -> int:
    """Draw a run: its tracks by motion, its affinity and how the solver converged.

    Given a folder of results, draw the robustness curves of its perturbed runs.

    \b
    Examples:
      ssc plot results/runs/cars1.*.h5
      ssc plot RUN.h5 -o figure.pdf --panels tracks --title ''
      ssc plot RUN.h5 --format gif --image frame1.png
      ssc plot results -o robustness.pdf --only Mine --only adm
    """
    chosen = tuple(panels.lower().replace(",", " ").split())
    options = PlotOptions(image=image, no_image=no_image, y_axis=y_axis, panels=chosen, title=title, dpi=dpi)
    of_folder = len(runs) == 1 and runs[0].is_dir()
    if (only or measure) and not of_folder:
        raise UsageError("--only and --measure choose robustness curves; name a folder of results")
    destinations = _destinations((runs[0] / "robustness",) if of_folder else runs, output, kind, options)
    require_matplotlib()
    if of_folder:
        _save_curves(runs[0], next(iter(destinations.values())), options, only, measure)
        return 0
    failures = 0
    for run, destination in destinations.items():
        if save_picture(run, destination, options, source):
            say(one_line(str(destination)))
        else:
            failures += 1
    return int(bool(failures))


def save_picture(path: Path, destination: Path, options: PlotOptions, source: Path | None = None) -> bool:
    """Draw the run in this file, or say in one line why not."""
    from ssc_cli.results.run_file import read_run

    try:
        if path.suffix != ".h5":
            raise InputError(f"{path}: not a run; name an .h5 file in a runs/ folder, or use `ssc segment --plot`")
        run = read_run(path, matrices="affinity" in options.panels and destination.suffix != ".gif")
        save_run_figure(run, destination, options, moved=source)
    except SscError as error:
        log.error(str(error) if str(error).startswith(f"{path}:") else f"{path}: {error}")
        return False
    return True


def _save_curves(
    directory: Path, destination: Path, options: PlotOptions, only: tuple[str, ...], measure: str | None
) -> None:
    from ssc_cli.evaluation.measures import MEASURES
    from ssc_cli.figures.curves import draw_curves
    from ssc_cli.figures.page import encode
    from ssc_cli.results.files import make_folder, write_files
    from ssc_cli.results.folder import OutputFolder
    from ssc_cli.results.summary_tables import robustness_charts

    if (kind := format_of(destination, options)) == "gif":
        raise UsageError("curves are not animated; save them as png, pdf or svg")
    contents = read_runs(folder := OutputFolder(directory))
    charts = robustness_charts(chosen_setups(contents, only), MEASURES.get(measure or ""), bool(only))
    if not charts:
        raise InputError(f"{directory}: no curves without two levels of `benchmark --perturb`; or name one run's .h5")
    make_folder(destination.parent)
    write_files({destination: encode(draw_curves(charts, options), kind)})
    warn_of_omissions(folder, contents)
    say(one_line(str(destination)))


def _destinations(
    runs: tuple[Path, ...], output: Path | None, kind: str | None, options: PlotOptions
) -> dict[Path, Path]:
    if output is None or output.is_dir() or not output.suffix[1:2].isalpha():
        return {run: (output or run.parent) / f"{run.stem}.{kind or 'png'}" for run in runs}
    if len(runs) > 1:
        raise UsageError(f"{len(runs)} runs cannot all be saved as {output}; give -o a folder")
    if format_of(output, options) != kind and kind is not None:
        raise UsageError(f"--format {kind} does not go with -o {output}; drop --format")
    return {runs[0]: output}
