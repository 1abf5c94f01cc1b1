"""ssc benchmark"""

import re
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ssc_cli.cli.folder_contents import show_contents
from ssc_cli.cli.messages import ProgressBar, log, say
from ssc_cli.cli.read_options import read_options
from ssc_cli.cli.run_options import complete_solvers, run_options
from ssc_cli.errors import UsageError
from ssc_cli.readers.options import ReadOptions

_MOST_SHARDS = 100_000


def _parse_shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= _MOST_SHARDS:
        raise click.BadParameter(f"give I/N, with I from 1 to N and N at most {_MOST_SHARDS}, not '{text}'.")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--solvers",
    "--solver",
    metavar="A,B,...",
    shell_complete=complete_solvers,
    help="Names from `ssc solvers`, or your own as FILE.py:Class.",
)
@click.option("--seeds", type=int, metavar="N", help="Run with seeds 0 to N - 1, for a mean and a spread.")
@click.option(
    "--perturb",
    metavar="KIND=LEVELS",
    multiple=True,
    help="Add noise (in the input's unit), gaps or outliers (as shares), as in noise=0,1,2. May be repeated.",
)
@click.option(
    "--whole/--brief",
    default=None,
    help="Store each run's affinity, history and other arrays, or not.  [default: brief in a sweep]",
)
@click.option("--masks", is_flag=True, help="For a clip, also save each run's masks.")
@click.option("--overlay", is_flag=True, help="For a clip, also save each run's overlay video.")
@click.option("--resume", is_flag=True, help="Keep the runs that have finished, and do the rest.")
@click.option("--shard", metavar="I/N", callback=_parse_shard, help="Do part I of N only; `ssc report` merges.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@run_options
@read_options
def benchmark(
    paths: tuple[Path, ...],
    jobs: int | None,
    whole: bool | None,
    masks: bool,
    overlay: bool,
    resume: bool,
    shard: tuple[int, int] | None,
    scheduler: str | None,
    output: Path,
    reading: ReadOptions,
    **flags: Any,
) -> int:
    """Run solvers on many sequences and print a table.

    Each PATH is a file of tracks, a clip, or a folder to search.

    \b
    Examples:
      ssc benchmark hopkins155/ --solvers adm,adaptive
      ssc benchmark hopkins155/ --config paper -o paper-results
      ssc benchmark hopkins155/ --solvers mine.py:Mine --set weight=0.1,1,10
      ssc benchmark hopkins155/ --perturb noise=0,1,2 --seeds 5
      ssc benchmark hopkins155/ --shard 3/8 --resume
    """
    from ssc_cli.batch.settings import resolve

    if scheduler is not None and jobs is not None:
        raise UsageError("--jobs does not go with --scheduler, where the cluster's workers decide; drop one")
    request = resolve(**flags, table=reading.table)

    from ssc_cli.batch.planner import plan, plan_name, split
    from ssc_cli.batch.runner import carry_out, log_warnings
    from ssc_cli.results.expected_runs import write_plan
    from ssc_cli.results.folder import MASKS, OVERLAY, OutputFolder

    folder = OutputFolder(output)
    folder.prepare(merging=shard is None)
    tasks, problems = plan(paths, reading, request, not request.is_sweep if whole is None else whole)
    for message in problems:
        log.error(message)
    if not tasks:
        return 1
    place, count = shard or (1, 1)
    shards = split(tasks, count)
    plan_file = write_plan(folder, plan_name(tasks, count), [[task.run for task in part] for part in shards], place)

    clip_files = [MASKS] * masks + [OVERLAY] * overlay
    with closing(ProgressBar("run")) as runs_done, closing(ProgressBar("step")) as steps_done:
        records = carry_out(shards[place - 1], folder, jobs, scheduler, resume, runs_done, steps_done, clip_files)
    log_warnings(records, request.stops_at_cap)
    failures = sum(record.status != "ok" for record in records)

    if shard is not None:
        say(f"shard {place}/{count}: {len(records) - failures} of its {len(records)} runs are in {folder.runs}")
        log.info(f"when every shard has ended, merge them with: ssc report {output}")
    else:
        plan_file.unlink(missing_ok=True)
        show_contents(folder, folder.merge(), own_runs=len(records))
    return int(bool(failures or problems))
