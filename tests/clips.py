"""Small clips for tests, and ways to store them."""

from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ssc_cli.video.simulation import simulate_clip


@cache
def rendered(frames=12, motions=2, seed=0, size=(256, 160)):
    """(F, height, width, 3) images and (F, height, width) true masks. Do not change them."""
    images, masks = zip(*simulate_clip(frames, motions, seed, size), strict=True)
    return np.array(images), np.array(masks)


def write_video(path, images, codec="libx264", pixels="yuv420p", times=None, prepare=None, **options):
    """`times` are in milliseconds. `prepare` may change the stream before it is written."""
    with av.open(str(path) if isinstance(path, Path) else path, "w", options=options) as container:
        stream = container.add_stream(codec, 25)
        context = stream.codec_context
        context.height, context.width = images[0].shape[:2]
        context.pix_fmt, context.thread_count = pixels, 1
        if times is not None:
            context.time_base = Fraction(1, 1000)
        if codec == "libx264":
            context.options = {"mbtree": "0"}  # With it, the bytes differ from run to run on some processors.
        else:
            context.bit_rate = 3_000_000
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = (
                (index, Fraction(1, 25)) if times is None else (times[index], Fraction(1, 1000))
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_images(folder, images, name="{:05}.png", first=0):
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / name.format(first + index) for index in range(len(images))]
    for file, image in zip(files, images, strict=True):
        Image.fromarray(image).save(file)
    return files


def read(clip):
    return np.array([frame.image for frame in clip.frames()])


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()
