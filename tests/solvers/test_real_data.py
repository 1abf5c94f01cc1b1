"""The accuracy that the docs claim, on the public collections."""

import numpy as np
import pytest

from benchmarks.datasets import collection
from ssc_cli.batch.settings import resolve
from tests.scenes import error, run


@pytest.fixture(scope="module")
def hopkins(real_data):
    sequences = collection(real_data, "hopkins155")
    assert len(sequences) == 155
    return sequences


@pytest.mark.parametrize(("solver", "most"), [("consensus", 0.2), ("greedy", 3.0), ("active-set", 3.2)])
def test_hopkins(hopkins, solver, most):
    assert 100 * np.mean([error(sequence, solver) for sequence in hopkins]) <= most


def test_adaptive_adm_against_adm(hopkins):
    fixed, adaptive = (
        np.array([(r.score.misclassification_rate, r.iterations, r.objective) for r in (run(s, name) for s in hopkins)])
        for name in ("adm", "adaptive")
    )
    assert fixed[:, 0].mean() <= 0.025 and adaptive[:, 0].mean() <= 0.03
    assert adaptive[:, 1].sum() <= fixed[:, 1].sum() / 4
    assert np.median(adaptive[:, 2]) <= np.median(fixed[:, 2])


def test_the_published_figure_of_elhamifar_and_vidal(hopkins):
    settings = resolve("adm", config="elhamifar-vidal").methods[0].settings
    assert 100 * np.mean([error(sequence, "adm", **settings) for sequence in hopkins]) == pytest.approx(2.18, abs=0.1)


def test_reweighting_beats_the_plain_program(hopkins):
    settings = resolve("adm", config="reweighted").methods[0].settings
    assert 100 * np.mean([error(sequence, "adm", **settings) for sequence in hopkins]) <= 1.5


def test_counting_motions(hopkins):
    assert np.mean([run(sequence, motions="auto").motions == sequence.true_motions for sequence in hopkins]) >= 0.94


# One seed is tested, so each bound is a little past the worst of the five seeds in docs/performance.md.
@pytest.mark.parametrize(
    ("name", "motions", "measure", "most"),
    [
        ("kt3dmoseg", None, "misclassification_rate", 2.0),
        ("kt3dmoseg", "auto", "misclassification_rate", 2.8),
        ("mtpv", None, "misclassification_rate", 0.5),
        ("occluded", None, "misclassification_rate", 0.55),
        ("hopkins155 walks", None, "total_error", 1.3),
        ("hopkins155 brief", None, "misclassification_rate", 0.6),
        ("adelaidermf", "auto", "total_error", 3.8),
    ],
)
def test_consensus_on_harder_tracks(real_data, name, motions, measure, most):
    scores = [run(sequence, motions=motions).score for sequence in collection(real_data, name)]
    assert 100 * np.mean([getattr(score, measure) for score in scores]) <= most


def test_consensus_on_thinned_driving_clips(real_data):
    errors = [error(one, seed=seed) for seed in range(5) for one in collection(real_data, "kt3dmoseg reversed", seed)]
    assert 100 * np.mean(errors) <= 2.5


def test_consensus_on_the_tracks_of_ordinary_video(real_data):
    scores = [run(sequence, motions="auto").score for sequence in collection(real_data, "video_tracks")]
    assert 100 * np.mean([score.region_f for score in scores]) >= 78
