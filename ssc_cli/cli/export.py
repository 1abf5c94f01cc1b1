"""ssc export"""

from pathlib import Path

import click

from ssc_cli.cli.messages import one_line, say
from ssc_cli.cli.run_options import tracks_output_options
from ssc_cli.errors import InputError, UsageError, some

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("paths", metavar="RUN.h5", nargs=-1, required=True, type=_PATH)
@click.option("--group", required=True, metavar="background|moving|N", help="The static scene, all movers, or a label.")
@tracks_output_options
@click.option("--input", "source", type=_PATH, metavar="FILE", help="The run's input, if it has moved.")
def export(paths: tuple[Path, ...], group: str, output: Path, force: bool, source: Path | None) -> None:
    """Save the tracks of one group of a run.

    \b
    Example:
      ssc export results/runs/drive.*.h5 --group background -o static.csv
    """
    import numpy as np

    from ssc_cli.model import Sequence, background_labels
    from ssc_cli.results import track_files
    from ssc_cli.results.run_file import read_run
    from ssc_cli.run_input import check_not_an_input, load_input

    path, *others = paths
    if others:  # A wildcard matches every run of its input.
        raise UsageError(f"export takes one run, not {len(paths)}; choose from: {some([*map(str, paths)], most=6)}")
    run = read_run(path, matrices=False)
    if run.labels is None or not run.record.frames:
        raise InputError(f"{path}: has no labelled tracks; name a finished run on tracks or a clip")
    # Release 0.1.0 stored no background. The largest group is the default for it.
    static = np.isin(run.labels, background_labels(run.record.background or 1, run.arrays))
    groups = {"background": static, "moving": ~static & (run.labels > 0)}
    if group.lower() in groups:
        chosen = groups[group.lower()]
    elif group.isdecimal():
        chosen = run.labels == int(group)
    else:
        raise UsageError(f"--group takes background, moving or a label, not '{group}'")
    if not chosen.any():
        raise InputError(f"{path}: no track is in group '{group}'; its labels run from 1 to {run.labels.max()}")
    check_not_an_input(output, run, source)
    track_files.prepare(output, force)
    sequence = load_input(run, source)
    assert isinstance(sequence, Sequence)
    track_files.save(sequence.take(np.flatnonzero(chosen)), output, run.labels[chosen])
    say(one_line(f"{output}: {chosen.sum():,} of {len(chosen):,} tracks"))
