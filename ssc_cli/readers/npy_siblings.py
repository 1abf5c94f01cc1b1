"""An .npy file holds one array, so trackers save the mask in another: pred_visibility.npy beside pred_tracks.npy."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import ROLES, words_in

_TRACKS = {"track", "tracks", "trajs", "trajectories", "points", "pts", "xy", "coords", "positions"}
_MASK = {*ROLES, "mask", "masks", "is"}
_SCORES = {"conf", "confs", "confidence", "score", "scores", "status", "expected", "dist"}


def with_mask_beside(path: Path, options: ReadOptions) -> ReadOptions:
    """The options, naming the file's mask if they name none and the files' names leave no doubt."""
    if options.visible or options.occluded or options.table:
        return options
    owner = _without(_TRACKS, path)
    own = [other for other in _siblings(path) if _owner_of_mask(other) == owner]
    masks = [other for other in own if _without(_TRACKS, other) != owner]
    if len(masks) != 1 or len(roles := {ROLES[word] for word in words_in(masks[0].stem) if word in ROLES}) != 1:
        return options
    named: dict[str, Any] = {roles.pop(): str(masks[0])}
    return replace(options, **named)


def possible_masks(path: Path) -> list[Path]:
    """The files beside this one that may be its mask, leaving out those that are named after other tracks."""
    others = _siblings(path)
    owners = {_without(_TRACKS, other) for other in others} - {_without(_TRACKS, path)}
    return [other for other in others if _owner_of_mask(other) not in owners - {_without(_TRACKS, other)}]


def _owner_of_mask(path: Path) -> tuple[str, ...]:
    return _without(_TRACKS | _MASK | _SCORES, path)


def _siblings(path: Path) -> list[Path]:
    """The other .npy files that may belong to this one: their names extend its own, or name no sequence."""
    if path.suffix.lower() != ".npy":
        return []
    owner, general = set(_without(_TRACKS, path)), {*_TRACKS, *_MASK, *_SCORES, "pred"}
    with suppress(OSError):
        words = _words_by_name(tuple(os.listdir(path.parent)))  # noqa: PTH208 (paths would be slow in a large folder)
        names = [name for name in words if owner <= words[name] or words[name] <= general]
        return [path.with_name(name) for name in sorted(names) if name != path.name]
    return []


@lru_cache(maxsize=1)
def _words_by_name(names: tuple[str, ...]) -> dict[str, set[str]]:
    """Cached, because it is called with the same names for every file in a folder."""
    return {name: set(words_in(name[:-4])) for name in names if name.lower().endswith(".npy") and name[0] != "."}


def _without(ignored: set[str], path: Path) -> tuple[str, ...]:
    return tuple(word for word in words_in(path.stem) if word not in ignored)
