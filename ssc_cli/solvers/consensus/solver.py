"""The default solver: graphs propose groupings in each window of frames, and rigid motions refine, choose and join."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.errors import SolverError
from ssc_cli.model import Array, Problem, Solution
from ssc_cli.observations import Observations
from ssc_cli.solvers.base import Solver, setting
from ssc_cli.solvers.consensus.confidence import confidence, doubt, rival_agreement
from ssc_cli.solvers.consensus.energy import Energy, Weights
from ssc_cli.solvers.consensus.joining import clip_graph, join
from ssc_cli.solvers.consensus.labelling import Labeller
from ssc_cli.solvers.consensus.outputs import backgrounds, stored_maps
from ssc_cli.solvers.consensus.preference import preference_graph
from ssc_cli.solvers.consensus.proposals import Verdict, choose_grouping
from ssc_cli.solvers.consensus.sampling import draw_sample
from ssc_cli.solvers.consensus.schedule import Schedule, Span
from ssc_cli.solvers.consensus.window import Tolerance, Window
from ssc_cli.threads import Map, in_order

FEWEST_PROPOSALS = 2  # In each window of a long clip: one from each graph.
SHARED_SAMPLE = 0.6  # Each of several windows takes this share of `sample`, since a body has several chances.
MANY_TRACKS = 10_000  # One window with fewer is not worth threads.


@dataclass(frozen=True, kw_only=True)
class Consensus(Solver):
    """Graphs propose groupings in windows of frames; perspective motions refine them, choose and join them.

    Handles gaps, wrong tracks, people, two views, long clips, an unknown number of motions and millions of tracks.
    `iterations` counts the proposals in all windows, and the objective is the sum of the windows' energies.
    """

    source = "Ours (docs/consensus.md); the graphs follow Xu, Cheong and Li, CVPR 2018"
    needs_frames = handles_gaps = estimates_motions = True

    agreement: int = setting(2, "proposals that must agree on the best grouping; twice as many if in doubt", at_least=1)
    max_iterations: int = setting(8, "cap on the proposals, which a clip's windows share", at_least=1)
    cut_cost: float = setting(69.0, "energy of each unit of graph weight between two groups", at_least=0)
    entropy_cost: float = setting(0.6, "energy of each nat that the labels take to write down", at_least=0)
    motion_cost: float = setting(17.0, "energy of each motion; raise it for -k auto to find fewer", at_least=0)
    noise_floor: float = setting(0.7, "share of the scene's noise variance below which a fit earns no more", at_least=0)
    model_error: float = setting(0.012, "share of a step that lens and tracker may put off the model", at_least=0)
    outlier_ratio: float = setting(7.0, "an outlier's error is at least this many times a typical track's", above=1)
    search_steps: int = setting(10, "frames are skipped so that a long track makes this many steps", at_least=1)
    final_steps: int = setting(30, "the same for a second measurement of tracks whose label is in doubt", at_least=1)
    sample: int = setting(
        800, "tracks per frame that the search studies; the rest are labelled afterwards", at_least=20
    )

    def solve(self, problem: Problem) -> Solution:
        if len(problem) == 1:
            return Solution(labels=np.zeros(1, int))
        tracks = problem.observations
        schedule = Schedule(tracks)
        spans = list(schedule.spans(self.search_steps))
        each = partial(in_order, threads=problem.threads if len(spans) > 1 or len(tracks) > MANY_TRACKS else 1)
        energies, verdicts = self._search_windows(problem, tracks, spans, each)
        windows, graph = [energy.window for energy in energies], clip_graph(energies, len(tracks))
        sampled = join(energies, [verdict.grouping.labels for verdict in verdicts], graph, problem.motions, each)
        labeller = Labeller(
            tracks, schedule, sampled, self.final_steps / self.search_steps, self.outlier_ratio, problem.colours
        )
        found = labeller.label(windows, graph, each)
        agreed = rival_agreement(windows, verdicts, found.labels)
        used = np.unique(found.labels[found.labels >= 0])
        still = [group for group in backgrounds(windows, sampled) if group in used]
        frames, maps = stored_maps(windows, sampled, used)
        history = np.concatenate([verdict.energies for verdict in verdicts])
        return Solution(
            labels=np.where(found.unplaced, -1, used.searchsorted(found.labels)),
            confidence=confidence(found, agreed, windows, still),
            affinity=graph if 2 * np.count_nonzero(sampled >= 0) >= len(tracks) else None,
            iterations=len(history),
            # Several windows make too few proposals each to agree; they check each other.
            converged=len(verdicts) > 1 or verdicts[0].agreed,
            objective=sum(energy(verdict.grouping) for energy, verdict in zip(energies, verdicts, strict=True)),
            history={"energy": history} if len(verdicts) == 1 else {},
            background=int(used.searchsorted(still[0])) if still else None,
            warning=doubt(agreed[sampled >= 0]),
            arrays={"motion_frames": frames},
            group_arrays={"motion_maps": maps, "is_background": np.isin(used, still)},
        )

    def graphs(self, steps: Array, rng: np.random.Generator) -> list[csr_array]:
        """Local affine maps find compact bodies; homographies over the whole image hold a deep background together."""
        return [
            preference_graph(steps, homographies=False, locality=12, rng=rng),
            preference_graph(steps, homographies=True, locality=1, rng=rng),
        ]

    def _search_windows(
        self, problem: Problem, tracks: Observations, spans: list[Span], each: Map
    ) -> tuple[list[Energy], list[Verdict]]:
        weights = Weights(self.cut_cost, self.entropy_cost, self.motion_cost)
        cap = max(min(FEWEST_PROPOSALS, self.max_iterations), self.max_iterations // max(1, len(spans)))
        per_frame = self.sample if len(spans) == 1 else int(SHARED_SAMPLE * self.sample)

        def search(number: int, span: Span) -> tuple[Energy, Verdict] | None:
            rng = np.random.default_rng([problem.seed, number])  # So that the order of the work does not matter.
            sample = draw_sample(tracks, span, per_frame)
            if len(sample.tracks) < 2:
                return None
            window = Window(span, sample, Tolerance(self.noise_floor, self.model_error), rng)
            graphs = self.graphs(window.steps, rng)
            energy = Energy(window, sum(graphs[1:], graphs[0]) / len(graphs), weights)
            motions = problem.motions and min(problem.motions, len(window))
            verdict = choose_grouping(energy, graphs, motions, self.agreement, cap, rng)
            window.keep_only(verdict.grouping.bodies)
            return energy, verdict

        found = []
        for done, searched in enumerate(each(search, range(len(spans)), spans), 1):
            found += [searched] if searched else []
            problem.progress(done, len(spans) + 1)  # The last step is the joining and labelling.
        if not found:
            raise SolverError("hardly any track is seen in two frames running; try --solver active-set")
        return [energy for energy, _ in found], [verdict for _, verdict in found]
