"""A text file -> Sequence or Table, by the layout that its first lines show."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ssc_cli.errors import InputError
from ssc_cli.model import Sequence, Table
from ssc_cli.readers.assembly.dense import without_notes
from ssc_cli.readers.assembly.masks import named_masks
from ssc_cli.readers.assembly.roles import find_header, given_roles
from ssc_cli.readers.containers.store import Arrays
from ssc_cli.readers.containers.text import Header, first_lines, is_row, numbered_header
from ssc_cli.readers.failures import excerpt
from ssc_cli.readers.layouts import features, long_table, matches, multix, wide_table
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.variables import read_array


def read_text_file(path: Path, options: ReadOptions) -> Sequence | Table:
    lines = first_lines(path)
    if options.table:
        return features.read_features_text(path, options)
    if (read := _reader(path, lines, options)) is None:
        start = excerpt(next(filter(str.strip, lines), ""))
        matrix = "a matrix of tracks needs --rows interleaved or --rows stacked, " * bool(numbered_header(lines))
        raise InputError(
            f"is in no known layout (it starts '{start}'); a CSV needs a header with track, frame, x and y "
            f"(name other columns with --columns), {matrix}and points by features need --table"
        )
    return read()


def has_known_layout(path: Path, options: ReadOptions) -> bool:
    return _reader(path, first_lines(path), options) is not None


def may_hold_tracks(path: Path, options: ReadOptions) -> bool:
    """False only for a file that is plainly something else, such as notes, a list of labels or a camera's matrix."""
    lines = first_lines(path)
    rows = [line for line in lines if is_row(line)]
    if len(rows) < 2 or rows[0].lstrip().startswith("<"):  # What a failed download leaves.
        return path.suffix.lower() != ".txt" or _reader(path, lines, options) is not None
    if _counts(lines) == 1:
        return len(rows) < 4 or any(len(row.split()) > 1 for row in rows)
    is_camera = len(rows) <= 4 and not _counts(lines) and numbered_header(lines) is not None
    return not is_camera and _reader(path, lines, options) is not None


def _reader(path: Path, lines: list[str], options: ReadOptions) -> Callable[[], Sequence] | None:
    if _counts(lines) == 1:
        return partial(_read_brox, path, options)
    if _counts(lines) == 2:
        return partial(multix.read_multix, path, lines, options)
    if (header := numbered_header(lines)) and (options.columns or options.axes or options.rows):
        return partial(_read_numbers, path, lines, header, options)
    named, roles = find_header(lines, options, long_table.REQUIRED)
    found = roles.keys() & set(long_table.REQUIRED)
    if len(found) < 4 and (wide := wide_table.find_wide_header(lines, options)):
        return partial(wide_table.read_wide_text, path, lines, wide, options)
    if len(found) >= 2:
        return partial(long_table.read_long_text, path, lines, named, options)
    if header and len(header.names) in matches.WIDTHS:
        return partial(_read_numbers, path, lines, header, options)
    return None


def _counts(lines: list[str]) -> int:
    """How many counts make up the first line: Brox and Malik's files start with one, and Multi-X's with two."""
    first = next((line.split() for line in lines if line.strip()), [])
    return len(first) if len(first) < 3 and all(w.isascii() and w.isdigit() and len(w) < 19 for w in first) else 0


def _read_brox(path: Path, options: ReadOptions) -> Sequence:
    from ssc_cli.readers.layouts.brox import read_brox

    if named_masks(options, ()) or options.side_files().keys() - {"truth"}:
        raise InputError("lists only what was seen, so it takes no mask; leave the mask out")
    return read_brox(path)


def _read_numbers(path: Path, lines: list[str], header: Header, options: ReadOptions) -> Sequence:
    """Rows of numbers with no names, which are read as the same matrix in an array file is."""
    from ssc_cli.readers.containers.delimited import read_matrix

    if "frame" in given_roles(options):
        return long_table.read_long_text(path, lines, header, options)
    sequence = read_array(Arrays({"rows": read_matrix(path, lines, header)}), "rows", options)
    return without_notes(sequence, "tracks from")
