from dataclasses import replace

import numpy as np
import pytest

from ssc_cli.errors import SolverError
from ssc_cli.evaluation.scores import wrong_tracks
from ssc_cli.model import Sequence
from ssc_cli.simulation import simulate
from tests.scenes import corrupted, error, run

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("camera", ["handheld", "forward"])
@pytest.mark.parametrize("missing", [0, 0.4])
@pytest.mark.parametrize("motions", [1, 2, 4])
def test_finds_the_groups_and_their_number(camera, missing, motions):
    result = run(simulate(400, 24, motions, missing=missing, camera=camera, seed=101), motions="auto")
    assert result.motions == motions
    assert result.score.misclassification_rate <= 0.01


@pytest.mark.parametrize("seed", range(3))
def test_noise_free_motions(seed):
    result = run(simulate(200, 15, 3, noise=0, seed=seed), motions="auto")
    assert (result.motions, result.score.misclassification_rate) == (3, 0)


def test_planes_that_only_slide():
    rng, time = np.random.default_rng(0), np.linspace(0, 1, 20)[:, None]
    wall = rng.uniform(0, 600, (200, 1, 2)) + time * [30, 0]
    sign = rng.uniform(250, 330, (30, 1, 2)) + time * [-40, 0] + np.sin(3 * time) * [0, 6]
    tracks = np.concatenate([wall, sign]) + rng.normal(0, 0.2, (230, 20, 2))
    assert error(Sequence(tracks, truth=np.repeat([1, 2], [200, 30]))) == 0


@pytest.mark.parametrize("seed", range(3))
def test_fifteen_tracks_beside_a_deep_background(seed):
    assert error(simulate(400, 20, 2, camera="forward", smallest=0.036, seed=200 + seed)) <= 0.005


@pytest.mark.parametrize("seed", range(3))
def test_five_tracks_keep_their_motion_in_a_small_scene(seed):
    scene = simulate(60, 20, 2, seed=seed)
    keep = (scene.truth == 1) | ((scene.truth == 2).cumsum() <= 5)
    assert len(np.setdiff1d(run(scene[keep]).labels, 0)) == 2


def test_corrupted_entries_do_not_condemn_their_tracks():
    assert error(corrupted(simulate(300, 30, 3, seed=7), np.random.default_rng(0))) <= 0.01


def test_outlier_tracks_get_zero_and_no_confidence():
    result = run(simulate(400, 25, 3, outliers=0.15, seed=8))
    assert result.score.misclassification_rate <= 0.005
    assert min(result.score.outlier_precision, result.score.outlier_recall) >= 0.95
    assert not result.confidence[result.labels == 0].any()
    assert np.median(result.confidence[result.labels > 0]) > 0.95


def test_the_stored_motions_predict_their_own_tracks():
    scene = simulate(200, 12, 2, noise=0, camera="forward", seed=9)
    result = run(scene)
    to_pixels, frames = result.arrays["to_input_coordinates"], result.arrays["motion_frames"]
    points = np.dstack([scene.tracks, np.ones((200, 12))])[:, frames] @ np.linalg.inv(to_pixels).T
    for label, maps in enumerate(result.arrays["motion_maps"], start=1):
        # Whatever its parallax, a point lands on the line through the images of (x, y, 0, 1) and (0, 0, 1, 0).
        projection = maps[5][[0, 1, 3]]
        lines = np.cross(points[:, 5] @ projection[:, [0, 1, 3]].T, projection[:, 2])
        pixels = 300 * np.abs((lines * points[:, 6]).sum(axis=1)) / np.hypot(lines[:, 0], lines[:, 1])
        assert pixels[scene.truth == label].max() < 0.1 < np.median(pixels[scene.truth != label])


@pytest.mark.parametrize("outliers", [0, 0.05])
def test_a_body_with_one_track_in_a_hundred_among_many(outliers):
    scene = simulate(30_000, 20, 4, missing=0.15, outliers=outliers, smallest=0.01, camera="forward", seed=10)
    result = run(scene)
    assert result.score.misclassification_rate <= 0.005
    assert (result.labels[scene.truth == 4] == 4).mean() > 0.95
    assert result.affinity is None


def test_a_long_clip_of_short_tracks():
    scene = simulate(600, 300, 3, missing=0.8, seed=11)
    wrong = wrong_tracks(run(scene).labels, scene.truth)
    assert wrong.mean() <= 0.05  # The shortest tracks move less than their noise.
    assert wrong[scene.visible.sum(axis=1) >= 30].mean() <= 0.01


def test_frames_that_see_nothing_are_stepped_over():
    scene = simulate(150, 20, 2, seed=12)
    assert error(replace(scene, visible=np.tile(np.arange(20) % 2 == 0, (150, 1)))) == 0


def test_tracks_that_never_make_a_step_are_refused():
    scene = simulate(40, 8, 2)
    with pytest.raises(SolverError, match="two frames running"):
        run(replace(scene, visible=np.add.outer(np.arange(40), np.arange(8)) % 2 == 0))
