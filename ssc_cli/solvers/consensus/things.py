"""Groups that fit a motion of their own, and so survive the search, but are no things: scenery, and parts of things."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import Energy
from ssc_cli.solvers.consensus.merging import merged

# Salience falls by this times the share of a group's tracks at the edge of the image, up to that share. So a thing
# with a sharp outline is never scenery, however much of it the edge cuts off.
EDGE_PENALTY, MOST_AT_EDGE = 6.0, 0.25
# Scenery has less salience than SALIENT, and OUTDONE less than some mover that is at least COMPARABLE in size.
SALIENT, OUTDONE, COMPARABLE = 0.7, 1.0, 0.15
LARGE = 0.2  # Of all moving tracks. A smaller group is spared: a distant car at the edge looks the same.
# A part's mean touch with its whole, and the most that it has of the whole's windows and of its tracks.
# Looser limits also take in a second person who stands beside the first.
TOUCHING, BRIEF, SMALL = 0.5, 0.5, 0.1


@dataclass
class _Mover:
    """Over the windows in which it has a motion."""

    shot: int = 0
    windows: int = 0
    size: int = 0
    at_edge: float = 0.0
    contrasts: list[float] = field(default_factory=list)
    """Where it touches the background: the squared difference in steps across that boundary, over its own variance."""
    touch: Counter[int] = field(default_factory=Counter)
    """With each other mover."""

    @property
    def salience(self) -> float:
        """Squares let the windows in which it moves outweigh those in which it waits."""
        sharpness = float(np.log(np.mean(self.contrasts or [np.inf])) / 2)
        return sharpness - EDGE_PENALTY * min(self.at_edge / self.size, MOST_AT_EDGE)


def only_things(energies: Sequence[Energy], labels: Array, backgrounds: dict[int, int]) -> Array:
    """The labels with scenery merged into the background, and parts into their wholes.

    `backgrounds` gives each background's shot.
    """
    movers = _movers(energies, labels, list(backgrounds))
    merges: dict[int, int] = {}
    for group in _scenery(movers):
        shot = movers.pop(group).shot
        merges[group] = next((other for other in backgrounds if backgrounds[other] == shot), group)
    for group in sorted(movers, key=lambda group: -movers[group].size):
        wholes = (other for other, _ in movers[group].touch.most_common() if other in movers)
        whole = next((other for other in wholes if _is_part(movers[group], other, movers)), group)
        merges[group] = merges.get(whole, whole)
    return merged(labels, merges)


def _scenery(movers: dict[int, _Mover]) -> list[int]:
    """Water, reflections and near static things run off the image, and have a fainter motion boundary than things."""
    found = []
    for group, mover in movers.items():
        if mover.salience < SALIENT:
            rivals = [other for other in movers.values() if other.shot == mover.shot]
            best = max(other.salience for other in rivals if other.contrasts and other.size >= COMPARABLE * mover.size)
            if mover.size > LARGE * sum(other.size for other in rivals) and mover.salience < best - OUTDONE:
                found.append(group)
    return found


def _is_part(part: _Mover, group: int, movers: dict[int, _Mover]) -> bool:
    """A limb stands out only now and then, and never away from its body. Another thing would come and go."""
    whole, touching = movers[group], part.touch[group] >= TOUCHING * part.windows
    return touching and part.windows <= BRIEF * whole.windows and part.size <= SMALL * whole.size


def _movers(energies: Sequence[Energy], labels: Array, backgrounds: list[int]) -> dict[int, _Mover]:
    movers: dict[int, _Mover] = defaultdict(_Mover)
    for energy in energies:
        window, (groups, grouping) = energy.window, energy.grouping_of(labels)
        between, static = energy.boundaries(grouping), np.isin(groups, backgrounds)
        contacts, slides, touch = between.contact @ static, between.slide @ static, between.touch()
        for place in np.flatnonzero(~static):
            mover, body = movers[int(groups[place])], grouping.bodies[place]
            mover.shot, mover.windows, mover.size = window.span.shot, mover.windows + 1, mover.size + body.size
            mover.at_edge += window.coverage * body.shape.at_edge
            if contacts[place]:
                mover.contrasts.append(np.exp(2 * slides[place] / contacts[place]) / body.motion.variance)
            mover.touch.update(dict(zip(groups[~static].tolist(), touch[place, ~static], strict=True)))
    return dict(movers)
