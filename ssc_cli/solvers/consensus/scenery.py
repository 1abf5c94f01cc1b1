"""Groups that move but are no things: water, reflections, and parts of the static scene that stand near the camera.

Each fits a motion of its own, so the energy keeps it. But a thing has a motion boundary all around it, whereas these
run off the image or fade into the background.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import Energy
from ssc_cli.solvers.consensus.outputs import backgrounds

BEST_WINDOWS = 6  # A group is judged where it stands out most, since a thing may stand still for the rest.
EDGE_PENALTY, OUTLINE_PENALTY = 8.0, 3.0  # Times its share of tracks at the image's edge, and on its own outline.
# Scenery has less salience than SALIENT, and OUTDONE less than some mover that is at least COMPARABLE in size.
SALIENT, OUTDONE, COMPARABLE = 0.5, 1.75, 0.25


@dataclass
class _Mover:
    """With an entry in the lists for each window in which it touches the background."""

    sizes: list[int] = field(default_factory=list)
    contrasts: list[float] = field(default_factory=list)
    """The logarithm of the difference in steps across that boundary, in units of the noise."""
    penalties: list[float] = field(default_factory=list)
    ties: Counter[int] = field(default_factory=Counter)
    """To each other group: their contact, the stronger the less they slide past each other."""

    def salience(self, largest: int) -> float:
        """The penalties shrink with its size, because a small thing is mostly outline, and may well be at the edge."""
        contrasts, penalties = np.array(self.contrasts), np.array(self.penalties)
        best = np.argsort(penalties - contrasts)[:BEST_WINDOWS]
        scores = contrasts - (sum(self.sizes) / largest) ** 0.5 * penalties
        return float(np.average(scores[best], weights=np.take(self.sizes, best)))


def without_scenery(energies: Sequence[Energy], labels: Array) -> Array:
    """The labels with each such group merged into the one that it is most tied to, usually the background."""
    if labels.max() < 2:
        return labels
    still = backgrounds([energy.window for energy in energies], labels)
    movers = _movers(energies, labels, still)
    sizes = np.array([sum(mover.sizes) for mover in movers.values()])
    saliences = np.array([mover.salience(sizes.max()) for mover in movers.values()])
    scenery = [
        group
        for group, size, salience in zip(movers, sizes, saliences, strict=True)
        if salience < min(SALIENT, saliences[sizes >= COMPARABLE * size].max() - OUTDONE)
    ]
    target = np.append(np.arange(labels.max() + 1), -1)
    for group in scenery:
        target[group] = next(other for other, _ in movers[group].ties.most_common() if other not in scenery)
    return target[labels]


def _movers(energies: Sequence[Energy], labels: Array, still: list[int]) -> dict[int, _Mover]:
    movers: dict[int, _Mover] = defaultdict(_Mover)
    for energy in energies:
        window, (groups, grouping) = energy.window, energy.grouping_of(labels)
        between, static = energy.boundaries(grouping), np.isin(groups, still)
        for place in np.flatnonzero(~static & between.contact[:, static].any(axis=1)):
            mover, body, contact = movers[groups[place]], grouping.bodies[place], between.contact[place]
            contrasts = between.slide[place] / (contact + 1e-9) - np.log(window.noise) / 2
            mover.sizes.append(body.size)
            mover.contrasts.append(np.average(contrasts[static], weights=contact[static]))
            penalty = EDGE_PENALTY * body.shape.at_edge + OUTLINE_PENALTY * contact.sum()
            mover.penalties.append(window.coverage * penalty / body.size)
            mover.ties.update(dict(zip(groups.tolist(), contact * np.exp(-contrasts), strict=True)))
    return movers
