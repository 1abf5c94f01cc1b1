import numpy as np
import pytest
from scipy.io import loadmat

from ssc_cli import readers
from ssc_cli.errors import UsageError
from ssc_cli.simulation import save_hopkins, simulate


def test_gives_the_shares_asked_for():
    scene = simulate(2000, 30, 4, missing=0.3, outliers=0.1, smallest=0.02)
    assert scene.tracks.shape == (2000, 30, 2) and scene.true_motions == 4
    assert 1 - scene.visible.mean() == pytest.approx(0.3, abs=0.02)
    assert np.bincount(scene.truth)[[0, 4]] == pytest.approx([200, 36], abs=1)


def test_bodies_are_rigid_and_the_camera_has_perspective():
    scene = simulate(200, 10, 2, noise=0, camera="forward")
    for label in (1, 2):
        tracks = scene.tracks[scene.truth == label] / 300
        first, last = (np.column_stack([tracks[:, frame], np.ones(len(tracks))]) for frame in (0, -1))
        epipolar = (first[:, :, None] * last[:, None, :]).reshape(-1, 9)
        assert np.linalg.svd(epipolar)[1][-1] < 1e-10
        assert np.linalg.matrix_rank(tracks.reshape(len(tracks), -1), tol=1e-4) > 4


def test_noise_drifts_to_about_its_stated_size():
    drift = simulate(2000, noise=2).tracks - simulate(2000, noise=0).tracks
    assert drift[:, 0].std() < 1 and drift[:, -1].std() == pytest.approx(2, rel=0.1)


def test_saves_in_hopkins_form(tmp_path):
    scene, path = simulate(50, 6, missing=0.2), tmp_path / "made_truth.mat"
    save_hopkins(scene, path)
    saved, loaded = loadmat(path), readers.load(path)
    np.testing.assert_allclose(np.einsum("ij,jnf->inf", saved["K"], saved["x"]), saved["y"], atol=1e-9)
    np.testing.assert_array_equal(loaded.tracks[loaded.seen()], scene.tracks[scene.visible])
    np.testing.assert_array_equal(loaded.truth, scene.truth)


@pytest.mark.parametrize("wrong", [{"frames": 1}, {"points": 1}, {"noise": np.nan}, {"missing": 1}, {"points": 10**9}])
def test_refuses_what_it_cannot_make(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        simulate(**wrong)
