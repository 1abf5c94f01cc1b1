"""The summary for a terminal, a spreadsheet, Markdown and LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import zip_longest
from string import Template
from textwrap import wrap

from ssc_cli.errors import CONTROL_CHARACTERS
from ssc_cli.evaluation.summary import SummaryRow
from ssc_cli.results.summary_tables import Cell, Row, TextTable
from ssc_cli.results.tables import csv_text

_TEXT_WIDTH, _TEXT_GAP = 118, 3
# Widths are in digits. 345 pt, the narrowest of the usual text widths, holds this many in each size.
_LATEX_SIZES = {r"\small": 74, r"\footnotesize": 81, r"\scriptsize": 86}
_SMALLEST_SIZE = r"\ifdefined\resizebox\scriptsize\else\tiny\fi"
_LATEX_WIDTH, _LATEX_GAP = 125, 1.8  # The widest that is scaled down, not cut in two; it fills a two-column page.
_LATEX_ROWS, _LATEX_NAME_WIDTH = 44, 30
_HEADING_WIDTH = 16
_PREAMBLE = "% Needs \\usepackage{booktabs}. With graphicx too, a table that is wider than the line shrinks to fit.\n"
_TABULAR = Template(r"""\noindent{$size\setlength{\tabcolsep}{0.45em}\providecommand{\resizebox}[3]{#3}%
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\begin{tabular}{@{}$sides@{}}
\toprule
$body\bottomrule
\end{tabular}}}
""")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}
# pdfLaTeX refuses Greek letters in text, and methods are often named with them.
_LATEX |= {letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$" for letter in "αβγδεζηθικμνξπρστυφχψω"}
_LATEX |= {"λ": r"$\lambda$", "\N{SCRIPT SMALL L}": r"$\ell$"}


def as_csv(rows: Sequence[SummaryRow]) -> str:
    return csv_text([declared.name for declared in fields(SummaryRow)], (vars(row).values() for row in rows))


def as_text(tables: Sequence[TextTable]) -> str:
    """A star stands for bold."""
    parts = [_text(part) for table in tables for part in _narrow_parts(table, _TEXT_WIDTH, _TEXT_GAP, len)]
    return "\n".join(parts)


def _text(table: TextTable) -> str:
    widths = [int(width) for width in _widths(table, len)]

    def line(cells: Sequence[Cell]) -> str:
        padded = [
            f"{cell.text:{width}}  " if place < table.text_columns else f" {cell.text:>{width}}{' *'[cell.best]} "
            for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
        ]
        return "".join(padded).rstrip().translate(CONTROL_CHARACTERS) + "\n"

    header = "".join(line(list(map(Cell, words))) for words in zip_longest(*map(_heading, table.header), fillvalue=""))
    rule = line([Cell("-" * width) for width in widths])
    body = "".join(rule + "".join(map(line, block)) for block in table.blocks if block)
    return (table.caption and table.caption + "\n") + header + body


def as_markdown(tables: Sequence[TextTable]) -> str:
    return "\n".join(map(_markdown, tables))


def _markdown(table: TextTable) -> str:
    def escape(cell: Cell) -> str:
        text = re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell.text.translate(CONTROL_CHARACTERS))
        return f"**{text}**" if cell.best else re.sub("^  ", "&emsp;", text)

    rule = [":--"] * table.text_columns + ["--:"] * (len(table.header) - table.text_columns)
    rows = [[escape(Cell(name)) for name in table.header], rule]
    rows += [list(map(escape, row)) for block in table.blocks for row in block]
    return (table.caption and table.caption + "\n\n") + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_latex(tables: Sequence[TextTable]) -> str:
    """Tabulars that each fit a page, one below the other."""
    parts = [
        _latex(page)
        for table in tables
        for part in _narrow_parts(table, _LATEX_WIDTH, _LATEX_GAP, _typeset_width)
        for page in _pages(part)
    ]
    return _PREAMBLE + "\\par\\medskip\n".join(parts)


def _latex(table: TextTable) -> str:
    def escape(text: str) -> str:
        return text.translate(CONTROL_CHARACTERS).translate(str.maketrans(_LATEX))

    def stacked(lines: list[str], side: str) -> str:
        joined = "\\\\".join(map(escape, lines))
        return f"\\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{joined}\\end{{tabular}}" if len(lines) > 1 else joined

    def content(cell: Cell) -> str:
        text = "\\quad " * cell.text.startswith(" ") + stacked(wrap(cell.text.strip(), _LATEX_NAME_WIDTH), "l")
        return f"\\textbf{{{text}}}" if cell.best else text

    sides = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    blocks = [[list(map(stacked, map(_heading, table.header), sides))]]
    blocks += [[list(map(content, row)) for row in block] for block in table.blocks if block]
    body = "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in block) for block in blocks)
    width = sum(column + _LATEX_GAP for column in _widths(table, _typeset_width)) - _LATEX_GAP
    size = next((size for size, room in _LATEX_SIZES.items() if width <= room), _SMALLEST_SIZE)
    return (table.caption and f"% {table.caption}\n") + _TABULAR.substitute(size=size, sides=sides, body=body)


def _heading(label: str) -> list[str]:
    """A setup's traits go below its solver's name."""
    name, bracket, traits = label.partition(" (")
    return [name, *wrap(bracket.strip() + traits, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)]


def _typeset_width(text: str) -> float:
    """In digits, roughly. A long name is wrapped, and a figure may be bold."""
    line = max(wrap(text, _LATEX_NAME_WIDTH), key=len, default="")
    width = len(line) + 0.6 * len(re.findall("[A-Zmw&%±=]", line)) - 0.35 * len(re.findall("[-.,() fijlrst]", line))
    return width * (1.15 if line[:1].isdigit() else 1.05)


def _widths(table: TextTable, width: Callable[[str], float]) -> list[float]:
    rows = [row for block in table.blocks for row in block]
    return [
        max([*map(width, _heading(name)), *(width(row[place].text) for row in rows)])
        for place, name in enumerate(table.header)
    ]


def _narrow_parts(table: TextTable, room: int, gap: float, width: Callable[[str], float]) -> Iterator[TextTable]:
    """A table with too many methods is cut between columns, and each part repeats the columns of text."""
    widths, first = [size + gap for size in _widths(table, width)], list(range(table.text_columns))
    parts: list[list[int]] = []
    for column in range(table.text_columns, len(widths)):
        if not parts or sum(widths[place] for place in (*parts[-1], column)) - gap > room:
            parts.append([*first])
        parts[-1].append(column)
    for columns in parts:
        blocks = [[[row[place] for place in columns] for row in block] for block in table.blocks]
        yield replace(table, header=[table.header[place] for place in columns], blocks=blocks)


def _pages(table: TextTable) -> Iterator[TextTable]:
    """A table with too many lines is cut between rows."""
    blocks: list[list[Row]] = []
    lines = 0.0
    for block in table.blocks:
        blocks.append([])
        lines += 0.5  # A rule.
        for row in block:
            if lines >= _LATEX_ROWS:
                yield replace(table, blocks=blocks)
                blocks, lines = [[]], 0
            blocks[-1].append(row)
            lines += max(1, len(wrap(row[0].text, _LATEX_NAME_WIDTH)))
    yield replace(table, blocks=blocks)
