"""What a run stores about each group besides its tracks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ssc_cli.model import Array
from ssc_cli.solvers.consensus.window import Window


def backgrounds(windows: Sequence[Window], labels: Array) -> dict[int, int]:
    """{group: shot} for the backgrounds. The first is that of the shot with the largest extent.

    A shot's background has the largest sum of extents over the windows in which it is the widest group. Something that
    fills the view, or a fast pan, ends all of its tracks. So a group is a background too if it is the widest for most
    of its life, while the shot's background is out of view.
    """
    seen = []
    totals: dict[int, Counter[int]] = defaultdict(Counter)
    for window in windows:
        groups, bodies = window.bodies_of(labels)
        extents = Counter(dict(zip(groups.tolist(), (body.extent for body in bodies), strict=True)))
        seen.append((extents, window.span.shot))
        totals[window.span.shot].update(dict(extents.most_common(1)))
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
