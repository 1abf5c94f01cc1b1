"""Tracks as marks on a frame."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D

from ssc_cli import palette
from ssc_cli.figures.run_view import Bounds, RunView, bounds_of, frame_bounds, image_bounds
from ssc_cli.model import Array

DENSE = 5_000
"""Past this many tracks, marks are rasterised, and only a sample of the rings and crosses is drawn."""
MARKED_WHEN_DENSE = 150
_MOST_DISPLACEMENTS = 500
_SMALLEST_SHAPE = 1.5  # In points. Smaller marks are drawn as dots.
_SHAPE_SCALES = {"s": 0.85, "D": 0.8, "^": 1.15, "v": 1.15, "P": 1.2, "*": 1.5}
_RING: dict[str, Any] = {"marker": "o", "markerfacecolor": "none", "markeredgecolor": "black", "linestyle": "none"}


class Marks:
    """Which tracks get which mark. It is the same in every frame."""

    def __init__(self, view: RunView, most: int | None = None) -> None:
        self.view = view
        self._most_marked = DENSE if len(view.labels) <= DENSE else MARKED_WHEN_DENSE
        outliers, wrong = (_sample(chosen, self._most_marked) for chosen in (view.labels == 0, view.wrong))
        shown = outliers | wrong
        shown[view.sample(most or len(shown))] = True
        self.shown = np.flatnonzero(shown)
        self._crowd = np.isfinite(view.positions[shown, : len(view.frames), 0]).sum(axis=0).max(initial=0)
        styles = view.styles[shown]
        present = np.flatnonzero(np.bincount(styles)).tolist()
        self._groups = {style: np.flatnonzero(styles == style) for style in present if style}
        self._outliers, self._wrong = outliers[shown], wrong[shown]

    def draw(self, axes: Axes, positions: Array) -> list[Line2D]:
        """`positions` has a row for each track in `shown`."""
        axes.apply_aspect()
        area = 1.4 * axes.bbox.width * axes.bbox.height / axes.figure.dpi**2  # The layout will widen the axes.
        crowd = max(self._crowd, np.isfinite(positions[:, 0]).sum(), 1)
        size = float(np.clip(28 * np.sqrt(area / crowd), 0.35, 2.4 * area**0.2))
        layers = [(members, _marker(style, size)) for style, members in self._groups.items()]
        layers.append((self._outliers, _marker(0, max(size, 2.2))))
        layers.append(
            (self._wrong, _RING | {"markersize": max(1.8 * size, 2.6), "markeredgewidth": max(size / 6, 0.3)})
        )
        return [
            axes.add_line(Line2D(*positions[members].T, rasterized=len(self.shown) > DENSE, **marker))
            for members, marker in layers
        ]

    def draw_displacements(self, axes: Axes, positions: Array) -> None:
        """A line from each grouped match to its place in the other view. Two frames alone show no motion."""
        grouped = _sample(self.view.labels > 0, _MOST_DISPLACEMENTS)
        colours = [palette.colour(style) for style in self.view.styles[grouped]]
        lines = LineCollection(list(positions[grouped, :2]), colors=colours, linewidths=0.4, alpha=0.35)
        axes.add_collection(lines, autolim=False)

    def legend(self) -> list[Line2D]:
        def handle(words: str, marker: dict[str, Any], thinned: bool = False) -> Line2D:
            return Line2D([], [], label=f"{words[:-1]}; {self._most_marked} marked)" if thinned else words, **marker)

        outliers, wrong = int((self.view.labels == 0).sum()), int(self.view.wrong.sum())
        handles = [
            handle(
                words,
                {"linestyle": "none"} if label is None else _marker(label, 4.5),
                label == 0 and outliers > self._most_marked,
            )
            for label, words in self.view.legend()
        ]
        ring = _RING | {"markersize": 6, "markeredgewidth": 0.7}
        return handles + [handle(self.view.wrong_caption(), ring, wrong > self._most_marked)] * bool(wrong)


def _sample(chosen: Array, most: int) -> Array:
    members, sample = np.flatnonzero(chosen), np.zeros(len(chosen), bool)
    sample[np.random.default_rng(0).choice(members, min(len(members), most), replace=False)] = True
    return sample


def _marker(label: int, size: float) -> dict[str, Any]:
    marker = {"color": palette.colour(label), "linestyle": "none", "marker": palette.shape(label), "markersize": size}
    if label == 0:
        return marker | {"markeredgewidth": size / 5}
    if size < _SMALLEST_SHAPE:
        return marker | {"marker": "o", "markeredgewidth": 0}
    scaled = size * _SHAPE_SCALES.get(palette.shape(label), 1)
    return marker | {"markersize": scaled, "markeredgecolor": "#00000066", "markeredgewidth": size / 14}


def visible_part(positions: Array, image: Array | None) -> Bounds:
    """What to show of the image plane: the image alone if the tracks all but stay on it, else both."""
    box = bounds_of(positions)
    if image is not None:
        whole, outward = np.array(_extent(image)), np.array([-1, 1, -1, 1])
        box = Bounds(*np.where(outward * (box - whole) > 0.04 * max(image.shape), box, whole))
    return frame_bounds(box)


def set_frame(axes: Axes, box: Bounds, y_up: bool) -> None:
    ylim = (box.top, box.bottom) if y_up else (box.bottom, box.top)
    axes.set(xlim=(box.left, box.right), ylim=ylim, xticks=[], yticks=[], aspect="equal")


def draw_image(axes: Axes, image: Array, y_up: bool) -> AxesImage:
    """Upright, and faded so that the marks stand out."""
    left, right, low, high = _extent(image)
    faded = image // 2 + image // 16 + 112
    return axes.imshow(faded, extent=(left, right, low, high) if y_up else (left, right, high, low))


def _extent(image: Array) -> Bounds:
    return image_bounds(image.shape[1], image.shape[0])
