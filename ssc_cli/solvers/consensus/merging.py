"""Merging a clip's groups by the evidence of every window that they share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import Energy, attachment_prices, background_of
from ssc_cli.solvers.consensus.search import Search, likely_pairs
from ssc_cli.threads import Map

# The most that one window can count for merging a mover into the background, since things may stand still.
STANDING = 20.0
# A group is merged with one that follows it if its tracks that suit the other outnumber the rest by more than this.
HANDOVER = 2.5
REAPPEARING = 50.0  # With k given: the cost of merging two groups that are never seen together.
NEW_SHOT = 1e9  # The same across a cut, which is done only if there are more shots than motions.
Pair = tuple[int, int]


class _View:
    """The clip's groups as one window sees them."""

    def __init__(self, energy: Energy, labels: Array) -> None:
        self.energy, self.own = energy, labels[energy.window.tracks]
        groups, grouping = energy.grouping_of(labels)
        self.groups: list[int] = groups.tolist()
        self.local, self.bodies = grouping
        # The clip's labels were not fitted to this window's graph, so their own cut would be unfairly large.
        between = energy.boundaries(grouping._replace(labels=Search(energy).reassigned(grouping)))
        self.prices = energy.cut_prices(between) + attachment_prices(between, self.bodies)
        pairs = likely_pairs(grouping, between.cut) if len(groups) > 1 else []
        self.pairs = [(self.groups[a], self.groups[b]) for a, b in pairs]

    def rise(self, pair: Pair) -> float:
        a, b = map(self.groups.index, pair)
        rise = self.energy.rise(self.bodies, (a, b), (self.local == a) | (self.local == b)) - self.prices[a, b]
        return max(rise, -STANDING) if background_of(self.bodies) in (a, b) else rise

    def handovers(self) -> Iterator[tuple[Pair, int]]:
        """For a group with too few tracks to have a motion here: those that suit another group, less the rest."""
        loose = self.local == len(self.groups)
        if loose.any():
            suited = np.argmin([body.costs[loose] for body in self.bodies], axis=0)
            for group in np.unique(self.own[loose]).tolist():
                counts = np.bincount(suited[self.own[loose] == group], minlength=len(self.groups))
                for other, count in zip(self.groups, counts.tolist(), strict=True):
                    yield (min(group, other), max(group, other)), 2 * count - counts.sum()


def merge_groups(energies: Sequence[Energy], labels: Array, motions: int | None, each: Map) -> Array:
    """Merge while that lowers the energy, or with `motions` given, until that many groups are left."""
    while True:
        views: list[_View] = list(each(partial(_View, labels=labels), energies))
        windows: dict[int, set[int]] = defaultdict(set)
        for place, view in enumerate(views):
            for group in view.groups:
                windows[group].add(place)
        surplus = len(windows) - (motions or 1)
        ranked = sorted((cost, pair) for pair, cost in _costs(views, windows, bool(motions), each).items())
        merges = _disjoint(ranked, windows, surplus, bool(motions))
        if not merges:
            return labels
        labels = merged(labels, merges)


def merged(labels: Array, merges: dict[int, int]) -> Array:
    """The labels after these merges, given as {group that goes: group that stays}. -1 stays -1."""
    target = np.append(np.arange(labels.max() + 1), -1)
    target[list(merges)] = list(merges.values())
    return target[labels]


def _costs(views: list[_View], windows: dict[int, set[int]], forced: bool, each: Map) -> dict[Pair, float]:
    """What merging would cost, for the pairs that are worth trying."""
    costs: dict[Pair, float] = {}
    for view in views:
        for pair, suited in view.handovers():
            if not windows[pair[0]] & windows[pair[1]]:
                costs[pair] = costs.get(pair, HANDOVER) - suited
    costs = {pair: cost for pair, cost in costs.items() if cost < 0}

    asked: list[list[Pair]] = [[] for _ in views]
    for pair in sorted({pair for view in views for pair in view.pairs}):
        for place in windows[pair[0]] & windows[pair[1]]:
            asked[place].append(pair)
    rises = defaultdict(list)
    for answers in each(lambda view, pairs: [(pair, view.rise(pair)) for pair in pairs], views, asked):
        for pair, rise in answers:
            rises[pair].append(rise)
    costs |= {pair: _over_the_clip(values) for pair, values in rises.items()}
    return (dict(_successors(views, windows)) if forced else {}) | costs


def _over_the_clip(rises: list[float]) -> float:
    """Differences add up, but likeness grows only as a square root: a car that waits does not become background."""
    alike = [rise for rise in rises if rise < 0]
    against = sum(rise for rise in rises if rise > 0)
    cost = against + sum(alike) / max(1, len(alike)) ** 0.5
    return cost if cost > 0 else cost / (1 + against)  # Merges that no window opposes come first.


def _successors(views: list[_View], windows: dict[int, set[int]]) -> Iterator[tuple[Pair, float]]:
    """Each group with the first one that appears after it has gone."""
    lives = sorted((min(places), max(places), group) for group, places in windows.items() if places)
    firsts = np.array([life[0] for life in lives])
    for _, last, group in lives:
        if (place := firsts.searchsorted(last, "right")) < len(lives):
            first, _, later = lives[place]
            same_shot = views[first].energy.window.span.shot == views[last].energy.window.span.shot
            yield (min(group, later), max(group, later)), (REAPPEARING if same_shot else NEW_SHOT) + first - last


def _disjoint(
    ranked: list[tuple[float, Pair]], windows: dict[int, set[int]], most: int, forced: bool
) -> dict[int, int]:
    """The cheapest merges that do not affect each other's cost, as {group that goes: group that stays}.

    Doing many at once keeps the number of rounds independent of the clip's length.
    """
    merges: dict[int, int] = {}
    offered: set[int] = set()
    changed: dict[int, set[int]] = defaultdict(set)
    least = ranked[0][0] if ranked else 0.0
    for cost, pair in ranked:
        # A merge that raises the energy is made only with k given, once no cheaper kind is left, and for at most half
        # of the surplus at a time.
        cheaper_kind_left = least < 0 or least < NEW_SHOT <= cost
        if len(merges) >= most or (cost >= 0 and (not forced or cheaper_kind_left or 2 * len(merges) >= most)):
            break
        kept, gone = sorted(pair, key=lambda group: -len(windows[group]))
        cheapest_for_one = not offered.issuperset(pair)
        offered.update(pair)
        affected = merges.keys() & pair or gone in changed or changed.get(kept, set()) & windows[gone]
        if cheapest_for_one and not affected:
            merges[gone] = kept
            changed[kept] |= windows[gone]
    return merges
