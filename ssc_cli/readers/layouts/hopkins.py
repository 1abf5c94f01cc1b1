"""Hopkins155: `y` in pixels and `x` normalised, each 3 x N x F; the mask `m`; the labels `s`, where 0 is an outlier."""

import logging
from dataclasses import replace
from pathlib import Path

from ssc_cli.errors import InputError
from ssc_cli.model import Sequence
from ssc_cli.readers.assembly.axes import Usual
from ssc_cli.readers.assembly.checks import ONE_FRAME
from ssc_cli.readers.assembly.dense import Layout, sequence_in
from ssc_cli.readers.containers.store import Store
from ssc_cli.readers.options import ReadOptions

NAMES = ("y", "x")
"""In order of preference."""
LAYOUT = Layout("Hopkins", masks=("m",), others=(*NAMES, "K"), labels="s", zero_is_outlier=True, projective=True)


def holds(store: Store, name: str, names: tuple[str, ...] = NAMES) -> bool:
    """Whether this variable has a Hopkins name and shape. MATLAB saves a single frame as 3 x N."""
    shape = store.shapes.get(name, ())
    return name in names and (len(shape), *shape[:1]) in ((3, 3), (3, 2), (2, 3))


def read_hopkins(store: Store, name: str, options: ReadOptions, layout: Layout = LAYOUT) -> Sequence:
    if len(store.shapes[name]) == 2:
        raise InputError(ONE_FRAME)
    sequence = sequence_in(store, name, options, replace(layout, usual=Usual(f"{store.shapes[name][0]},N,F", "rule")))
    return replace(sequence, image_size=None) if name == "x" else sequence  # These tracks are not in pixels.


def check_not_cut(file: Store, path: Path) -> None:
    """A MAT file has no end mark, so one cut just before its labels shows only by its origin or its name."""
    if file.always_labelled:
        raise InputError(
            "has the header of a Hopkins155 file but no labels 's', so it is probably cut short; "
            "download it again, or pass --no-truth"
        )
    if path.stem.endswith("_truth"):
        logging.getLogger("ssc").warning("%s: has no labels despite its name; it may be cut short", path)
