"""ssc report"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ssc_cli.cli.messages import log, say
from ssc_cli.cli.run_options import measure_option, only_option, quiet_option
from ssc_cli.errors import OutputError, UsageError, counted, some

if TYPE_CHECKING:
    from ssc_cli.evaluation.setups import Setup
    from ssc_cli.results.folder import Contents, OutputFolder

_WHERE = "results.csv, labels.csv, results.h5 and the summaries are in {}"


@click.command()
@click.argument("directory", metavar="[DIR]", default="results", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "latex", "csv"]),
    default="text",
    help="How to print the tables. Every form is saved in DIR too.",
)
@click.option(
    "--table", "kind", type=click.Choice(["methods", "ranking", "robustness"]), help="Print this table alone."
)
@only_option
@measure_option
@quiet_option
def report(directory: Path, style: str, kind: str | None, only: tuple[str, ...], measure: str | None) -> int:
    """Merge the runs in DIR, print their tables and write report.html.

    \b
    Examples:
      ssc report results
      ssc report results --format latex > table.tex
      ssc report results --table methods --only Mine --only adm --measure nmi
    """
    from ssc_cli.report.html import write_report
    from ssc_cli.results.folder import OutputFolder
    from ssc_cli.results.merged_files import REPORT

    folder = OutputFolder(directory)
    contents = read_runs(folder)
    # Printed first, since someone else's folder can still be looked at.
    say(_tables(contents, style, kind, only, measure))
    folder.prepare(merging=True)
    contents = folder.merge(with_report=write_report)
    warn_of_gaps(folder, contents)
    log.info(_WHERE.format(folder.path))
    if (page := folder.path / REPORT).exists():
        log.info(f"open {page} in a browser for charts and pictures")
    return int(bool(contents.damaged))


def read_runs(folder: OutputFolder) -> Contents:
    contents = folder.read()
    if not contents.runs:
        _warn_of_missing_runs(folder)
        if contents.superseded:
            raise OutputError(f"{folder.runs}: the input of every run has changed since; run them again")
        raise OutputError(contents.damaged[0] if contents.damaged else f"{folder.runs}: holds no runs yet")
    return contents


def chosen_setups(contents: Contents, only: Sequence[str]) -> list[Setup]:
    """In the order in which they were named; all of them if none was."""
    from ssc_cli.evaluation.setups import named, setups
    from ssc_cli.solvers.registry import ALIASES

    every = setups(contents.records)
    return list(dict.fromkeys(setup for text in only for setup in named(text, every, ALIASES))) or every


def show_contents(folder: OutputFolder, contents: Contents, own_runs: int) -> None:
    """Print the tables of a folder that a command has just added runs to."""
    say(_tables(contents))
    warn_of_gaps(folder, contents)
    log.info(_WHERE.format(folder.path))
    if (others := len(contents.runs) - own_runs) > 0:
        log.info(f"they cover every run in {folder.runs}, including {others} from other commands")


def warn_of_gaps(folder: OutputFolder, contents: Contents) -> None:
    """Say what the figures leave out."""
    for message in contents.damaged:
        log.error(message)
    if contents.source:
        log.info(f"read {contents.source}, as {folder.runs} has no runs; only those hold the tracks to draw")
    else:
        _warn_of_missing_runs(folder)
    if contents.superseded:
        runs = counted(contents.superseded, "run")
        log.info(f"left out {runs} whose input or code has changed since; their files stay in {folder.runs}")


def _tables(
    contents: Contents,
    style: str = "text",
    kind: str | None = None,
    only: Sequence[str] = (),
    measure: str | None = None,
) -> str:
    from ssc_cli.evaluation.measures import MEASURES
    from ssc_cli.results.summary_formats import as_csv, as_latex, as_markdown, as_text
    from ssc_cli.results.summary_tables import summary_tables

    setups = chosen_setups(contents, only)
    if style == "csv":
        if kind or measure:
            raise UsageError("--format csv has every figure; drop --table and --measure")
        labels = {setup.label for setup in setups}
        return as_csv([row for row in contents.summary if row.setup in labels]).removesuffix("\n")
    tables = summary_tables(setups, MEASURES.get(measure or ""), bool(only), kind)
    if kind and not tables:
        raise UsageError("these runs have no robustness table; make them with `ssc benchmark --perturb`")
    return {"text": as_text, "markdown": as_markdown, "latex": as_latex}[style](tables).removesuffix("\n")


def _warn_of_missing_runs(folder: OutputFolder) -> None:
    from ssc_cli.results.expected_runs import missing_runs

    if missing := missing_runs(folder):
        shards = [shard for shard in dict.fromkeys(missing.values()) if shard != "1/1"]
        where = f" from shard{'s' * (len(shards) > 1)} {', '.join(shards)}" if shards else ""
        log.warning(
            f"{len(missing)} planned runs are missing{where} ({some([*missing])}); "
            f"repeat the benchmark with --resume, or delete {folder.path / 'plans'} to give them up"
        )
