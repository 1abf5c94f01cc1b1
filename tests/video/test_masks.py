from functools import cache

import av
import numpy as np
import pytest
from PIL import Image

from ssc_cli.video.clip import FrameArray
from ssc_cli.video.labelled_tracks import LabelledTracks
from ssc_cli.video.masks import masked_frames
from ssc_cli.video.rendering import render
from ssc_cli.video.smoothing import _solve_columns
from ssc_cli.video.tracked_clip import track
from tests.clips import difference, rendered

SIZE = (481, 271)


@cache
def scene():
    """A clip, its true masks, its tracks and their true labels, of which 1 is the background."""
    images, masks = rendered(14, 3, size=SIZE)
    sequence = track(clip := FrameArray(images))
    tracks = sequence.observations()
    middle = (tracks.starts[:-1] + tracks.starts[1:]) // 2
    column, row = np.rint(tracks.xy[middle]).astype(int).T
    return clip, masks, sequence, masks[tracks.frame[middle], row, column].astype(int) + 1


def masks_from(labels, backgrounds=(1,), **options):
    return np.array([mask for _, mask in render(scene()[2], labels, backgrounds, **options)])


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_masks_follow_the_outlines_and_carry_the_labels():
    _, true, _, labels = scene()
    found = masks_from(labels)
    assert overlap(found == 2, true == 1) > 0.93 and overlap(found == 3, true == 2) > 0.93


def test_wrong_and_missing_labels_do_little_harm():
    _, true, _, labels = scene()
    draws = np.random.default_rng(0).random(len(labels))
    labels = np.select([draws < 0.3, (draws > 0.9) & (labels > 1), draws > 0.98], [0, 1, 2], labels)
    assert overlap(masks_from(labels) > 0, true > 0) > 0.88


def test_short_lived_tracks_count_for_less_than_lasting_ones():
    """As on water or in a shadow, where the flow is dragged along for a few frames."""
    clip, _, sequence, labels = scene()
    labelled = LabelledTracks(sequence.observations(), clip.size, labels, [1])
    lengths = sequence.observations().lengths()
    assert np.allclose(labelled.lifetimes, np.log(lengths / 14))
    odds = []
    for _ in range(2):
        odds.append(list(masked_frames(clip, labelled, sequence.colours))[6].evidence.log_odds.mean())
        labelled.lifetimes -= 6
    assert odds[1] < odds[0] - 0.05


def test_a_mover_whose_tracks_are_all_short_keeps_its_mask():
    _, true, sequence, labels = scene()
    tracks = sequence.observations()
    brief = tracks.where((labels[tracks.track()] != 3) | (np.abs(tracks.frame - 6) < 2))
    labelled = LabelledTracks(brief, SIZE, labels, [1])
    assert labelled.lifetimes[labels == 3].max() == 0
    masked = list(masked_frames(sequence.clip, labelled, sequence.colours))[6]
    assert overlap(masked.mask(labelled.size) == 3, true[6] == 2) > 0.85


def test_any_label_may_be_the_background_and_several_may():
    _, true, _, labels = scene()
    assert set(np.unique(masks_from(4 - labels, backgrounds=[3]))) == {0, 1, 2}
    found = masks_from(labels, backgrounds=[1, 3])
    assert overlap(found > 0, true == 1) > 0.93
    assert not masks_from(np.ones_like(labels)).any()


def test_threads_change_nothing():
    assert np.array_equal(masks_from(scene()[3]), masks_from(scene()[3], threads=3))


def test_the_files_hold_the_masks_and_a_video_for_browsers(tmp_path):
    clip, true, _, labels = scene()
    found = masks_from(labels, mask_folder=tmp_path, overlay_file=tmp_path / "a.mp4")
    with Image.open(tmp_path / "00013.png") as last:
        assert (last.mode, last.size) == ("P", SIZE) and np.array_equal(last, found[13])
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(str(tmp_path / "a.mp4")) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        shown = np.array([frame.to_ndarray(format="rgb24")[:-1, :-1] for frame in video.decode(video=0)])
    assert difference(shown[true == 0], clip.images[true == 0]) < 5
    assert difference(shown[true > 0], clip.images[true > 0]) > 15


@pytest.mark.parametrize("strength", [0.5, 2000])
def test_the_smoother_solves_its_linear_system(strength):
    rng = np.random.default_rng(0)
    images, links = rng.random((2, 9, 4), np.float32), rng.random((8, 4), np.float32)
    steps = np.diff(np.eye(9), axis=0)
    system = np.eye(9) + strength * steps.T @ np.diag(links[:, 3]) @ steps
    expected = np.linalg.solve(system, images[1, :, 3])
    _solve_columns(images, links, np.float32(strength))
    assert np.allclose(images[1, :, 3], expected, rtol=1e-4)
