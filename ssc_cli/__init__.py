"""Motion segmentation of videos and feature trajectories.

    import ssc_cli

    sequence = ssc_cli.load("cars1_truth.mat")
    labels = ssc_cli.segment(sequence).labels

Each name is imported when it is first used, so that the command line starts without NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0.dev0"

_EXPORTS = {
    "api": ("from_array", "from_dataframe", "load", "plot", "score", "segment", "track"),
    "batch.python_benchmark": ("benchmark",),
    "clip_segmentation": ("ClipSegmentation",),
    "errors": ("InputError", "MissingExtraError", "OutputError", "SolverError", "SscError", "UsageError"),
    "model": ("Problem", "Score", "Segmentation", "Sequence", "Solution", "Table"),
    "results.run_file": ("StoredRun", "read_run"),
    "simulation": ("simulate",),
    "solvers.base": ("Solver", "setting"),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from ssc_cli.api import from_array as from_array
    from ssc_cli.api import from_dataframe as from_dataframe
    from ssc_cli.api import load as load
    from ssc_cli.api import plot as plot
    from ssc_cli.api import score as score
    from ssc_cli.api import segment as segment
    from ssc_cli.api import track as track
    from ssc_cli.batch.python_benchmark import benchmark as benchmark
    from ssc_cli.clip_segmentation import ClipSegmentation as ClipSegmentation
    from ssc_cli.errors import InputError as InputError
    from ssc_cli.errors import MissingExtraError as MissingExtraError
    from ssc_cli.errors import OutputError as OutputError
    from ssc_cli.errors import SolverError as SolverError
    from ssc_cli.errors import SscError as SscError
    from ssc_cli.errors import UsageError as UsageError
    from ssc_cli.model import Problem as Problem
    from ssc_cli.model import Score as Score
    from ssc_cli.model import Segmentation as Segmentation
    from ssc_cli.model import Sequence as Sequence
    from ssc_cli.model import Solution as Solution
    from ssc_cli.model import Table as Table
    from ssc_cli.results.run_file import StoredRun as StoredRun
    from ssc_cli.results.run_file import read_run as read_run
    from ssc_cli.simulation import simulate as simulate
    from ssc_cli.solvers.base import Solver as Solver
    from ssc_cli.solvers.base import setting as setting
else:  # Hidden from type checkers, which would otherwise accept any name.
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
