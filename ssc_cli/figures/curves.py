"""Robustness curves: a panel for each chart, and one colour and shape for each method throughout."""

from collections.abc import Sequence
from math import ceil
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure

from ssc_cli import palette
from ssc_cli.evaluation.robustness import AXES, Chart
from ssc_cli.figures.options import PlotOptions
from ssc_cli.figures.page import WIDTH, blank_page, house_style, plain

_PANEL_HEIGHT, _LEGEND_LINE, _LETTER = 2.1, 0.16, 0.062  # Inches.


@house_style()
def draw_curves(charts: Sequence[Chart], options: PlotOptions) -> Figure:
    """A band spans one standard deviation over the seeds, on each side of the mean."""
    methods = list(dict.fromkeys(method for chart in charts for method in chart.curves))
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    rows, width = ceil(len(charts) / columns), WIDTH if columns > 1 else WIDTH / 2
    in_a_line = max(1, int(width / (0.4 + _LETTER * max(map(len, methods)))))
    height = rows * _PANEL_HEIGHT + _LEGEND_LINE * (ceil(len(methods) / in_a_line) + 2 * bool(options.title))
    figure = blank_page(width, height, options.dpi or 300)
    lines = {}
    for place, chart in enumerate(charts, 1):
        axes = figure.add_subplot(rows, columns, place)
        for method, points in chart.curves.items():
            number = 1 + methods.index(method)
            levels, means, spreads = np.array([(level, mean, spread or 0) for level, mean, spread in points]).T
            colour, marker = palette.colour(number), palette.shape(number)
            (lines[method],) = axes.plot(levels, 100 * means, color=colour, marker=marker, ms=3.5, lw=1, clip_on=False)
            axes.fill_between(levels, 100 * (means - spreads), 100 * (means + spreads), color=colour, alpha=0.15, lw=0)
        axes.set(xlabel=AXES[chart.kind], ylabel=f"{chart.measure.title} %", title=fill(chart.scope, 36))
        if chart.measure.sign > 0:
            axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set(visible=False)
        axes.grid(axis="y", color="#e4e4e4", linewidth=0.4)
    labels = [fill(plain(method), int(width / _LETTER) - 8) for method in lines]
    figure.legend(lines.values(), labels, ncols=in_a_line, loc="outside lower center", handlelength=2)
    if options.title:
        figure.suptitle(plain(options.title), weight="bold")
    return figure
