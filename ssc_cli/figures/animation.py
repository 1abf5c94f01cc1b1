"""A run's tracks in motion, as a GIF."""

import logging
from collections.abc import Iterable
from functools import partial
from io import BytesIO
from itertools import chain, zip_longest
from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageColor

from ssc_cli import palette
from ssc_cli.errors import InputError, MissingExtraError, UsageError
from ssc_cli.figures.options import PlotOptions
from ssc_cli.figures.page import frames_row, house_style, new_page
from ssc_cli.figures.run_view import RunView
from ssc_cli.figures.sources import backdrops
from ssc_cli.figures.tracks import Marks, draw_image, set_frame, visible_part
from ssc_cli.model import Array, Dataset, Sequence
from ssc_cli.results.run_file import StoredRun
from ssc_cli.run_input import load_clip, load_input

MOST_FRAMES, MOST_TRACKS, HIGHEST_DPI = 120, 50_000, 300
_TALLEST = 5.2  # Inches.
_STEP_MS, _PAUSE_MS = 80, 800

log = logging.getLogger("ssc")


@house_style()
def animate(run: StoredRun, options: PlotOptions, dataset: Dataset | None = None, moved: Path | None = None) -> bytes:
    """The tracks come from `dataset`, or else from the run's input, which may have `moved`."""
    view = RunView.of(run, options.y_axis)
    if not view.frames:
        raise UsageError("a table has no frames to animate; choose png, pdf or svg")
    if (options.dpi or 0) > HIGHEST_DPI:
        raise UsageError(f"a GIF takes at most {HIGHEST_DPI} dpi; lower --dpi")
    marks, images = Marks(view, MOST_TRACKS), backdrops(view, options)
    sequence = _sequence(view, dataset, moved)
    if sequence is None:
        frames, positions = view.frames, view.positions[marks.shown, : len(view.frames)]
    else:
        chosen = np.linspace(0, sequence.frames - 1, min(sequence.frames, MOST_FRAMES)).round().astype(int)
        frames, positions = chosen.tolist(), sequence.take(marks.shown).at(chosen)
    box = visible_part(positions, images[0] if images else None)
    behind: Iterable[Array] = images
    if sequence is not None and run.stills and images and options.image is None:
        behind = _clip_images(run, sequence, moved, frames)
    frame_alone = frames_row([partial(set_frame, box=box, y_up=view.y_up)], [[0]], box.aspect, _TALLEST)
    figure = new_page(run.record, options, [frame_alone], marks.legend(), options.dpi or 120)
    (axes,), canvas = figure.axes, cast(FigureCanvasAgg, figure.canvas)
    axes.set_title(view.caption(0))
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # The frame must not move when its caption changes.
    axes.set_title("")

    pictures, empty = [], None
    for place, (frame, image) in enumerate(zip_longest(frames, behind)):
        if place == 0 or image is not None or axes.images:  # Otherwise the page without its marks is as before.
            for earlier in axes.images:
                earlier.remove()
            if image is not None:
                draw_image(axes, image, view.y_up)
            canvas.draw()
            empty = canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(empty)
        for line in marks.draw(axes, positions[:, place]):
            axes.draw_artist(line)
            line.remove()
        axes.draw_artist(axes.set_title(view.caption(frame)))
        axes.set_title("")
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pictures.append(picture.quantize(method=Image.Quantize.FASTOCTREE) if image is None else _quantized(picture))

    step = _STEP_MS if len(frames) > len(view.frames) else _PAUSE_MS
    durations = [_PAUSE_MS, *[step] * (len(frames) - 2), _PAUSE_MS]
    buffer = BytesIO()
    pictures[0].save(
        buffer, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0, optimize=False
    )
    return buffer.getvalue()


def _quantized(photograph: Image.Image) -> Image.Image:
    """In 256 colours. The marks' own are reserved, because median cut would blend rare colours with the others."""
    reserved = [ImageColor.getrgb(colour) for colour in (*palette.COLOURS, palette.OUTLIER_COLOUR, "black", "white")]
    sample = photograph.resize((photograph.width // 4, photograph.height // 4), Image.Resampling.NEAREST)
    colours = sample.quantize(256 - len(reserved), Image.Quantize.MEDIANCUT)
    found = (colours.getpalette() or [])[: 3 * (256 - len(reserved))]
    colours.putpalette([*chain(*reserved), *found])
    return photograph.quantize(palette=colours, dither=Image.Dither.NONE)


def _sequence(view: RunView, dataset: Dataset | None, moved: Path | None) -> Sequence | None:
    """The run's tracks in every frame, or None if they cannot be had. An input that the user named must fit."""
    try:
        return cast(Sequence, load_input(view.run, moved) if dataset is None else dataset)
    except (InputError, MissingExtraError) as error:
        if moved:
            raise
        remedy = "" if view.run.record.perturbation else "; name the run's input with --input"
        log.warning(f"the GIF has only the {len(view.frames)} stored frames{remedy} ({error})")
        return None


def _clip_images(run: StoredRun, sequence: Sequence, moved: Path | None, frames: list[int]) -> Iterable[Array]:
    """The clip's own image for each of the frames, or none at all if the clip cannot be read again."""
    try:
        clip = getattr(sequence, "clip", None) or load_clip(run, moved)
    except (InputError, MissingExtraError) as error:
        if moved:
            raise
        log.warning(f"the GIF has no images behind its tracks; name the run's clip with --input ({error})")
        return []
    return (frame.image for place, frame in enumerate(clip.frames()) if place in frames)
