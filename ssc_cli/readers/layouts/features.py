"""A plain table of points by features, with optional ids, a class column and categorical columns (--table)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Array, Table
from ssc_cli.readers.assembly import companions
from ssc_cli.readers.assembly.roles import NAMES
from ssc_cli.readers.assembly.summary_rows import check_no_summary
from ssc_cli.readers.assembly.truth import classes_from
from ssc_cli.readers.containers.columns import Coded, Columns, not_a_number
from ssc_cli.readers.containers.store import Store
from ssc_cli.readers.containers.text import Header, delimiter_of, is_row, lines_of, split
from ssc_cli.readers.failures import excerpt, listed
from ssc_cli.readers.limits import check_size, shape_text
from ssc_cli.readers.options import ReadOptions
from ssc_cli.readers.words import as_number, is_missing, plain_name, same_spelling, words_in

CLASS_NAMES = ("class", "target", *NAMES["label"])
ID_NAMES = ("id", "index", "unnamed0")
_FORMATTED_NUMBER = re.compile(r"[-+(\s$€£¥]*\d[\d.,'\u2019\s]*\D{0,4}")
"""With thousands separators, a currency or a unit."""
_FEWEST_ROWS_FOR_IDS = 10


def read_features_text(path: Path, options: ReadOptions) -> Table:
    from ssc_cli.readers.containers.delimited import read_columns

    lines = [line if is_row(line) else "" for line in lines_of(path.read_bytes())]
    header, last_is_text = _header(lines)
    names = header.names
    if header.delimiter == " ":  # ELKI's class names have spaces in them, so a last column of text takes the rest.
        lines = ["\t".join(line.strip().split(None, len(names) - 1 if last_is_text else -1)) for line in lines]
        header = header._replace(delimiter="\t")
    sample = [split(line, header.delimiter) for line in filter(None, lines[header.rows_from :][:50])]
    text = {column for row in sample for column, cell in enumerate(row[: len(names)]) if as_number(cell) is None}
    text |= {*_named_ids(names), *_declared(names, options), *_named_class(names, options)}
    numeric = [column for column in range(len(names)) if column not in text]
    return read_features(read_columns("\n".join([*lines, ""]).encode(), lines, header, numeric, text), options)


def read_features(columns: Columns, options: ReadOptions) -> Table:
    names, declared = columns.names, _declared(columns.names, options)
    class_columns = _named_class(names, options)
    free = [column for column in range(len(names)) if column not in class_columns]
    free = [column for column in free if not _is_empty(columns.cells[column])]
    id_columns = [column for column in free if column not in declared and _holds_ids(columns, column)]
    free = [column for column in free if column not in id_columns]
    text = [column for column in free if isinstance(columns.cells[column], Coded) and column not in declared]
    if not class_columns and not options.class_column and text == [len(names) - 1]:
        class_columns, free = text, free[:-1]
    categorical = np.isin(free, [*text, *declared])

    id_column = max(id_columns, key=lambda column: plain_name(names[column]) not in ("", "unnamed0"), default=None)
    numbers = [columns.numbers(column) for column, coded in zip(free, categorical, strict=True) if not coded]
    check_no_summary(None if id_column is None else columns.coded(id_column), numbers)
    for column in set(text) & set(free):
        _check_categories(columns.coded(column), names[column])
    features = [
        np.unique(_spelled(columns.coded(column)), return_inverse=True)[1] if coded else columns.numbers(column)
        for column, coded in zip(free, categorical, strict=True)
    ]
    notes = {"layout": "table"}
    notes |= {"ids from": f"column {listed(names[column] for column in id_columns)}"} if id_columns else {}
    notes |= {"truth from": f"column {excerpt(names[class_columns[0]])}"} if class_columns else {}
    labels = _spelled(columns.coded(class_columns[0])) if class_columns else None
    table = _table(np.array(features, float).T, labels, categorical, [names[i] for i in free], options, notes)
    if id_column is None:
        return table
    values, codes = columns.coded(id_column)
    return replace(table, ids=np.array([re.sub(r"(?<=\d)\.0$", "", value.strip()) for value in values], str)[codes])


def read_feature_matrix(store: Store, name: str, options: ReadOptions) -> Table:
    """Rows are points, unless the number of labels or --axes D,N says that columns are."""
    arrays = store.read(list(dict.fromkeys([name, *companions.present(store, options)])))
    matrix, label_name = arrays[name], companions.label_name(arrays, options, taken=[name])
    labels = arrays[label_name] if label_name else None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"an array of {shape_text(matrix.shape)} is not a matrix of real numbers; check --variable")
    if (options.axes or "").upper().startswith("D") or (labels is not None and labels.size != len(matrix)):
        matrix = matrix.T
    names = [str(number) for number in range(1, matrix.shape[1] + 1)]
    categorical = np.isin(np.arange(len(names)), list(_declared(names, options)))
    if categorical.any():
        matrix = matrix.astype(float)
        for column in np.flatnonzero(categorical):
            matrix[:, column] = np.unique(matrix[:, column], return_inverse=True)[1]
    for place in _named_class(names, options):
        del names[place]
        labels, matrix, categorical = matrix[:, place], np.delete(matrix, place, 1), np.delete(categorical, place)
    table = _table(matrix, labels, categorical, names, options, {"layout": "table"})
    return replace(table, ids=companions.ids_in(arrays, len(table), label_name))


def _table(
    features: Array,
    labels: Array | None,
    categorical: Array,
    names: list[str],
    options: ReadOptions,
    notes: dict[str, str],
) -> Table:
    check_size(len(features), 1)
    if len(features) < 2 or features.shape[1] == 0:
        raise InputError("a table needs at least two points and one feature; check the file")
    if not np.isfinite(features).all():
        point, feature = np.argwhere(~np.isfinite(features))[0]
        raise InputError(
            f"point {point + 1} has no number in column '{excerpt(names[feature])}'; fill it in or remove the row"
        )
    if labels is not None and labels.size != len(features):
        raise InputError(f"there are {labels.size:,} labels for {len(features):,} points; check --truth-name")
    truth = None if labels is None or options.no_truth else classes_from(labels, options)
    return Table(features, categorical if categorical.any() else None, truth=truth, notes=notes)


def _header(lines: list[str]) -> tuple[Header, bool]:
    """With numbers for names if the table has none; and whether the last column holds text."""
    filled = [(number, line) for number, line in enumerate(lines[:1000]) if line][:50]
    if not filled:
        raise InputError("has no rows; check the file")
    delimiter = delimiter_of([line for _, line in filled[len(filled) // 2 :]])
    rows = [(number, [cell.strip() for cell in split(line, delimiter)]) for number, line in filled]
    width = min(len(row) for _, row in rows[len(rows) // 2 :])
    while len(rows[0][1]) < width or (len(rows) > 2 and width > 2 and sum(map(bool, rows[0][1])) == 1):  # A title.
        rows = rows[1:]
    (start, first), (following, second) = rows[0], rows[min(1, len(rows) - 1)]
    if not first:
        raise InputError("has no rows that can be read; check the file")
    named = any(not _is_numeric(above) and _is_numeric(below) for above, below in zip(first, second, strict=False))
    counted = [cell for cell in first if cell] == [str(number) for number in range(sum(map(bool, first)))]
    if named or (counted and width > 2) or plain_name(first[-1]) in CLASS_NAMES:
        return Header(following, delimiter, first), as_number("".join(second[len(first) - 1 :][:1])) is None
    if delimiter == " " and (numbers := [column for column, cell in enumerate(first) if as_number(cell) is not None]):
        first = first[: numbers[-1] + 2]
    return Header(start, delimiter, [str(column + 1) for column in range(len(first))]), as_number(first[-1]) is None


def _named_ids(names: list[str]) -> list[int]:
    return [column for column, name in enumerate(names) if plain_name(name) in ID_NAMES or (column, name) == (0, "")]


def _holds_ids(columns: Columns, column: int) -> bool:
    """By its name; or it differs in every row, and is text, counts the rows, or has a name such as sample_id."""
    cells = columns.cells[column]
    if column in _named_ids(columns.names):
        return True
    if isinstance(cells, Coded):
        distinct = len(cells.values) == len(cells.codes) >= _FEWEST_ROWS_FOR_IDS
        return distinct and not any(map(_is_numeric, cells.values))
    if words_in(columns.names[column])[-1:] == ["id"]:
        return len(np.unique(cells)) == len(cells)
    return len(cells) >= _FEWEST_ROWS_FOR_IDS and np.array_equal(
        np.sort(cells), np.rint(cells.min()) + np.arange(len(cells))
    )


def _check_categories(column: Coded, name: str) -> None:
    """Text that is really numbers must not become a category for each value."""
    values = [value.strip() for value in column.values if not is_missing(value)]
    formatted = [value for value in values if as_number(value) is None and _FORMATTED_NUMBER.fullmatch(value)]
    numbers = sum(as_number(value) is not None for value in values)
    if len(formatted) + numbers > len(values) / 2 and formatted and len(values) > min(10, len(column.codes) / 2):
        raise InputError(not_a_number(formatted[0], name))
    if numbers:
        word = next((value for value in values if as_number(value) is None), values[0])
        categories = ", or name it with --categorical" * (len(values) <= len(column.codes) / 2)
        raise InputError(
            f"column '{excerpt(name)}' mixes numbers and text, such as '{excerpt(word)}'; mend it{categories}"
        )


def _is_numeric(cell: str) -> bool:
    return as_number(cell) is not None or bool(_FORMATTED_NUMBER.fullmatch(cell))


def _is_empty(cells: Array | Coded) -> bool:
    return all(map(is_missing, cells.values)) if isinstance(cells, Coded) else bool(np.isnan(cells).all())


def _spelled(column: Coded) -> Array:
    return np.array([same_spelling(value) for value in column.values], str)[column.codes]


def _declared(names: list[str], options: ReadOptions) -> set[int]:
    return {_column(name, names) for name in options.categorical.split(",")} if options.categorical else set()


def _named_class(names: list[str], options: ReadOptions) -> list[int]:
    """The class column by the options or by its name, if there is one."""
    if chosen := options.class_column or (options.truth_name if not names[0].isdigit() and not options.truth else None):
        return [] if chosen == "none" else [_column(chosen, names)]
    return [column for column, name in enumerate(names) if plain_name(name) in CLASS_NAMES][-1:]


def _column(name: str, names: list[str]) -> int:
    name, lowered = name.strip().lower(), [known.lower() for known in names]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    if name in lowered:
        return lowered.index(name)
    if name == "last":
        return len(names) - 1
    raise InputError(f"has no column '{name}'; give a number to {len(names)} or one of: {listed(names)}")
