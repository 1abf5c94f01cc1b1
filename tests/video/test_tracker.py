import cv2
import numpy as np
import pytest

from ssc_cli.errors import InputError
from ssc_cli.video.black_bars import picture_box
from ssc_cli.video.clip import FrameArray
from ssc_cli.video.patches import unfounded
from ssc_cli.video.tracked_clip import track
from tests.clips import rendered


def test_positions_follow_a_known_shift_in_the_clips_pixels():
    scene = rendered(2, 1, size=(700, 400))[0][0]
    sequence = track(FrameArray(np.array([scene[t : t + 361, 3 * t : 3 * t + 641] for t in range(10)])))
    moved = sequence.tracks[:, 9] - sequence.tracks[:, 0]
    errors = np.hypot(*(moved[np.isfinite(moved[:, 0])] - [-27, -9]).T)
    assert sequence.image_size == (641, 361)
    assert len(errors) > 1000 and np.median(errors) < 0.5 and np.quantile(errors, 0.98) < 2


def test_tracks_cover_the_movers_and_stay_on_them():
    images, masks = rendered(20, 3, size=(640, 360))
    tracks = track(FrameArray(images)).observations()
    column, row = np.rint(tracks.xy).astype(int).T
    counts = np.zeros((len(tracks), 3))
    np.add.at(counts, (tracks.track(), masks[tracks.frame, row, column]), 1)
    assert counts.max(axis=1).sum() > 0.99 * counts.sum()
    assert np.all(counts.sum(axis=0) / counts.sum() > 0.8 * np.bincount(masks.ravel()) / masks.size)


@pytest.mark.parametrize("size", [(320, 240), (853, 481), (1080, 1920)])
def test_the_number_in_view_does_not_follow_the_resolution(size):
    in_view = np.bincount(track(FrameArray(rendered(6, size=size)[0])).observations().frame)
    assert in_view.min() > 1200 and in_view.max() < 3000


def test_a_fast_thing_is_followed_though_its_colour_changes():
    """Each frame changes it by more than the colour check allows a slow track, as turning and blur do."""
    images = np.repeat(rendered(2, 1, size=(640, 360))[0][:1], 8, axis=0)
    pattern = cv2.resize(np.random.default_rng(0).integers(60, 170, (20, 20), np.uint8), (120, 120))
    for time, image in enumerate(images):
        image[120:240, 100 + 14 * time : 220 + 14 * time] = pattern[..., None] + np.array([1, 0, 0]) * 62 * (time % 2)
    tracks = track(FrameArray(images)).observations()
    steps = np.diff(tracks.xy[:, 0])[np.diff(tracks.track()) == 0]
    assert np.count_nonzero(np.abs(steps - 14) < 1) > 300


def test_no_track_crosses_a_cut():
    shots = [rendered(6, seed=seed)[0] for seed in range(4)]
    tracks = track(FrameArray(np.concatenate(shots))).observations()
    first, last = tracks.frame[tracks.starts[:-1]], tracks.frame[tracks.starts[1:] - 1]
    assert np.array_equal(first // 6, last // 6) and set(first // 6) == {0, 1, 2, 3}


def test_colours_are_cielab():
    images = rendered()[0]
    sequence = track(FrameArray(images))
    seen = np.isfinite(sequence.tracks[:, 0, 0])
    column, row = np.rint(sequence.tracks[seen, 0]).astype(int).T
    lab = cv2.cvtColor(images[0].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    assert np.median(np.abs(lab[row, column] - sequence.colours[seen]), axis=0).max() < 2.5


def test_threads_change_nothing():
    one, three = (track(FrameArray(rendered()[0]), threads=threads).observations() for threads in (1, 3))
    assert np.array_equal(one.starts, three.starts) and np.array_equal(one.xy, three.xy)


@pytest.mark.parametrize("shape", [(32, 32), (32, 4000), (4000, 32)])
def test_extreme_shapes(shape):
    image = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert len(track(FrameArray(np.array([image, image])))) > 20


def test_blank_frames_are_refused():
    with pytest.raises(InputError, match="blank"):
        track(FrameArray(np.zeros((4, 64, 64), np.uint8)))


def test_mere_noise_gets_no_tracks():
    scene = rendered(2, 1, size=(640, 360))[0][0].copy()
    scene[:180] = 128
    noisy = (scene + np.random.default_rng(0).normal(0, 8, (8, *scene.shape))).clip(0, 255).astype(np.uint8)
    rows = track(FrameArray(noisy)).observations().xy[:, 1]
    assert np.mean(rows < 170) < 0.01 and len(rows) > 500


@pytest.mark.parametrize("bars", [((60, 60), (0, 0)), ((0, 0), (100, 100))])
def test_black_bars_neither_get_tracks_nor_hold_them_back(bars):
    scene = rendered(2, 1, size=(700, 400))[0][0]
    images = np.array([scene[2 * t : 2 * t + 240, 3 * t : 3 * t + 440] for t in range(6)])
    steps = np.diff(track(FrameArray(np.pad(images, ((0, 0), *bars, (0, 0))))).tracks, axis=1).reshape(-1, 2)
    errors = np.hypot(*(steps[np.isfinite(steps[:, 0])] - [-3, -2]).T)
    assert len(errors) > 3000 and np.mean(errors > 1) < 0.005


def test_a_lit_body_in_the_dark_is_not_between_bars():
    image = cv2.circle(np.zeros((120, 200), np.uint8), (100, 60), 50, 200, -1)
    rows, columns = picture_box(image, image)
    assert rows.stop - rows.start > 95 and columns.stop - columns.start > 95


def test_flow_that_bleeds_onto_a_plain_patch_is_unfounded():
    before = np.full((40, 80), 100, np.uint8)
    before[:, 40:] = np.random.default_rng(0).integers(0, 255, (40, 40))
    xy = np.array([[20, 20], [60, 20]], np.float32)
    after, moved = np.roll(before, 3, axis=1), xy + np.float32([3, 0])
    assert unfounded(before, after, xy, moved, xy).tolist() == [True, False]
