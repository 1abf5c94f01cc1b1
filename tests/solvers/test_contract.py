"""What every solver in the registry promises."""

from dataclasses import asdict, fields, replace

import numpy as np
import pytest

from ssc_cli.errors import InputError, SolverError, UsageError
from ssc_cli.model import Sequence, Table
from ssc_cli.simulation import simulate
from ssc_cli.solvers import registry
from tests.scenes import pick, run

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.parametrize("solver", [*registry.MAIN, *registry.BASELINES]),
]
SCENE = simulate(points=48, frames=8, motions=2, seed=4)
GAPPY = simulate(points=48, frames=8, motions=2, missing=0.2, seed=4)


def check(result, size, most):
    assert result.labels.shape == (size,)
    sizes = np.bincount(result.labels)[1:]
    assert 1 <= len(sizes) <= most
    assert sizes.min() > 0 and (np.diff(sizes) <= 0).all()
    assert result.iterations >= 0 and 0 <= result.solve_seconds <= result.total_seconds
    assert result.objective is None or np.isfinite(result.objective)


def test_describes_itself(solver):
    made = registry.create(solver)
    assert made.__doc__ and made.source
    assert all(declared.metadata["description"] for declared in fields(made))
    assert registry.create(solver, {key: str(value) for key, value in asdict(made).items()}) == made
    with pytest.raises(UsageError, match="unknown"):
        registry.create(solver, {"no_such_setting": 1})


@pytest.mark.parametrize("motions", [1, 2, 3])
def test_labels_count_from_one_largest_first(solver, motions):
    result = run(SCENE, solver, motions)
    check(result, len(SCENE), motions)
    assert (result.motions, result.motions_source) == (motions, "given")


def test_unit_origin_order_and_truth_do_not_matter(solver):
    order = np.random.default_rng(0).permutation(len(SCENE))
    moved = Sequence(SCENE.tracks[order] * [0.003, 0.004] + [17, -4])
    first, second = run(SCENE, solver).labels[order], run(moved, solver, 2).labels
    np.testing.assert_array_equal(first, second)


def test_values_under_the_mask_do_not_matter(solver):
    scrambled = replace(GAPPY, tracks=np.where(GAPPY.visible[..., None], GAPPY.tracks, 1e9))
    blanked = replace(GAPPY, tracks=np.where(GAPPY.visible[..., None], GAPPY.tracks, np.nan), visible=None)
    np.testing.assert_array_equal(run(scrambled, solver).labels, run(blanked, solver).labels)


def test_tracks_too_short_to_judge_get_zero(solver):
    visible = np.ones((len(SCENE), SCENE.frames), bool)
    visible[0], visible[1, 1:] = False, False
    assert run(replace(SCENE, visible=visible), solver).labels[:2].tolist() == [0, 0]


def test_estimates_or_is_told_an_estimate(solver):
    result = run(SCENE, solver, "auto")
    assert result.motions_source == "estimated"
    check(result, len(SCENE), result.motions)


@pytest.mark.parametrize(
    "tracks",
    [
        SCENE.tracks[:, :2],
        SCENE.tracks[:2],
        SCENE.tracks[:5],
        SCENE.tracks[:, :1].repeat(4, axis=1),
        SCENE.tracks * [1, 0],
        SCENE.tracks * np.where(np.arange(48) == 0, 1e12, 1)[:, None, None],
    ],
    ids=["two frames", "two tracks", "five tracks", "nothing moves", "one line", "one wild track"],
)
def test_degenerate_scenes(solver, tracks):
    check(run(Sequence(tracks), solver, 2), len(tracks), 2)


def test_one_track(solver):
    assert run(pick(SCENE, [0]), solver, "auto").labels.tolist() == [1]
    with pytest.raises(InputError, match="cannot form 2 motions"):
        run(pick(SCENE, [0]), solver, 2)


def test_tables_are_taken_or_refused_by_name(solver):
    rng = np.random.default_rng(0)
    table = Table(np.column_stack([rng.normal(size=(40, 4)), rng.integers(3, size=40)]), np.arange(5) == 4)
    if registry.load(solver).needs_frames:
        with pytest.raises(SolverError, match="needs tracks over frames"):
            run(table, solver, 2)
    else:
        check(run(table, solver, 2), 40, 2)
