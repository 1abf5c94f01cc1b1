"""Masks from clips: their accuracy, and the whole command's time and memory.

python -m benchmarks.video DATA [accuracy] [time] [cores] [long] [--clips N] [--frames N] [--scratch DIR]
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

import ssc_cli
from benchmarks.timing import SSC, YARDSTICKS, best_seconds, measure, one_core

MEASURES = {"davis": "J", "bms": "Region F", "kt3dmoseg": "Error at the labelled points"}
PARTS = ("accuracy", "time", "cores", "long")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds video/ and kt3dmoseg/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--collections", default=",".join(MEASURES), help="for accuracy and time")
    parser.add_argument("--clips", type=int, help="time only this many clips of each collection, evenly spaced")
    parser.add_argument("--frames", type=int, default=3000, help="the length of the long clip")
    parser.add_argument("--scratch", type=Path, help="keep the long clip here, and use it again")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}")
    parts = asked.parts or PARTS
    clips = {name: sorted((asked.data / "video" / name).glob("*.mp4")) for name in asked.collections.split(",")}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder)
        measure(SSC, "simulate", output / "small.mp4")
        measure(SSC, "segment", output / "small.mp4", "-o", output)  # Compiles the kernels.
        if "accuracy" in parts:
            accuracy(clips, asked.data, output)
        if "time" in parts:
            against_the_yardstick(clips, asked.clips, output)
        if "cores" in parts:
            two_cores(next(iter(clips.values()))[0], output)
        if "long" in parts:
            long_clip(asked.frames, asked.scratch or output, output)


def accuracy(clips, data, output):
    print("| Clips | Measure | All | Design | Set aside |\n|---|---|--:|--:|--:|")
    details = []
    for collection, paths in clips.items():
        driving, folder = collection == "kt3dmoseg", output / collection
        measure(SSC, "benchmark", *paths, "-o", folder, *["--masks"] * driving)
        with (folder / "results.csv").open(newline="") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: row["sequence"])
        if driving:
            scores = [
                error_at_points(
                    folder / "runs" / f"{row['run']}.masks", data / collection / f"{row['sequence']}_Tracks.mat"
                )
                for row in rows
            ]
        else:
            scores = [float(row["jaccard" if collection == "davis" else "region_f"]) for row in rows]
        # All of DAVIS's clips were used in design, and two in three of the others.
        scores, aside = 100 * np.array(scores), (np.arange(len(rows)) % 3 == 1) & (collection != "davis")
        parts = scores, scores[~aside], scores[aside]
        means = " | ".join(f"{part.mean():.1f} ({len(part)})" if len(part) else "" for part in parts)
        print(f"| {collection} | {MEASURES[collection]} | {means} |", flush=True)
        details.append(", ".join(f"{rows[place]['sequence']} {scores[place]:.0f}" for place in np.flatnonzero(~aside)))
    print("\nThe design clips:", *details, "", sep="\n")


def error_at_points(masks, tracks_file):
    """The share of the labelled tracks' positions whose mask has the wrong label, with labels matched one to one."""
    sequence = ssc_cli.load(tracks_file)
    shared, seen = np.zeros((256, sequence.truth.max() + 1)), sequence.seen()
    for frame, file in enumerate(sorted(masks.iterdir())[: sequence.frames]):
        with Image.open(file) as mask:
            xy = sequence.tracks[seen[:, frame], frame].astype(float) - 1  # MATLAB counts pixels from 1.
            column, row = np.rint(xy).astype(int).clip(0, np.subtract(mask.size, 1)).T
            np.add.at(shared, (np.asarray(mask)[row, column], sequence.truth[seen[:, frame]]), 1)
    return 1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum()


def against_the_yardstick(clips, count, output):
    print("| Clips, one core | ssc segment, s | Yardstick, s | Ratio | Highest of a clip |\n|---|--:|--:|--:|--:|")
    for collection, paths in clips.items():
        paths = [paths[place] for place in np.unique(np.linspace(0, len(paths) - 1, count or len(paths)).astype(int))]
        with one_core():
            ours = np.array([measure(*segment(path, output))[0] for path in paths])
            theirs = np.array([measure(sys.executable, YARDSTICKS / "optical_flow.py", path)[0] for path in paths])
        ratios = f"{ours.sum() / theirs.sum():.2f} | {(ours / theirs).max():.2f}"
        print(f"| {len(paths)} of {collection} | {ours.sum():.1f} | {theirs.sum():.1f} | {ratios} |", flush=True)


def two_cores(clip, output):
    with one_core():
        one = best_seconds(*segment(clip, output), repeats=2, warm_up=False)
    two = best_seconds(*segment(clip, output), "--jobs", 2, repeats=2, warm_up=False)
    print(f"\n{clip.stem}: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times as fast\n")


def long_clip(frames, scratch, output):
    if not (clip := scratch / f"long{frames}.mp4").exists():
        measure(SSC, "simulate", clip, "--size", "1920x1080", "--frames", frames, "--motions", 3)
    print("| Frames of 1080p | Seconds | ms a frame | Peak MB |\n|--:|--:|--:|--:|")
    for count in frames // 10, frames:
        seconds, megabytes = measure(*segment(clip, output), "--frames", f"0:{count}")
        print(f"| {count:,} | {seconds:.0f} | {1000 * seconds / count:.0f} | {megabytes:.0f} |", flush=True)


def segment(clip, output):
    """With masks and overlay, as for a clip that has no true masks."""
    return SSC, "segment", clip, "--no-truth", "-o", output


if __name__ == "__main__":
    main()
