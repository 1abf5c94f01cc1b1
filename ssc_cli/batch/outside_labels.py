"""Labels that another program wrote: finding the file of each sequence, and reading it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ssc_cli.batch.sources import Source
from ssc_cli.errors import InputError, UsageError, reworded
from ssc_cli.model import Array, Dataset
from ssc_cli.readers.options import ReadOptions

SUFFIXES = (".txt", ".csv", ".npy", ".mat")
# The reader of --truth files reads these too, so its messages are changed to name the options of `ssc score`.
_REMEDIES_FOR_LABELS = {
    " (or --no-truth)": "",
    ", or pass --no-truth": "",
    "; pass --no-truth to ignore them": "",
    "--truth-name": "--labels-name",
    "--zero-label": "--labels-zero",
    "--truth": "--labels",
    "true label": "label",
}


@dataclass(frozen=True)
class LabelFolder:
    path: Path
    variable: str | None = None
    """The variable or column that holds the labels."""
    zero: Literal["outlier", "group"] | None = None

    @property
    def reading(self) -> dict[str, Any]:
        return {"truth_name": self.variable, "zero_label": self.zero}

    def match(self, sources: Sequence[Source]) -> Iterator[tuple[Source, "LabelFile"]]:
        """Each source with its labels. Files of labels that lie among the inputs are not taken for inputs."""
        by_sequence: dict[str, list[Path]] = defaultdict(list)
        masks: dict[str, list[Path]] = {}
        for path in sorted(self.path.iterdir()):
            if path.is_dir():
                masks[path.name] = [path]
            elif path.suffix.lower() in SUFFIXES:
                by_sequence[path.stem].append(path)
        namesakes: dict[str, list[Source]] = defaultdict(list)
        for source in sources:
            namesakes[source.sequence].append(source)
        for sequence, alike in namesakes.items():
            named = masks.get(sequence, []) if alike[0].is_clip else by_sequence[sequence]
            candidates = {path.resolve(): path for path in named}
            source, *others = [source for source in alike if source.path.resolve() not in candidates] or alike
            if different := [other for other in others if other.identity != source.identity]:
                raise UsageError(f"{source.path} and {different[0].path} have one name; score them one at a time")
            read = {path.resolve() for path in source.files}  # The truth is never scored against itself.
            found = [path for resolved, path in candidates.items() if resolved not in read]
            yield (
                source.with_file(found[0]) if len(found) == 1 else source,
                LabelFile(self, sequence, found, source.is_clip),
            )


@dataclass(frozen=True)
class LabelFile:
    folder: LabelFolder
    sequence: str
    found: list[Path]
    """There must be exactly one."""
    of_clip: bool = False
    """A clip's labels are a folder of masks."""

    def only_file(self) -> Path:
        if not self.found:
            endings = "/ with masks" if self.of_clip else f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"
            raise InputError(f"{self.folder.path}: has no {self.sequence}{endings}")
        if len(self.found) > 1:
            raise InputError(f"{self.found[0]} and {self.found[1].name} both label {self.sequence}; keep one")
        return self.found[0]

    def read(self, dataset: Dataset) -> Array:
        """(N,) from 1, with 0 for an outlier or a track that the file leaves out."""
        from ssc_cli.readers.truth_file import with_truth_file

        given: Any = dataset
        file = self.only_file()
        try:
            labels = with_truth_file(given, file, ReadOptions(**self.folder.reading)).truth
        except InputError as error:
            raise reworded(error, _REMEDIES_FOR_LABELS) from error
        return np.maximum(labels, 0)
