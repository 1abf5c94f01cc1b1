"""A third party's solver, which misbehaves on request."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssc_cli.jit import kernel
from ssc_cli.model import Solution
from ssc_cli.solvers.base import Solver, setting


@kernel
def spin():
    """Compiled code that never returns, and so never lets Python see a signal."""
    value = 0.5
    while value < 2.0:
        value = 3.9 * value * (1.0 - value)
    return value


@dataclass(frozen=True, kw_only=True)
class BySpeed(Solver):
    """Cuts the tracks into equal groups by how far they move."""

    seconds: float = setting(0.0, "How long to take.")
    fault: str = setting("none", "What goes wrong.", choices=("none", "raise", "die", "spin", "wait"))
    victim: int = setting(0, "The number of tracks at which it goes wrong; 0 for any.")
    gate: str = setting("", "A file that gets the id of the first process to reach the fault. Only that one waits.")

    def solve(self, problem):
        print("chatter from the solver")
        if self.victim in (0, len(problem.points)):
            self._misbehave()
        for step in range(10):
            problem.progress(step, 10)
            time.sleep(self.seconds / 10)
        distances = np.abs(problem.tracks[:, -1] - problem.tracks[:, 0]).sum(axis=1)
        return Solution(labels=distances.argsort().argsort() * problem.groups // len(distances))

    def _misbehave(self):
        if self.gate and not Path(self.gate).exists():
            Path(self.gate).write_text(str(os.getpid()))
            if self.fault == "wait":
                time.sleep(60)
        if self.fault == "raise":
            raise ZeroDivisionError("on\nrequest")
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "spin":
            spin()
