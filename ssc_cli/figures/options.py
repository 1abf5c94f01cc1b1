"""What a user can choose about a picture. Imports no numerical library."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ssc_cli.errors import UsageError, unknown_name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

FORMATS = ("png", "pdf", "svg", "gif")
PANELS = ("tracks", "affinity", "history", "confidence")
LOWEST_DPI, HIGHEST_DPI = 50, 1200


@dataclass(frozen=True, kw_only=True)
class PlotOptions:
    image: Path | ArrayLike | None = None
    """A picture of the first frame, as a file or as pixels. By default, the preview.jpg beside the input."""
    no_image: bool = False
    y_axis: Literal["down", "up"] | None = None
    """Which way the tracks' y runs in the image. By default down, but for the Hopkins155 files known to differ."""
    panels: tuple[str, ...] = PANELS
    """Those of them that the run has are drawn."""
    title: str | None = None
    """None for the run's name and scores, "" for no title."""
    dpi: int | None = None
    """By default 300, and 120 for a GIF."""

    def __post_init__(self) -> None:
        for panel in self.panels:
            if panel not in PANELS:
                raise unknown_name("panel", panel, PANELS)
        if self.dpi is not None and not LOWEST_DPI <= self.dpi <= HIGHEST_DPI:
            raise UsageError(f"dpi must be from {LOWEST_DPI} to {HIGHEST_DPI}, not {self.dpi}")
        if self.y_axis not in (None, "down", "up"):
            raise unknown_name("y axis", str(self.y_axis), ("down", "up"))
        if self.image is not None and self.no_image:
            raise UsageError("--image does not go with --no-image; drop one")


DEFAULTS = PlotOptions()


def format_of(destination: Path, options: PlotOptions) -> str:
    kind = destination.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UsageError(f"{destination}: a picture's name must end in one of .{', .'.join(FORMATS)}")
    if isinstance(options.image, Path) and options.image.resolve() == destination.resolve():
        raise UsageError(f"{destination}: the picture would replace the image behind it; choose another name")
    return kind
