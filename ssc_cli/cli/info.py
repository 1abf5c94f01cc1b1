"""ssc info: what a file holds and how it was read."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ssc_cli.cli.messages import log, one_line, say
from ssc_cli.cli.read_options import read_options
from ssc_cli.errors import InputError
from ssc_cli.readers import ReadOptions, clips, load, members, sequence_name
from ssc_cli.readers.discovery import find_inputs_in_each
from ssc_cli.readers.failures import naming

if TYPE_CHECKING:
    from ssc_cli.model import Sequence, Table

_SHOWN_AS_NONE = ("gaps", "true_motions", "true_masks")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each sequence.")
@read_options
def info(files: tuple[Path, ...], as_json: bool, reading: ReadOptions) -> None:
    """Show what a file or a clip holds and how it was read.

    A folder is searched as `ssc segment` searches it.

    \b
    Examples:
      ssc info hopkins155/cars1/cars1_truth.mat
      ssc info tracks.npy --axes F,N,2 --truth labels.txt
    """
    inputs, problems = find_inputs_in_each(files, reading)
    for message in problems:
        log.error(message)
    failed, shown = bool(problems), False
    for path in inputs:
        for member in members(path, reading):
            try:
                found = _clip_facts(path, member) if clips.is_clip(path) else _facts(load(path, member))
                facts = {"file": click.format_filename(path), **found}
            except InputError as error:
                log.error("%s", error)
                failed = True
                continue
            say(json.dumps(facts) if as_json else "\n" * shown + _as_text(facts))
            shown = True
    if failed:
        raise click.exceptions.Exit(1)


def _facts(dataset: Sequence | Table) -> dict[str, Any]:
    import numpy as np

    from ssc_cli.prepare.adapters import adapt

    facts = {"sequence": click.format_filename(dataset.name), **dataset.notes, **adapt(dataset).facts()}
    facts["true motions"] = dataset.true_motions
    if (truth := dataset.truth) is not None:
        facts["group sizes"] = sorted(np.unique(truth[truth > 0], return_counts=True)[1].tolist(), reverse=True)
        facts |= {"outliers": int((truth == 0).sum()), "unlabelled": int((truth < 0).sum())}
    return {name.replace(" ", "_"): value for name, value in facts.items()}


def _clip_facts(path: Path, reading: ReadOptions) -> dict[str, Any]:
    """The clip is not tracked, so that the answer is quick."""
    with naming(path, may_be_folder=True):
        clip = clips.open_clip(path, reading)
        masks = clips.open_true_masks(path, reading, clip)
    return {
        "sequence": click.format_filename(sequence_name(path)),
        "layout": "video" if clips.is_video(path) else "folder of frames",
        "frames": len(clip.numbers),
        "frame_numbers": f"{clip.numbers[0]} to {clip.numbers[-1]}",
        "image_size": "{} x {}".format(*clip.size),
        "true_masks": len(masks or ()),
        "masks_from": click.format_filename(reading.truth or clips.find_true_masks(path) or "") if masks else None,
    }


def _as_text(facts: dict[str, Any]) -> str:
    shown = {name: value for name, value in facts.items() if value not in (0, None) or name in _SHOWN_AS_NONE}
    if "true_motions" in facts:
        shown["true_motions"] = facts["true_motions"] or "unknown (no ground truth)"
    if "gaps" in facts:
        shown["gaps"] = f"{facts['gaps']:.1%}" if facts["gaps"] else "none"
        shown |= {name: "{:.6g} to {:.6g}".format(*facts[name]) for name in ("x_range", "y_range")}
    if sizes := facts.get("group_sizes"):
        shown["group_sizes"] = ", ".join(map(str, sizes[:20])) + ", ..." * (len(sizes) > 20)
    return "\n".join(one_line(f"{name.replace('_', ' '):<14}{value}") for name, value in shown.items())
