"""Fillers: programs write a gap as some fixed position, such as (0, 0) or (-999, -999), and tracks leap to it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ssc_cli.model import Array, Sequence
from ssc_cli.observations import Observations

_LEAP_OVER_STEP = 3
"""A leap is this many times its track's mean step..."""
_LEAP_OVER_EXTENT = 0.05
"""...and at least this share of the scene's extent."""
_FEWEST_LEAPS = 3
_CROWD_SHARE, _FEWEST_IN_A_CROWD = 0.1, 10
"""Tracks too short or too fast to show a leap count when this many of them meet. Fewer may be wrong matches."""
_MOST_CANDIDATES = 8
_MOST_VISITORS = 2000
_SAMPLED_TRACKS = 32
_BLOCK_POSITIONS = 2**14


@np.errstate(all="ignore")
def without_fillers(sequence: Sequence) -> Sequence:
    """The same with a gap wherever there was a filler."""
    bare = Sequence(sequence.positions, sequence.visible)
    sample = np.unique(_points(bare.take(np.arange(0, len(bare), 1 + len(bare) // _SAMPLED_TRACKS)).observations()))
    if len(sample) < 8:
        return sequence
    quartiles = np.sort([sample.real, sample.imag])[:, np.arange(1, 4) * len(sample) // 4]
    centre, extent = complex(*quartiles[:, 1]), 2 * (quartiles[:, 2] - quartiles[:, 0]).max()

    # Real tracks also meet, in whole pixels, so most positions need many leaps. A typed constant needs only one.
    ends, counts = np.unique(np.concatenate([_ends(block, extent) for block in _blocks(bare)]), return_counts=True)
    far = np.abs(ends - centre) > 2 * extent
    typed = (ends.real == ends.imag) & (far | (ends.real == 0) | (ends.real == -1))
    likely = np.flatnonzero(typed | (counts >= _FEWEST_LEAPS))
    likely = likely[np.lexsort((-counts[likely], ~typed[likely]))][:_MOST_CANDIDATES]

    fillers = [ends[i] for i in likely if _is_filler(bare, ends[i], ends[likely], extent, typed[i], far[i])]
    if not fillers:
        return sequence
    filled = np.any([_is_at(bare, filler) for filler in fillers], axis=0)
    notes = {**sequence.notes, "fillers": ", ".join(f"({filler.real:g}, {filler.imag:g})" for filler in fillers)}
    if isinstance(sequence.positions, Observations):
        return replace(sequence, positions=sequence.positions.where(~filled), notes=notes)
    return replace(sequence, visible=~filled if sequence.visible is None else sequence.visible & ~filled, notes=notes)


def _ends(tracks: Observations, extent: float) -> Array:
    """Both ends of every long step; and each first position with x = y, since a track may be all filler."""
    points, firsts = _points(tracks), tracks.starts[:-1][tracks.lengths() > 0]
    steps = np.abs(tracks.xy[1:] - tracks.xy[:-1]) > _LEAP_OVER_EXTENT * extent
    long = steps[:, 0] | steps[:, 1]
    long[firsts[1:] - 1] = False
    first = points[firsts]
    return np.concatenate([points[:-1][long], points[1:][long], first[first.real == first.imag]])


def _is_filler(sequence: Sequence, position: complex, candidates: Array, extent: float, typed: bool, far: bool) -> bool:
    there = _is_at(sequence, position)
    if isinstance(sequence.positions, Observations):
        visitors = np.unique(sequence.positions.track()[there])
    else:
        visitors = np.flatnonzero(there.any(axis=1))
    stride = 1 + len(visitors) // _MOST_VISITORS
    tracks = sequence.take(visitors[::stride]).observations()
    points, track = _points(tracks), tracks.track()

    # Each track's first step to or from the position.
    steps = np.flatnonzero((track[1:] == track[:-1]) & ((points[1:] == position) != (points[:-1] == position)))
    movers, first = np.unique(track[steps], return_index=True)
    if len(movers) == 0:  # One track that stays in the scene is a point at rest. Several are padding.
        return typed and (far or len(visitors) > 1)
    steps = steps[first]
    origins = np.where(points[steps] == position, points[steps + 1], points[steps])
    distances = np.abs(origins - position)
    speeds = _mean_speeds(tracks.where(~np.isin(points, candidates)))[movers]
    long = distances > _LEAP_OVER_EXTENT * extent
    ordinary = distances <= _LEAP_OVER_STEP * speeds * (tracks.frame[steps + 1] - tracks.frame[steps])
    leaps = long & ~ordinary

    if stride * len(np.unique(origins[long])) >= max(_FEWEST_IN_A_CROWD, _CROWD_SHARE * len(sequence)):
        return True
    shown = len(np.unique(origins[leaps & ~np.isnan(speeds)]))
    return leaps.mean() > 0.5 and (typed or shown >= _FEWEST_LEAPS)


def _mean_speeds(tracks: Observations) -> Array:
    """(N,) distance per frame; NaN for a track with no step."""
    track = tracks.track()
    within = track[1:] == track[:-1]
    distance, time = np.abs(np.diff(_points(tracks)))[within], np.diff(tracks.frame)[within]
    return np.bincount(track[1:][within], distance, len(tracks)) / np.bincount(track[1:][within], time, len(tracks))


def _is_at(sequence: Sequence, position: complex) -> Array:
    """(M,) booleans for Observations, and (N, F) for an array."""
    xy = sequence.positions.xy if isinstance(sequence.positions, Observations) else sequence.positions
    return (xy[..., 0] == float(position.real)) & (xy[..., 1] == float(position.imag))


def _points(tracks: Observations) -> Array:
    """(M,) positions as complex numbers, which compare and sort as one value."""
    return tracks.xy.view(np.complex128)[:, 0]


def _blocks(sequence: Sequence) -> Iterator[Observations]:
    """A few tracks at a time, so that a large array is never copied whole."""
    if isinstance(sequence.positions, Observations):
        yield sequence.positions
        return
    size = 1 + _BLOCK_POSITIONS // sequence.frames
    for start in range(0, len(sequence), size):
        visible = None if sequence.visible is None else sequence.visible[start : start + size]
        yield Sequence(sequence.positions[start : start + size], visible).observations()
