"""Figures of two setups: their scores by sequence, and their labels beside the truth."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ssc_cli import palette
from ssc_cli.clustering.overlap import overlaps
from ssc_cli.evaluation.comparison import Comparison, tally
from ssc_cli.evaluation.scores import best_matching, consecutive
from ssc_cli.figures.options import DEFAULTS
from ssc_cli.figures.page import WIDTH, blank_page, house_style, plain
from ssc_cli.figures.run_view import RunView
from ssc_cli.figures.sources import backdrops
from ssc_cli.figures.tracks import Marks, draw_image, set_frame, visible_part
from ssc_cli.model import Array
from ssc_cli.results.run_file import StoredRun

_NAMED_POINTS = 4
_TALLEST_FRAME, _CAPTION = 2.4, 0.36  # Inches.


@house_style()
def draw_scatter(comparison: Comparison) -> Figure:
    figure = blank_page(WIDTH / 2, WIDTH / 2 + 0.1)
    axes, measure = figure.add_subplot(), comparison.measure
    points = 100 * np.array([(pair.first, pair.second) for pair in comparison.pairs])
    leads = np.array([pair.lead for pair in comparison.pairs])
    wins, ties, losses = tally(leads.tolist())
    kinds = [(leads > 0, 1, f"{comparison.first.label} better ({wins})"), (leads == 0, 0, f"Tied ({ties})")]
    for chosen, number, words in [*kinds, (leads < 0, 2, f"{comparison.second.label} better ({losses})")]:
        style: dict[str, Any] = {
            "color": palette.colour(number),
            "marker": palette.shape(number),
            "label": _name(words, 50),
        }
        axes.plot(*points[chosen].T, linestyle="none", markersize=3.2, alpha=0.8, clip_on=False, **style)

    low, high = (0, max(1, 1.1 * points.max())) if measure.sign > 0 else (min(95, points.min()) - 2, 101)
    axes.plot([low, high], [low, high], color="#999999", linewidth=0.5, zorder=0)
    if measure.sign > 0:  # Most errors are near zero, and a square root spreads them out.
        roots = (lambda value: np.sign(value) * np.sqrt(np.abs(value))), (lambda root: root * np.abs(root))
        ticks = [0, 1, 5, 10, 20, 40, 60, 100] if high > 25 else [0, 0.1, 0.5, 1, 2, 5, 10, 20]
        for set_scale, axis in ((axes.set_xscale, axes.xaxis), (axes.set_yscale, axes.yaxis)):
            set_scale("function", functions=roots)
            axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    labels = (_name(f"{measure.title} % of {setup.label}", 55) for setup in (comparison.first, comparison.second))
    axes.set(xlim=(low, high), ylim=(low, high), xlabel=next(labels), ylabel=next(labels), box_aspect=1)
    axes.spines[["top", "right"]].set(visible=False)
    axes.spines[["left", "bottom"]].set_position(("outward", 4))

    named: list[Array] = []
    for pair, point in zip(comparison.pairs[:_NAMED_POINTS], points, strict=False):
        place = (axes.transScale + axes.transLimits).transform(point)
        if pair.lead and all((abs(place - other) > (0.3, 0.045)).any() for other in named):
            named.append(place)
            side, offset = ("right", -4) if place[0] > 0.6 else ("left", 4)
            axes.annotate(plain(pair.input[0][:24]), point, (offset, 1), textcoords="offset points", ha=side, size=6)
    figure.legend(loc="outside upper center", fontsize=6.5)
    return figure


@house_style()
def draw_beside_truth(sequences: Sequence[Sequence[StoredRun]], names: Sequence[str]) -> Figure:
    """A row for each sequence: the truth, then each of its runs under that one's name."""
    rows = [_views(runs) for runs in sequences]
    images = [dict(enumerate(backdrops(views[0], DEFAULTS))).get(_clearest_frame(views[0])) for views in rows]
    boxes = [
        visible_part(views[0].positions[:, [_clearest_frame(views[0])]], image)
        for views, image in zip(rows, images, strict=True)
    ]
    heights = [min((WIDTH / (1 + len(names)) - 0.1) / box.aspect, _TALLEST_FRAME) for box in boxes]
    figure = blank_page(WIDTH, sum(heights) + _CAPTION * len(rows) + 0.2)
    grid = figure.subplots(len(rows), 1 + len(names), squeeze=False, height_ratios=heights)
    for views, image, box, places in zip(rows, images, boxes, grid, strict=True):
        titles = [f"{views[0].run.record.sequence}: truth"]
        titles += [f"{name}: {view.wrong.sum():,} wrong" for name, view in zip(names, views[1:], strict=True)]
        for view, title, axes in zip(views, titles, places, strict=True):
            if image is not None:
                draw_image(axes, image, view.y_up)
            set_frame(axes, box, view.y_up)
            Marks(view).draw(axes, view.positions[:, _clearest_frame(views[0])])
            axes.set_title(_name(title, 38))
    figure.supxlabel("A ring marks a wrong label, and a cross an outlier.", size=7, color="#444444")
    return figure


def _views(runs: Sequence[StoredRun]) -> list[RunView]:
    truth = runs[0].truth
    assert truth is not None
    known = RunView.of(runs[0])
    positions = np.where((truth >= 0)[:, None, None], known.positions, np.nan)
    views = [replace(known, labels=consecutive(truth), positions=positions, wrong=np.zeros(len(truth), bool))]
    for view in map(RunView.of, runs):
        own_truth = view.run.truth  # It has further tracks if wrong ones were added.
        labels = view.labels if own_truth is None else _numbered_as(consecutive(own_truth), view.labels)
        views.append(replace(view, labels=labels))
    return views


def _numbered_as(truth: Array, labels: Array) -> Array:
    """Each group takes the number, and so the colour, of the true group that it matches."""
    numbers = np.append(0, truth.max() + 1 + np.arange(labels.max()))
    if truth.any() and labels.any():
        groups, true_groups = best_matching(overlaps(labels, truth)[1:, 1:])
        numbers[groups + 1] = true_groups + 1
    return numbers[labels]


def _clearest_frame(view: RunView) -> int:
    """The first of those that show the most tracks."""
    return int(np.isfinite(view.positions[:, : max(1, len(view.frames)), 0]).sum(axis=0).argmax())


def _name(text: str, width: int) -> str:
    return fill(plain(text), width, max_lines=2, placeholder="…")
