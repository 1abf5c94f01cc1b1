"""ssc score"""

from contextlib import closing
from pathlib import Path
from typing import Literal

import click

from ssc_cli.cli.folder_contents import show_contents
from ssc_cli.cli.messages import ProgressBar, log
from ssc_cli.cli.read_options import read_options
from ssc_cli.cli.run_options import jobs_option, output_option, quiet_option
from ssc_cli.errors import UsageError
from ssc_cli.readers.options import ReadOptions


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--labels",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="It holds SEQUENCE.txt, .csv, .npy or .mat for each sequence, or SEQUENCE/ with a clip's masks.",
)
@click.option("--name", required=True, metavar="NAME", help="The method's name in the tables.")
@click.option("--labels-name", metavar="NAME", help="The variable or column that holds the labels.")
@click.option(
    "--labels-zero",
    type=click.Choice(["outlier", "group"]),
    help="What 0 means in the labels.  [default: as --zero-label]",
)
@output_option
@jobs_option
@quiet_option
@read_options
def score(
    paths: tuple[Path, ...],
    labels: Path,
    name: str,
    labels_name: str | None,
    labels_zero: Literal["outlier", "group"] | None,
    output: Path,
    jobs: int | None,
    reading: ReadOptions,
) -> int:
    """Score another program's labels, and store them as the runs of a solver.

    Each PATH is a sequence with ground truth, or a folder to search.

    \b
    Example:
      ssc score hopkins155/ --labels matlab_output/ --name gpca
    """
    if not name.strip():
        raise UsageError("--name is empty; give the method's name")

    from ssc_cli.batch.outside_labels import LabelFolder
    from ssc_cli.batch.planner import plan_scoring
    from ssc_cli.batch.runner import carry_out
    from ssc_cli.results.folder import OutputFolder

    given = LabelFolder(labels, labels_name, labels_zero or reading.zero_label)
    tasks, problems = plan_scoring(paths, reading, given, name.strip())
    for message in problems:
        log.error(message)
    if not tasks:
        return 1
    folder = OutputFolder(output)
    folder.prepare(merging=True)
    with closing(ProgressBar("run")) as runs_done:
        records = carry_out(tasks, folder, jobs, runs_done=runs_done)
    show_contents(folder, folder.merge(), own_runs=len(records))
    return int(bool(problems) or any(record.status != "ok" for record in records))
