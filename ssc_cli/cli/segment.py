"""ssc segment"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssc_cli.cli.messages import ProgressBar, log, one_line, say
from ssc_cli.cli.plot import save_picture
from ssc_cli.cli.read_options import read_options
from ssc_cli.cli.run_options import complete_solvers, run_options
from ssc_cli.figures import FORMATS, PlotOptions, require_matplotlib
from ssc_cli.readers.options import ReadOptions

if TYPE_CHECKING:
    from ssc_cli.batch.task import Outcome
    from ssc_cli.results.folder import OutputFolder
    from ssc_cli.results.run_file import StoredRun

_MOTIONS_SOURCES = {"given": "as given", "truth": "as in the ground truth", "estimated": "estimated"}


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--solver",
    "solvers",
    metavar="NAME",
    shell_complete=complete_solvers,
    help="A name from `ssc solvers`, or your own as FILE.py:Class.",
)
@click.option("--plot", is_flag=True, help="Also save a picture of each run.")
@click.option("--plot-format", type=click.Choice(FORMATS, False), help="Its format; implies --plot.  [default: png]")
@click.option(
    "--image", type=click.Path(path_type=Path), metavar="FILE", help="Behind its first frame; implies --plot."
)
@click.option("--no-masks", is_flag=True, help="For a clip, save no masks.")
@click.option("--no-overlay", is_flag=True, help="For a clip, save no overlay video.")
@click.option("--json", "as_json", is_flag=True, help="Print each run as one line of JSON.")
@run_options
@read_options
def segment(
    files: tuple[Path, ...],
    plot: bool,
    plot_format: str | None,
    image: Path | None,
    no_masks: bool,
    no_overlay: bool,
    as_json: bool,
    jobs: int | None,
    output: Path,
    reading: ReadOptions,
    **flags: Any,
) -> int:
    """Group the tracks of each file by motion.

    A FILE may also be a video or a folder of frames, which gives masks and an overlay video too.

    \b
    Examples:
      ssc segment clip.mp4
      ssc segment cars1_truth.mat
      ssc segment tracks.csv -k 3 --plot
      ssc segment cars1_truth.mat --solver adm --set rho=100 --json
    """
    from ssc_cli.batch.settings import resolve

    request = resolve(**flags, table=reading.table)
    picture_format = plot_format or ("png" if plot or image else None)
    if picture_format:
        require_matplotlib()

    from ssc_cli.batch.local import run_locally
    from ssc_cli.batch.planner import plan
    from ssc_cli.batch.runner import with_drafts
    from ssc_cli.resources import usable_cpus
    from ssc_cli.results import merged_files
    from ssc_cli.results.folder import MASKS, OVERLAY, OutputFolder

    folder = OutputFolder(output)
    folder.prepare(merging=False)
    tasks, problems = plan(files, reading, request)
    for message in problems:
        log.error(message)

    succeeded = 0
    progress = ProgressBar("step")
    with (
        closing(progress),
        with_drafts(tasks, folder, [MASKS] * (not no_masks) + [OVERLAY] * (not no_overlay)) as drafting,
        closing(run_locally(drafting, 1, jobs or usable_cpus(), progress)) as outcomes,
    ):
        for outcome in outcomes:
            progress.close()
            saved = _save(outcome, folder, picture_format, PlotOptions(image=image))
            succeeded += ("picture_file" if picture_format else "run_file") in saved
            _warn(outcome.run, request.stops_at_cap)
            if as_json:
                say(_as_json(outcome.run, saved))
            elif saved:
                say(_describe(outcome.run, saved))
    if succeeded and merged_files.present(folder.path):
        log.info(f"the merged tables in {output} lack this work until you run: ssc report {output}")
    return int(bool(problems) or succeeded < len(tasks))


def _warn(run: StoredRun, stops_at_cap: Sequence[str]) -> None:
    from ssc_cli.batch.runner import warning_of

    record = run.record
    if text := warning_of(record, stops_at_cap):
        log.warning(f"{record.sequence}: {record.solver}: {text}")
    if run.labels is not None and (found := run.labels.max()) < (record.motions or 0):
        log.warning(f"{record.sequence}: {record.solver} found {found} of the {record.motions} motions")


def _save(outcome: Outcome, folder: OutputFolder, picture_format: str | None, options: PlotOptions) -> dict[str, Path]:
    """Store a run, and say why if it failed. Gives the files of a run that finished."""
    from ssc_cli.batch.runner import log_failure
    from ssc_cli.results.folder import MASKS

    record = outcome.run.record
    if not outcome.unreadable:  # A mistyped path or option is not stored as a failed run.
        folder.store(outcome.run, outcome.encoded, with_csv=True, drafts=outcome.drafts)
    if record.status != "ok":
        log_failure(outcome)
        return {}
    saved = {"run_file": folder.run_path(record.run), "labels_file": folder.run_path(record.run, ".labels.csv")}
    for draft in outcome.drafts:
        saved["masks_folder" if draft.suffix == MASKS else "overlay_file"] = folder.runs / draft.name
    picture = folder.run_path(record.run, f".{picture_format}")
    if picture_format and save_picture(saved["run_file"], picture, options):
        saved["picture_file"] = picture
    return saved


def _as_json(run: StoredRun, saved: dict[str, Path]) -> str:
    import json
    import math

    values = vars(run.record) | saved | {"labels": None if run.labels is None else run.labels.tolist()}
    if not math.isfinite(run.record.objective or 0.0):  # JSON has no NaN.
        values["objective"] = None
    return json.dumps(values, default=str)


def _describe(run: StoredRun, saved: dict[str, Path]) -> str:
    import numpy as np

    record = run.record
    assert run.labels is not None and record.motions_source is not None
    size = f"{record.points:,} tracks, {record.frames:,} frames" if record.frames else f"{record.points:,} points"
    groups = ", ".join(map(str, np.bincount(run.labels)[1:]))
    lines = {
        "motions": f"{record.motions} ({_MOTIONS_SOURCES[record.motions_source]})",
        "groups": groups + (f"; {record.outliers} with label 0" if record.outliers else ""),
    }
    if record.background is not None:
        lines["static"] = f"group {record.background} is the background"
    if record.misclassification_rate is not None:
        lines["error"] = f"{record.misclassification_rate:.2%} misclassified"
    if record.outlier_recall is not None:
        among_inliers = f"; {lines['error']} among the true inliers" if "error" in lines else ""
        lines["error"] = f"{record.total_error:.2%} total error{among_inliers}"
        precision = "" if record.outlier_precision is None else f", precision {record.outlier_precision:.0%}"
        lines["outliers"] = f"recall {record.outlier_recall:.0%}{precision}"
    if "masks_folder" in saved or record.jaccard is not None:
        scores = {"J": record.jaccard, "region F": record.region_f}
        if known := [f"{name} {100 * value:.1f}" for name, value in scores.items() if value is not None]:
            lines["score"] = f"{', '.join(known)}, of the masks"
    iterations = f"{record.iterations} iterations, " if record.iterations else ""
    lines["solver"] = f"{record.solver}, {iterations}{record.total_seconds:.3f} s"
    lines |= {name.partition("_")[0]: str(path) for name, path in saved.items()}
    return "\n".join(
        map(one_line, [f"{record.sequence}: {size}", *(f"  {key:9}{text}" for key, text in lines.items())])
    )
