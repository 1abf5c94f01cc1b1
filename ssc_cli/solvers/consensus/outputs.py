"""What a run stores about each group besides its tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.window import Window


def backgrounds(windows: Sequence[Window], labels: Array) -> dict[int, int]:
    """{group: shot} for each shot's group with the largest extent over its windows. The largest of these comes first.

    Something that fills the view ends all of the background's tracks. So a group is a background too if, for most
    of its life, it has the largest extent and the shot's background is out of view.
    """
    seen = []
    totals: dict[int, Counter[int]] = defaultdict(Counter)
    for window in windows:
        groups, bodies = window.bodies_of(labels)
        extents = Counter(dict(zip(groups.tolist(), (body.extent for body in bodies), strict=True)))
        seen.append((extents, window.span.shot))
        totals[window.span.shot].update(extents)
    shots = sorted(totals, key=lambda shot: -max(totals[shot].values()))
    found = {totals[shot].most_common(1)[0][0]: shot for shot in shots}
    lives = Counter(group for extents, _ in seen for group in extents)
    leads = Counter((extents.most_common(1)[0][0], shot) for extents, shot in seen if extents.keys().isdisjoint(found))
    return found | {group: shot for (group, shot), count in leads.items() if 2 * count > lives[group]}


def stored_maps(windows: Sequence[Window], labels: Array, wanted: Array) -> tuple[Array, Array]:
    """The key frames of the coarsest windows, and each wanted group's (S, 4, 4) maps between them, or NaN."""
    coarsest = [window for window in windows if window.span.level == 0] or windows[:1]
    frames = np.unique(np.concatenate([window.span.frames for window in coarsest]))
    maps = np.full((len(wanted), len(frames) - 1, 4, 4), np.nan, np.float32)
    for window in coarsest:
        steps = frames.searchsorted(window.span.frames[:-1])
        for group, body in zip(*window.bodies_of(labels), strict=True):
            if group in wanted:
                maps[wanted.searchsorted(group), steps] = body.motion.matrices()
    return frames, maps
