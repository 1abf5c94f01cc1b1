"""The last step of every layout."""

import numpy as np

from ssc_cli.errors import InputError
from ssc_cli.model import Sequence
from ssc_cli.readers.assembly.fillers import without_fillers

ONE_FRAME = "the tracks have only one frame, and motion takes at least 2; save more frames"


def finished(sequence: Sequence) -> Sequence:
    """Turn fillers into gaps, and refuse what has no motion in it."""
    if len(sequence) == 0:
        raise InputError("there are no tracks in it; check the file")
    if sequence.frames < 2:
        raise InputError(ONE_FRAME)
    sequence = without_fillers(sequence)
    first_few = sequence.take(np.arange(min(8, len(sequence))))  # These nearly always pass, which spares the rest.
    if not any(part.observations().lengths().max() >= 2 for part in (first_few, sequence)):
        raise InputError("no track has finite positions in 2 frames or more, so there is no motion to segment")
    return sequence
