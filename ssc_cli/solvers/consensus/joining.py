"""The windows' groupings, joined into groups that last as long as their things are in view."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.energy import Energy
from ssc_cli.solvers.consensus.merging import merge_groups
from ssc_cli.solvers.consensus.occlusion import rejoined
from ssc_cli.solvers.consensus.outputs import backgrounds
from ssc_cli.solvers.consensus.things import only_things
from ssc_cli.solvers.consensus.voting import Block, evidence, summed, vote
from ssc_cli.threads import Map

SPLIT = 8  # Tracks that must leave a group together to start a new one.
CARRIERS = 3  # Tracks that must be seen again to carry a label on to the new tracks beside them.
SPREADING = 3  # Rounds in which new tracks take the labels of linked ones.
JOINING_ROUNDS = 2


def clip_graph(energies: Sequence[Energy], size: int) -> csr_array:
    """The windows' graphs, added up over all the problem's tracks."""
    links = ((energy.window.tracks, energy.graph.tocoo()) for energy in energies)
    return summed((Block(tracks[graph.row], tracks[graph.col], graph.data) for tracks, graph in links), (size, size))


def join(energies: Sequence[Energy], local: Sequence[Array], graph: csr_array, motions: int | None, each: Map) -> Array:
    """A label for every track that some window sampled, and -1 for the others."""
    labels, unused = np.full(graph.shape[0], -1), 0
    for energy, own in zip(energies, local, strict=True):
        tracks = energy.window.tracks
        labels[tracks] = _carried_on(labels[tracks], own, energy.graph, unused)
        unused = max(unused, labels[tracks].max() + 1)
    for _ in range(JOINING_ROUNDS if len(energies) > 1 else 0):
        labels = merge_groups(energies, _reassigned(energies, labels, graph, each), motions, each)
        for energy in energies:
            energy.window.keep_only(energy.window.bodies_of(labels)[1])
    return labels if motions else _things(energies, labels)


def _things(energies: Sequence[Energy], labels: Array) -> Array:
    """What the whole clip shows of a group, and no window does. It takes two movers to compare."""
    if labels.max() < 2:
        return labels
    windows = [energy.window for energy in energies]
    still = backgrounds(windows, labels)
    return only_things(energies, rejoined(windows, labels, list(still)), still)


def _carried_on(earlier: Array, local: Array, graph: csr_array, unused: int) -> Array:
    """One window's tracks, labelled so that no group holds tracks that this or an earlier window keeps apart.

    `earlier` has -1 for tracks met for the first time. New groups get labels from `unused` on.
    """
    labels, known = earlier.copy(), earlier >= 0
    carries = np.zeros(len(labels), bool)
    for group in np.unique(earlier[known]):
        sizes = np.bincount(local[earlier == group])
        for part in np.flatnonzero(sizes):
            inside, members = local == part, (local == part) & (earlier == group)
            if part != sizes.argmax():
                founds_it = 2 * sizes[part] > (known & inside).sum() and inside.sum() >= SPLIT
                if sizes[part] < SPLIT and not founds_it:
                    continue
                labels[members], unused = unused, unused + 1
            carries |= members
    for part in np.unique(local[~known]):
        new, old = ~known & (local == part), carries & (local == part)
        if old.sum() < min(CARRIERS, new.sum()):
            labels[new], unused = unused, unused + 1
            continue
        groups, places = np.unique(labels[old], return_inverse=True)
        shares = np.zeros((len(labels), len(groups)))
        shares[old, places] = 1
        for _ in range(SPREADING if len(groups) > 1 else 0):
            shares[new] = (graph @ shares)[new]
        labels[new] = groups[(shares[new] + 1e-9 * np.bincount(places)).argmax(axis=1)]
    return labels


def _reassigned(energies: Sequence[Energy], labels: Array, graph: csr_array, each: Map) -> Array:
    """Fit every group in every window, and give each track to the group that suits it best over its life."""

    def window_evidence(energy: Energy) -> Block:
        window = energy.window
        groups, bodies = window.bodies_of(labels)
        costs = np.column_stack([body.costs for body in bodies])
        return evidence(window.tracks, groups, costs, window.counts / window.length)

    return vote(summed(each(window_evidence, energies), (len(labels), labels.max() + 1)), graph)[0]
