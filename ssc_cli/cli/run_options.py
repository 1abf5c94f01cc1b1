"""The options that `segment` and `benchmark` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ssc_cli.cli.messages import be_quiet


def complete_solvers(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Completes the last name of a list too."""
    from ssc_cli.solvers import registry

    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in registry.names() if name.startswith(last)]


def _set_quiet(context: click.Context, parameter: click.Parameter, quiet: bool) -> None:
    if quiet:
        be_quiet()


quiet_option = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_set_quiet, help="Show no progress and no notices."
)

_OPTIONS = [
    click.option(
        "-k",
        "--motions",
        metavar="N|auto",
        help="The number of motions.  [default: as in the ground truth, or auto without one]",
    ),
    click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path, readable=False),
        metavar="DIR",
        default="results",
        show_default=True,
        help="The folder for results.",
    ),
    click.option("--config", metavar="FILE.toml", help="Settings from a file or a preset (paper, elhamifar-vidal)."),
    click.option(
        "--set",
        "assignments",
        metavar="KEY=VALUE",
        multiple=True,
        help="Change a setting of every chosen solver that has it, or of one (adm.rho=100). May be repeated.",
    ),
    click.option("--seed", type=int, metavar="N", help="The seed of all random choices.  [default: 0]"),
    quiet_option,
]


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
