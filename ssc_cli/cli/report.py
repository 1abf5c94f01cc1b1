"""ssc report"""

from __future__ import annotations

from pathlib import Path

import click

from ssc_cli.cli.folder_contents import WHERE, read_runs, tables_text, warn_of_omissions
from ssc_cli.cli.messages import log, say
from ssc_cli.cli.run_options import measure_option, only_option, quiet_option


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
    # Printed before anything is written, so that a read-only folder still gives its tables.
    say(tables_text(contents, style, kind, only, measure))
    folder.prepare(merging=True)
    contents = folder.merge(with_report=write_report)
    warn_of_omissions(folder, contents)
    log.info(WHERE.format(folder.path))
    if (page := folder.path / REPORT).exists():
        log.info(f"open {page} in a browser for charts and pictures")
    return int(bool(contents.damaged))
