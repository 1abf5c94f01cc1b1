"""A table with a pair of columns for each point and a row for each frame, as DeepLabCut writes it.

With columns such as x1, y1, x2, y2 and no frames, a row is a track instead, or a match between two views.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Sequence
from ssc_cli.readers.assembly.axes import Usual
from ssc_cli.readers.assembly.dense import Layout, sequence_in, without_notes
from ssc_cli.readers.assembly.masks import could_be_mask, named_masks, role_of, varies
from ssc_cli.readers.assembly.roles import Roles, checked_roles, given_roles, roles_in
from ssc_cli.readers.assembly.rows import flags_in, frame_numbers
from ssc_cli.readers.assembly.summary_rows import check_no_summary
from ssc_cli.readers.containers.columns import Columns
from ssc_cli.readers.containers.store import Arrays
from ssc_cli.readers.containers.text import Header, possible_headers, split
from ssc_cli.readers.failures import excerpt
from ssc_cli.readers.layouts import matches
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import plain_name

Points = dict[str, dict[str, int]]
"""For each point, the column of its x, its y and whatever else it has."""
_NAMINGS = (r"(?P<point>.+?)[\W_]*(?P<part>{})", r"(?P<part>{})[\W_]*(?P<point>.+)")
_COORDINATE = re.compile(r".*[\W_][xy]|[xy][\W_\d].*", re.IGNORECASE)
_VIEWS = [*map(set, matches.VIEWS), {"a", "b"}]
_TIMES = ("t", "time", "frames", "frameidx")


def find_wide_header(lines: list[str], options: ReadOptions) -> Header | None:
    for header in possible_headers(lines[:20]):
        if [name.strip().lower() for name in header.names].count("x") > 1:
            # The points' names stand in the rows above, and the index counts frames.
            names = [name.strip() for name in header.names]
            index = names.index("coords") if "coords" in names else 0
            above = [split(line, header.delimiter) for line in lines[: header.rows_from - 1]]
            levels = [row[:index] + row[index + 1 :] for row in (*above, names) if len(row) == len(names)]
            joined = joined_names(levels)
            header = header._replace(names=[*joined[:index], "frame", *joined[index:]])
        if is_wide(header.names, options):
            return header
    return None


def joined_names(levels: list[list[str]]) -> list[str]:
    """One name for each column from several rows of names, leaving out any row whose names are all equal."""
    filled = [_filled_right(level) for level in levels[:-1]]
    telling = [level for level in filled if len(set(level)) > 1]
    return [" ".join(parts) for parts in zip(*telling, levels[-1], strict=True)]


def is_wide(names: list[str], options: ReadOptions) -> bool:
    points, roles = _points(names), _with_time(roles_in(names, options), names)
    if len(points) < 2 or "x" in roles or {"track", "frame"} <= roles.keys():
        return False
    return "frame" in roles or len(points) > 2 or _are_views(points)


def read_wide_text(path: Path, lines: list[str], header: Header, options: ReadOptions) -> Sequence:
    from ssc_cli.readers.containers.delimited import read_columns

    roles = _with_time(checked_roles(header.names, options), header.names)
    numeric = [parts[axis] for parts in _points(header.names).values() for axis in "xy"]
    numeric += [roles["frame"]] if "frame" in roles else []
    text = [roles[role] for role in ("track", "label") if role in roles]
    return read_wide_table(read_columns(path, lines, header, numeric, text), options)


def read_wide_table(columns: Columns, options: ReadOptions) -> Sequence:
    points, roles = _points(columns.names), _with_time(checked_roles(columns.names, options), columns.names)
    paired = {parts[axis] for parts in points.values() for axis in "xy"}
    for column, name in enumerate(columns.names):
        if column not in paired and _COORDINATE.fullmatch(name.strip()):
            raise InputError(f"the column '{excerpt(name)}' has no partner for its other coordinate; mend or remove it")
    coordinates = [columns.numbers(parts[axis]) for parts in points.values() for axis in "xy"]
    check_no_summary(columns.coded(roles["track"]) if "track" in roles else None, coordinates)
    filled = ~np.isnan(coordinates).all(axis=0)
    arrays: dict[str, Array] = {}
    if "frame" in roles:
        time = columns.numbers(roles["frame"])
        rows = np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]
        if (filled & np.isnan(time)).any() or (time[rows][1:] <= time[rows][:-1]).any():
            raise InputError("has a pair of columns for each point, so each row needs a frame of its own; mend it")
        numbers = frame_numbers(time[rows])[0] if len(rows) else time[rows]
        arrays |= {"frame_numbers": numbers, "track_ids": np.array(list(points))}
        layout = Layout("wide table", Usual("F,N,2", "rule"))
    else:
        rows = np.flatnonzero(filled)
        by_track = len(points) == 2 or "track" in roles or "label" in roles
        layout = matches.LAYOUT if len(points) == 2 else Layout("wide table")
        layout = replace(layout, usual=Usual("N,F,2", "rule") if by_track else None)
    columns = columns.take(rows)
    arrays["positions"] = np.stack(coordinates, axis=1)[rows].reshape(len(rows), len(points), 2)
    variables = {"track": "track_ids", "label": "labels"} if "frame" not in roles else {}
    arrays |= {name: columns.values(roles[role]) for role, name in variables.items() if role in roles}
    arrays |= _possible_masks(columns, points, roles, options)
    for name in ("z", "depth"):
        if name in arrays and varies(arrays.pop(name)) and given_roles(options).get("z") != "none":
            raise InputError(
                f"{name} varies, so the tracks have three dimensions; pass --columns z=none to use x and y alone"
            )
    sequence = sequence_in(Arrays(arrays), "positions", replace(options, truth_name=None), layout)
    return without_notes(sequence, "tracks from")


def _possible_masks(columns: Columns, points: Points, roles: Roles, options: ReadOptions) -> dict[str, Array]:
    """What else the points have, and the other columns that look like masks, each as rows by points."""
    arrays = {
        part: np.column_stack([flags_in(columns, parts[part]) for parts in points.values()])
        for part in next(iter(points.values()))
        if part not in ("x", "y") and all(parts.get(part) in columns.cells for parts in points.values())
    }
    taken = {*roles.values(), *(parts[part] for parts in points.values() for part in ("x", "y", *arrays))}
    spare = {columns.names[column].strip(): flags_in(columns, column) for column in columns.cells.keys() - taken}
    named = named_masks(options, [*arrays, *spare]) or {}
    for name, values in spare.items():
        if name in named or role_of(name) or (name and plain_name(name) not in _TIMES and could_be_mask(name, values)):
            arrays[name] = np.repeat(values[:, None], len(points), axis=1)
    return arrays


def _points(names: list[str]) -> Points:
    """From names such as nose_x or x1. Points that are numbered come in the order of their numbers."""
    best: Points = {}
    for naming in _NAMINGS:
        points: Points = {}
        for column, name in enumerate(names):
            if found := re.fullmatch(naming.format("[xy]"), name.strip(), re.IGNORECASE):
                points.setdefault(found["point"], {})[found["part"].lower()] = column
        points = {point: parts for point, parts in points.items() if len(parts) == 2}
        if len(points) > len(best):
            best = points
            for column, name in enumerate(names):
                words = re.fullmatch(naming.format(r"(?<![^\W\d_])[^\W\d_]+(?![^\W\d_])"), name.strip())
                if words and words["point"] in best:
                    best[words["point"]].setdefault(words["part"].lower(), column)
    return dict(sorted(best.items(), key=lambda item: int(item[0]))) if all(map(str.isdecimal, best)) else best


def _are_views(points: Points) -> bool:
    return all(map(str.isdecimal, points)) or {point.lower() for point in points} in _VIEWS


def _with_time(roles: Roles, names: list[str]) -> Roles:
    times = [column for column, name in enumerate(names) if plain_name(name) in _TIMES]
    return {"frame": times[0]} | roles if times else roles


def _filled_right(names: list[str]) -> list[str]:
    """A spreadsheet's merged cells leave blanks after each name."""
    filled: list[str] = []
    for name in names:
        filled.append(" ".join(name.split()) or "".join(filled[-1:]))
    return filled
