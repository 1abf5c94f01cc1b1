"""ssc compare"""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssc_cli.cli.folder_contents import chosen_setups, read_runs, warn_of_omissions
from ssc_cli.cli.messages import log, one_line, say
from ssc_cli.cli.run_options import measure_option, quiet_option
from ssc_cli.errors import MissingExtraError, UsageError, counted, some, unknown_name
from ssc_cli.figures import require_matplotlib

if TYPE_CHECKING:
    from ssc_cli.evaluation.comparison import Comparison, Pair
    from ssc_cli.evaluation.setups import Setup
    from ssc_cli.results.folder import Contents, OutputFolder

_LISTED, _DRAWN, _MOST_DRAWN = 8, 4, 20


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@measure_option
@click.option("--sequences", metavar="A,B,...", help="Those to draw.  [default: the four that differ most]")
@click.option(
    "--format", "kind", type=click.Choice(["png", "pdf", "svg"], False), default="png", help="Of the figures."
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="DIR", help="For them.  [default: DIR/compare]"
)
@quiet_option
def compare(
    directory: Path, first: str, second: str, measure: str | None, sequences: str | None, kind: str, output: Path | None
) -> None:
    """Compare two setups in DIR, sequence by sequence.

    A and B are solvers, with as many of their settings as tell them from the others.

    \b
    Examples:
      ssc compare results consensus adm
      ssc compare results Mine,weight=0.1 lsr --format pdf
    """
    from ssc_cli.evaluation.comparison import Comparison
    from ssc_cli.evaluation.measures import MEASURES, main_measure
    from ssc_cli.evaluation.setups import published_part
    from ssc_cli.results.folder import OutputFolder

    folder = OutputFolder(directory)
    contents = read_runs(folder)
    ours, theirs = published_part([_one_setup(contents, first), _one_setup(contents, second)])
    if ours.label == theirs.label:
        raise UsageError(f"A and B are both '{ours.label}'; name two setups")
    comparison = Comparison.of(
        ours, theirs, MEASURES[measure] if measure else main_measure(ours.records + theirs.records)
    )
    drawn = comparison.pairs[:_DRAWN] if sequences is None else _named_pairs(comparison, sequences)
    say(_describe(comparison))
    warn_of_omissions(folder, contents)
    if comparison.unpaired:
        left_out = counted(len(comparison.unpaired), "sequence")
        log.warning(f"left out {left_out} that only one scored ({some(comparison.unpaired)})")
    try:
        require_matplotlib()
    except MissingExtraError as error:
        log.info(f"no figures: {error}")
    else:
        _draw(comparison, [] if contents.source else drawn, folder, output or directory / "compare", kind)


def _one_setup(contents: Contents, text: str) -> Setup:
    from ssc_cli.evaluation.setups import least_perturbed, listing

    setup, *others = least_perturbed(chosen_setups(contents, [text]))
    if others:
        raise UsageError(f"'{text}' fits {1 + len(others)} setups; name one of {listing([setup, *others])}")
    return setup


def _named_pairs(comparison: Comparison, sequences: str) -> list[Pair]:
    names, known = [name.strip() for name in sequences.split(",")], {pair.input[0] for pair in comparison.pairs}
    for name in names:
        if name not in known:
            raise unknown_name("sequence", name, known)
    if len(names) > _MOST_DRAWN:
        raise UsageError(f"one figure holds at most {_MOST_DRAWN} sequences, not {len(names)}")
    return [pair for name in names for pair in comparison.pairs if pair.input[0] == name]


def _describe(comparison: Comparison) -> str:
    from ssc_cli.evaluation.comparison import tally
    from ssc_cli.results.summary_formats import as_text
    from ssc_cli.results.summary_tables import comparison_table

    leads = {"sequences": [pair.lead for pair in comparison.pairs], "scenes": comparison.scene_leads()}
    lines = [one_line(f"{comparison.first.label} against {comparison.second.label}")]
    for unit, values in leads.items():
        lines.append("  {:,} {}: {} wins, {} ties, {} losses".format(len(values), unit, *tally(values)))
    lines.append(f"  p = {comparison.p_value():.3g} (Wilcoxon signed-rank test, two-sided, paired by scene)")
    return "\n".join([*lines, "", as_text([comparison_table(comparison, _LISTED)]).rstrip()])


def _draw(comparison: Comparison, drawn: list[Pair], folder: OutputFolder, output: Path, kind: str) -> None:
    from ssc_cli.figures.comparison import draw_beside_truth, draw_scatter
    from ssc_cli.figures.page import encode
    from ssc_cli.results.files import make_folder, write_files
    from ssc_cli.results.run_file import read_run

    labels = [comparison.first.label, comparison.second.label]
    runs = [
        [read_run(folder.run_path(run.run), matrices=False, tracks=False) for run in comparison.runs(pair)]
        for pair in drawn
    ]
    figures = {"scatter": draw_scatter(comparison)}
    # Another program's masks are scored without tracks, so there are no labels to draw.
    if labelled := [both for both in runs if all(run.truth is not None for run in both)]:
        figures["labels"] = draw_beside_truth(labelled, labels)
    stem = "-vs-".join(re.sub(r"[^\w.=-]+", "_", label).strip("_.")[:80] for label in labels)
    files = {output / f"{stem}.{name}.{kind}": encode(figure, kind) for name, figure in figures.items()}
    make_folder(output)
    write_files(files)
    say("\n".join(["", *(one_line(str(path)) for path in files)]))
