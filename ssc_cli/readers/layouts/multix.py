"""Multi-X text: `F N`, then N rows `x1 y1 ... xF yF label`."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from ssc_cli.model import Sequence
from ssc_cli.readers.assembly.axes import Usual
from ssc_cli.readers.assembly.dense import Layout, sequence_in, without_notes
from ssc_cli.readers.containers.store import Arrays
from ssc_cli.readers.failures import damaged, parsing
from ssc_cli.readers.limits import check_size
from ssc_cli.readers.options import ReadOptions


def read_multix(path: Path, lines: list[str], options: ReadOptions) -> Sequence:
    header = next(number for number, line in enumerate(lines) if line.strip())
    frames, count = map(int, lines[header].split())
    check_size(count, frames)
    with parsing(), warnings.catch_warnings(action="ignore"):  # loadtxt warns of a file with no rows.
        rows = np.loadtxt(path, skiprows=header + 1, ndmin=2, encoding="utf-8-sig")
    if len(rows) != count or rows.shape[1] not in (2 * frames, 2 * frames + 1):
        raise damaged(
            f"its header promises {count:,} rows of {2 * frames + 1:,} numbers, and it has "
            f"{len(rows):,} of {rows.shape[1]:,}"
        )
    arrays = {"tracks": rows[:, : 2 * frames].reshape(count, frames, 2)}
    arrays |= {"labels": rows[:, -1]} if rows.shape[1] % 2 else {}
    layout = Layout("Multi-X text", Usual("N,F,2", "rule"))
    sequence = sequence_in(Arrays(arrays), "tracks", replace(options, axes=None, truth_name=None), layout)
    return without_notes(sequence, "tracks from", "truth from", "axes")
