"""Reading an output folder and printing its tables, for every command that does so."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ssc_cli.cli.messages import log, say
from ssc_cli.errors import OutputError, UsageError, counted, some

if TYPE_CHECKING:
    from ssc_cli.evaluation.setups import Setup
    from ssc_cli.results.folder import Contents, OutputFolder

WHERE = "results.csv, labels.csv, results.h5 and the summaries are in {}"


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
    say(tables_text(contents))
    warn_of_omissions(folder, contents)
    log.info(WHERE.format(folder.path))
    if (others := len(contents.runs) - own_runs) > 0:
        log.info(f"they cover every run in {folder.runs}, including {others} from other commands")


def warn_of_omissions(folder: OutputFolder, contents: Contents) -> None:
    """Say which runs the tables leave out."""
    for message in contents.damaged:
        log.error(message)
    if contents.source:
        log.info(f"read {contents.source}, as {folder.runs} has no runs; it holds no tracks to draw")
    else:
        _warn_of_missing_runs(folder)
    if contents.superseded:
        runs = counted(contents.superseded, "run")
        log.info(f"left out {runs} whose input or code has changed since; their files stay in {folder.runs}")


def tables_text(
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
