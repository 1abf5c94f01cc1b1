"""What the tracks of an ordinary video hold and curated clips do not."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ssc_cli.evaluation.scores import wrong_tracks
from ssc_cli.model import Sequence
from ssc_cli.pipeline import segment
from ssc_cli.prepare.adapters import adapt
from ssc_cli.simulation import simulate
from ssc_cli.solvers.consensus import solver
from ssc_cli.solvers.consensus.outputs import backgrounds
from ssc_cli.solvers.consensus.solver import Consensus
from tests.scenes import error, run, short_lived, with_random_walks

pytestmark = pytest.mark.filterwarnings("error")


def street(paths, frames, sizes=(25, 50), tracks=40, seed=0):
    """A still camera, and a box of tracks for each (F, 2) path, which hides the background behind it."""
    rng = np.random.default_rng(seed)
    wall = np.tile(rng.uniform(0, [640, 480], (1500, 1, 2)), (1, frames, 1))
    wall[np.any([(np.abs(wall - path) < sizes).all(axis=2) for path in paths], axis=0)] = np.nan
    parts = [wall[np.isfinite(wall[..., 0]).mean(axis=1) > 0.3]]
    parts += [path + rng.uniform(-1, 1, (tracks, 1, 2)) * sizes for path in paths]
    truth = np.repeat(np.arange(len(parts)) + 1, [len(part) for part in parts])
    return Sequence(np.concatenate(parts) + rng.normal(0, 0.15, (len(truth), frames, 2)), truth=truth)


def retracked(scene, life):
    """Each track ends every `life` frames, and a new one starts in its place."""
    piece = (np.arange(scene.frames) + np.random.default_rng(0).integers(life, size=(len(scene), 1))) // life
    seen = np.concatenate([scene.seen() & (piece == number) for number in range(piece.max() + 1)])
    kept, copies = seen.sum(axis=1) > 4, piece.max() + 1
    return Sequence(np.tile(scene.tracks, (copies, 1, 1)), seen, truth=np.tile(scene.truth, copies))[kept]


def walk(start, velocity, time):
    return start + np.outer(time, velocity) + np.outer(np.sin(time), [0, 2])


@pytest.mark.parametrize("motions", [None, "auto"])
def test_a_body_seen_briefly(motions):
    scene = simulate(500, 240, 2, seed=1)
    passing = (np.arange(240) >= 100) & (np.arange(240) < 130)
    result = run(replace(scene, visible=passing | (scene.truth == 1)[:, None]), motions=motions)
    assert result.score.misclassification_rate <= 0.01
    assert result.background == 1
    assert (result.arrays["first_frame"].tolist(), result.arrays["last_frame"].tolist()) == ([0, 100], [239, 129])


def test_a_car_keeps_its_label_while_it_waits():
    moving = (np.arange(150) < 40) | (np.arange(150) >= 110)
    scene = street([walk([100, 240], [5, 0], np.cumsum(moving))], 150, sizes=(45, 25))
    result = run(scene, motions="auto")
    assert (result.motions, result.score.misclassification_rate) == (2, 0)


def test_people_who_go_different_ways_are_a_group_each():
    time = np.arange(30)
    paths = [walk([120, 140], [3, 0], time), walk([500, 150], [-3, 1], time), walk([300, 380], [1, -2], time)]
    result = run(street(paths, 30), motions="auto")
    assert (result.motions, result.score.misclassification_rate) == (4, 0)


def test_a_person_with_swinging_limbs_is_one_group():
    time = np.arange(30)
    scene = street([walk([200, 240], [6, 0], time)], 30, sizes=(30, 100), tracks=120)
    tracks, person = scene.tracks.copy(), scene.truth == 2
    below_hips = np.maximum(tracks[person, :1, 1] - 240, 0)
    tracks[person, :, 0] += 0.12 * below_hips * np.sign(tracks[person, :1, 0] - 200) * np.sin(time / 3)
    result = run(replace(scene, positions=tracks), motions="auto")
    assert result.motions == 2
    assert result.score.misclassification_rate <= 0.01


def test_a_limb_that_swings_free_for_a_moment_stays_part_of_its_body():
    time = np.arange(120)
    body = walk([120, 240], [3, 0], time)
    kick = body + np.array([0, 95]) + np.outer(np.sin((time - 50) / 4), [12, 0])
    scene = street([body, kick], 120, sizes=(35, 60), tracks=150)
    foot = np.flatnonzero(scene.truth == 3)
    visible = scene.seen()
    visible[foot] = (time >= 50) & (time < 70) & (np.arange(len(foot)) < 25)[:, None]
    scene = retracked(replace(scene, visible=visible), 20)
    result = run(replace(scene, truth=np.minimum(scene.truth, 2)), motions="auto")
    assert result.motions == 2
    assert result.score.misclassification_rate <= 0.01


def behind_a_pillar(velocity_after, start_after=(0, 0)):
    """A body whose tracks all end in frame 40, and another with new tracks from frame 50."""
    time = np.arange(100)
    before = walk([100, 240], [4, 0], time)
    after = before[45] + start_after + walk([0, 0], velocity_after, time - 45)
    scene = street([np.where(time[:, None] < 45, before, after)], 100, tracks=120)
    body, visible = np.flatnonzero(scene.truth == 2), scene.seen()
    visible[body[:60]], visible[body[60:]] = time <= 40, time >= 50
    result = run(replace(scene, visible=visible), motions="auto")
    return [np.bincount(result.labels[half]).argmax() for half in (body[:60], body[60:])]


def test_a_body_keeps_its_label_behind_an_occluder():
    first, second = behind_a_pillar([4, 0])
    assert first == second > 1


@pytest.mark.parametrize(("velocity", "start"), [([-4, 0], (0, 0)), ([4, 0], (0, 150))])
def test_a_body_that_comes_out_another_way_or_elsewhere_is_another(velocity, start):
    first, second = behind_a_pillar(velocity, start)
    assert first != second and min(first, second) > 1


@pytest.mark.parametrize(
    ("drift", "ripple", "is_scenery"), [(0.5, 0.6, True), (3.0, 0.0, False)], ids=["river", "train"]
)
def test_a_band_along_the_edge_is_scenery_unless_its_outline_is_sharp(monkeypatch, drift, ripple, is_scenery):
    time = np.arange(40)
    scene = street([walk([200, 300], [5, 0], time)], 40, tracks=80)
    tracks, band = scene.tracks.copy(), (scene.truth == 1) & (scene.tracks[:, 0, 1] < 80)
    tracks[band, :, 0] += drift * time + np.random.default_rng(1).normal(0, ripple, (band.sum(), 40)).cumsum(axis=1)
    scene = replace(scene, positions=tracks, truth=np.where(band, 3, scene.truth))
    # The search is told the three groups, since it may or may not split off the river.
    groups = scene.truth[adapt(scene).pose(0, False).selection.taken] - 1
    join = solver.join
    monkeypatch.setattr(
        solver, "join", lambda energies, _, *rest: join(energies, [groups[energies[0].window.tracks]], *rest)
    )
    result = run(scene, motions="auto")
    assert result.motions == 3 - is_scenery
    assert (result.labels[band] == result.background).mean() == pytest.approx(float(is_scenery), abs=0.1)


def test_the_background_need_not_be_the_largest_group():
    scene = street([walk([280, 240], [3, 0], np.arange(20))], 20, sizes=(80, 100), tracks=1800)
    result = run(scene, motions="auto")
    assert result.background == 2
    assert (result.labels[scene.truth == 1] == 2).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_still_scene_has_no_movers(seed):
    rng = np.random.default_rng(seed)
    tracks = rng.uniform(0, [640, 480], (1500, 1, 2)) + rng.normal(0, 0.2, (1500, 40, 2))
    assert run(Sequence(tracks), motions="auto").motions == 1


@pytest.mark.parametrize("motions", [None, "auto"])
def test_a_third_of_the_tracks_wrong(motions):
    scene = with_random_walks(simulate(300, 25, 3, seed=3), np.random.default_rng(0))
    assert run(scene, motions=motions).score.total_error <= 0.015


def test_stuck_tracks_take_no_group():
    scene, rng = simulate(300, 30, 3, seed=4), np.random.default_rng(0)
    stuck = rng.uniform(0, [640, 480], (25, 1, 2)) + rng.normal(0, 0.1, (25, 30, 2))
    both = Sequence(np.concatenate([scene.tracks, stuck]), truth=np.append(scene.truth, np.zeros(25, int)))
    assert error(both) <= 0.005


def test_two_views_with_wrong_matches():
    scene, rng = simulate(240, 12, 2, seed=5), np.random.default_rng(0)
    matches = np.concatenate([scene.tracks[:, [0, -1]], rng.uniform(0, [640, 480], (120, 2, 2))])
    result = run(Sequence(matches, truth=np.append(scene.truth, np.zeros(120, int))), motions="auto")
    assert result.motions == 2
    assert result.score.total_error <= 0.05


def test_labels_last_through_a_long_clip_on_any_number_of_threads():
    scene, progress = short_lived(300, 150, seed=6), []
    one = segment(scene, Consensus(), "auto", progress=lambda done, total: progress.append(done / total))
    assert one.motions == 3
    assert one.score.misclassification_rate <= 0.01
    assert len(progress) > 10 and progress == sorted(progress)
    assert np.array_equal(one.labels, segment(scene, Consensus(), "auto", threads=3).labels)


def test_no_group_spans_a_cut():
    shots = [simulate(200, 20, 2, seed=seed) for seed in (7, 8)]
    tracks = np.full((400, 40, 2), np.nan)
    tracks[:200, :20], tracks[200:, 20:] = shots[0].tracks, shots[1].tracks
    result = run(Sequence(tracks, truth=np.append(shots[0].truth, shots[1].truth + 2)), motions="auto")
    assert result.score.misclassification_rate == 0
    assert result.arrays["is_background"].sum() == 2


def test_the_background_is_known_again_after_something_fills_the_view():
    scene, frame = street([walk([100, 240], [2, 0], np.arange(150))], 150, tracks=60), np.arange(150)
    hidden = (scene.truth == 1)[:, None] & (frame >= 60) & (frame < 100)
    scene = retracked(replace(scene, visible=scene.seen() & ~hidden), 20)
    result = run(scene, motions="auto")
    static = np.isin(result.labels, result.backgrounds)
    assert static[scene.truth == 1].mean() > 0.99 and static[scene.truth == 2].mean() < 0.01


def test_a_thing_that_outlasts_every_stretch_of_background_is_not_the_background():
    """A camera follows group 0 in a fast pan, so the background gets a new label in each window."""

    def window(group):
        bodies = [SimpleNamespace(extent=2.0), SimpleNamespace(extent=3.0)]
        return SimpleNamespace(span=SimpleNamespace(shot=0), bodies_of=lambda _: (np.array([0, group]), bodies))

    assert set(backgrounds([window(group) for group in (1, 2, 3)], None)) == {1, 2, 3}


def test_colour_settles_tracks_whose_motion_says_nothing():
    scene = street([walk([200, 240], [4, 0], np.arange(60))], 60, sizes=(40, 40), tracks=100)
    # Tracks seen in two frames that are not neighbours make no step. These lie on the mover's rim.
    offsets = np.abs(scene.tracks[:, 0] - [200, 240]).max(axis=1)
    mute = (scene.truth == 2) & (offsets > 35)
    scene = replace(scene, visible=~mute[:, None] | np.isin(np.arange(60), [1, 4]))
    colours = np.where((scene.truth == 2)[:, None], [50.0, 40, 30], [60.0, -20, 10])
    plain, coloured = (run(one).confidence[mute] for one in (scene, replace(scene, colours=colours)))
    assert coloured.mean() > plain.mean()
    assert error(replace(scene, colours=colours)) == 0


def test_confidence_is_low_where_tracks_are_wrong():
    scenes = [simulate(300, 60, 3, noise=1.5, missing=0.6, seed=seed) for seed in range(20, 26)]
    results = [run(scene) for scene in scenes]
    wrong = np.concatenate([wrong_tracks(one.labels, scene.truth) for one, scene in zip(results, scenes, strict=True)])
    sure = np.concatenate([result.confidence for result in results]) > 0.95
    assert sure.mean() > 0.15
    assert wrong[sure].mean() <= 0.02 < wrong[~sure].mean()


def test_confidence_is_lower_along_a_motion_boundary():
    scene = street([walk([250, 240], [1, 0], np.arange(60))], 60, sizes=(80, 100), tracks=250)
    scene = retracked(scene, 20)
    confidence = run(scene).confidence
    depth = (np.abs(scene.tracks[:, 0] - [250, 240]) / [80, 100]).max(axis=1)
    rim, core = (confidence[(scene.truth == 2) & part].mean() for part in (depth > 0.93, depth < 0.6))
    assert 1 - rim > 1.5 * (1 - core)


def test_a_grouping_with_close_rivals_says_so():
    assert "nearly as good" in run(simulate(300, 60, 3, noise=2, missing=0.7, seed=9)).warning
    assert not run(simulate(300, 60, 3, seed=9)).warning
