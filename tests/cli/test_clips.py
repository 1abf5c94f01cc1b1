"""The commands on clips."""

import json
import shutil
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import ssc_cli
from tests.clips import rendered, write_images, write_video
from tests.harness import call, finish, rows, solver_file, start

SIZE = (320, 200)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "town.mp4"
    assert call("simulate", path, "--frames", 14, "--size", "320x200").returncode == 0
    return path


def segmented(*arguments):
    result = call("segment", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def masks_of(run):
    return np.array([Image.open(file) for file in sorted(Path(run["masks_folder"]).iterdir())])


def overlap(found, true):
    return ((found > 0) & (true > 0)).sum() / ((found > 0) | (true > 0)).sum()


def test_a_video_gives_labels_masks_an_overlay_and_scores(simulated):
    run = segmented(simulated, "--plot")
    masks = masks_of(run)
    assert masks.shape == (14, 200, 320) and overlap(masks, rendered(14, size=SIZE)[1]) > 0.85
    assert (run["motions"], run["motions_source"]) == (2, "estimated") and min(run["jaccard"], run["region_f"]) > 0.85
    assert set(np.unique(masks)) == {0, 1, 2} - {run["background"]}
    with av.open(run["overlay_file"]) as overlay:
        assert len(list(overlay.decode(video=0))) == 14
    assert len(ssc_cli.read_run(run["run_file"]).stills) == 3


def test_chosen_frames_keep_their_numbers(simulated, tmp_path):
    run = segmented(simulated, "--frames", "4:12", "--no-overlay")
    assert sorted(file.name for file in (tmp_path / run["masks_folder"]).iterdir())[::7] == ["00004.png", "00011.png"]
    assert run["jaccard"] > 0.85 and not list(tmp_path.glob("results/runs/*.mp4"))
    assert call("segment", simulated, "--frames", "9").returncode != 0


def test_saved_tracks_give_the_same_labels(simulated):
    direct = segmented(simulated, "--no-masks", "--no-overlay", "--no-truth", "--jobs", 2)
    for name in "tracks.npz", "tracks.mat":
        assert call("track", simulated, "-o", name, "--jobs", 1).returncode == 0
        assert segmented(name)["labels"] == direct["labels"]
    assert "exists" in call("track", simulated, "-o", "tracks.npz").stderr
    assert "masks_folder" not in direct and direct["jaccard"] is None


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".mat"])
def test_export_gives_one_groups_tracks(simulated, suffix):
    run = segmented(simulated, "--no-masks", "--no-overlay")
    labels, whole = np.array(run["labels"]), ssc_cli.load(simulated)
    for group, chosen in ("background", labels == run["background"]), ("moving", labels == 2), ("2", labels == 2):
        assert call("export", run["run_file"], "--group", group, "-o", group + suffix).returncode == 0
        saved = ssc_cli.load(group + suffix)
        assert np.array_equal(saved.ids, np.flatnonzero(chosen))
        assert np.allclose(saved.observations().xy, whole[chosen].observations().xy, atol=1e-3)
    assert "no track is in group '7'" in call("export", run["run_file"], "--group", 7, "-o", "7.csv").stderr


def test_export_reads_the_input_of_a_run_on_tracks():
    call("simulate", "scene.mat")
    run = segmented("scene.mat")
    assert call("export", run["run_file"], "--group", 2, "-o", "body.npz").returncode == 0
    assert len(ssc_cli.load("body.npz")) == run["labels"].count(2)
    call("simulate", "scene.mat", "--seed", 1)
    assert "other tracks" in call("export", run["run_file"], "--group", 2, "-o", "other.npz").stderr


def test_no_output_replaces_an_input():
    images, masks = rendered(12, size=SIZE)
    write_images(Path("frames"), images), write_images(Path("truth"), masks)
    first, *others = map(Image.fromarray, images)
    first.save("clip.gif", save_all=True, append_images=others, duration=40)
    call("simulate", "scene.mat")
    quick = "--solver", "kmeans", "-k", 2, "--no-masks", "--no-overlay"
    of_frames = segmented("frames", "--truth", "truth", *quick)["run_file"]
    for command, target in (
        (("plot", segmented("clip.gif", *quick)["run_file"]), Path("clip.gif")),
        (("plot", of_frames), min(Path("frames").iterdir())),
        (("plot", of_frames), min(Path("truth").iterdir())),
        (("export", segmented("scene.mat", *quick)["run_file"], "--group", 1, "--force"), Path("scene.mat")),
    ):
        before, result = target.read_bytes(), call(*command, "-o", target)
        assert result.returncode == 1 and "is an input" in result.stderr and target.read_bytes() == before


def test_a_gif_has_the_clips_own_frame_behind_each_of_its_own():
    pytest.importorskip("matplotlib")
    images = rendered(8, size=SIZE)[0].copy()
    for number, image in enumerate(images):
        image[60:140, 120:200] = 255 * np.eye(3)[number % 3]
    write_images(Path("frames"), images)
    run = segmented("frames", "--frames", "1:7", "--solver", "kmeans", "-k", 2, "--no-masks")["run_file"]

    def tints(*options):
        """The strongest channel in the middle of each frame, or None where that is mostly white."""
        result = call("plot", run, "-o", "a.gif", *options)
        with Image.open("a.gif") as gif:
            frames = [np.asarray(frame.convert("RGB"))[280:380, 370:470] for frame in ImageSequence.Iterator(gif)]
        colours = [np.median(frame, axis=(0, 1)) for frame in frames]
        return [None if colour.min() > 250 else colour.argmax() for colour in colours], "--input" in result.stderr

    assert tints() == ([1, 2, 0, 1, 2, 0], False)
    assert tints("--no-image") == ([None] * 6, False)
    Path("frames").rename("moved")
    assert tints("--input", "moved") == ([1, 2, 0, 1, 2, 0], False)
    write_images(Path("frames"), images[::-1])
    assert tints() == ([None] * 6, True)


def test_a_solver_is_compared_with_another_programs_masks(simulated):
    pytest.importorskip("matplotlib")
    call("benchmark", simulated, "--solvers", "kmeans", "-k", 2)
    shutil.copytree(simulated.with_suffix(""), "theirs/town")
    call("score", simulated, "--labels", "theirs", "--name", "oracle")
    result = call("compare", "results", "oracle", "kmeans")
    assert result.returncode == 0 and "1 sequences: 1 wins" in result.stdout
    assert [path.name.split(".")[-2] for path in Path("results/compare").iterdir()] == ["scatter"]
    assert "no tracks to draw" in call("plot", *Path("results/runs").glob("*oracle*.h5")).stderr


def test_a_clip_is_tracked_once_for_all_solvers(simulated, tmp_path, monkeypatch):
    from ssc_cli.video import tracked_clip

    def counting(*arguments, follow=tracked_clip.follow):
        with (tmp_path / "count").open("a") as file:
            file.write("x")
        return follow(*arguments)

    monkeypatch.setattr(tracked_clip, "follow", counting)
    mine = solver_file(tmp_path / "mine.py", "return Solution(labels=np.zeros(len(problem), int))")
    result = call("benchmark", simulated.parent, "--solvers", f"consensus,{mine}", "--seeds", 2, "--jobs", 2)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "count").read_text() == "x" or sys.platform != "linux"
    scores = sorted(float(row["jaccard"]) for row in rows("results/results.csv"))
    assert scores[:2] == [0, 0] and min(scores[2:]) > 0.85
    assert {path.suffix for path in (tmp_path / "results/runs").iterdir()} == {".h5"}


def test_davis_and_bms_as_distributed(tmp_path):
    images, masks = rendered(10, size=SIZE)
    for quality in "480p", "1080p":
        write_images(tmp_path / "data/DAVIS/JPEGImages" / quality / "bear", images, "{:05}.jpg")
        write_images(tmp_path / "data/DAVIS/Annotations" / quality / "bear", 255 * masks)
    (tmp_path / "data/DAVIS/ImageSets").mkdir()
    (tmp_path / "data/DAVIS/ImageSets/val.txt").write_text("/JPEGImages/480p/bear/00000.jpg /Annotations/00000.png\n")
    write_images(cars := tmp_path / "data/moseg/cars1", images, "cars1_{:02}.jpg", first=1)
    for frame in 0, 4, 9:
        Image.fromarray(128 * masks[frame]).save(cars / f"cars1_{frame + 1:02}.pgm")
    (cars / "cars1Def.dat").write_text("Total number of regions:\n2\nScale of region 0:\n0\nScale of region 1:\n128\n")

    result = call("benchmark", "data", "--masks", "--overlay")
    assert result.returncode == 0, result.stderr
    found = rows("results/results.csv")
    assert [row["sequence"] for row in found] == ["bear", "cars1"]
    assert all(float(row[measure]) > 0.8 for row in found for measure in ("jaccard", "region_f"))
    assert len(list(tmp_path.glob("results/runs/*.masks/*.png"))) == 20
    assert "keeping 2 finished runs" in call("benchmark", ".", "--resume", "--masks").stderr
    assert call("report").returncode == 0 and (tmp_path / "results/report.html").read_text().count('"/9j/') >= 3


def test_another_programs_masks_are_scored(simulated, tmp_path):
    true = rendered(14, size=SIZE)[1]
    write_images(tmp_path / "theirs/town", 255 * np.roll(true, 6, axis=2))
    assert call("score", simulated, "--labels", "theirs", "--name", "shifted").returncode == 0
    expected = np.mean([overlap(np.roll(mask, 6, axis=1), mask) for mask in true[1:-1]])
    assert float(rows("results/results.csv")[0]["jaccard"]) == pytest.approx(expected)
    (tmp_path / "theirs/town/00005.png").unlink()
    assert "no mask for frame 5" in call("score", simulated, "--labels", "theirs", "--name", "short").stderr


def test_a_folder_of_frames_with_other_files_and_its_truth_elsewhere(tmp_path):
    images, masks = rendered(12, size=SIZE)
    write_images(tmp_path / "walk.v2", images, "frame{}.png", first=1)
    np.savetxt(tmp_path / "walk.v2/poses.txt", np.random.default_rng(0).random((12, 12)))
    write_images(tmp_path / "truth", masks, "frame{}.png", first=1)
    run = segmented("walk.v2", "--truth", "truth")
    assert run["sequence"] == "walk.v2" and run["jaccard"] > 0.85


def test_info_on_a_clip(simulated):
    facts = json.loads(call("info", simulated, "--json").stdout)
    assert (facts["frames"], facts["image_size"], facts["true_masks"]) == (14, "320 x 200", 14)


def test_a_still_scene_has_no_movers(tmp_path):
    noise = np.random.default_rng(0).normal(0, 2, (12, *SIZE[::-1], 3))
    noisy = (rendered(14, size=SIZE)[0][0] + noise).clip(0, 255).astype(np.uint8)
    write_images(tmp_path / "frozen", noisy[[0] * 6])
    panned = rendered(12, motions=1, size=SIZE)[0]
    for clip in write_video(tmp_path / "tripod.mp4", noisy), write_video(tmp_path / "pan.mp4", panned), "frozen":
        run = segmented(clip)
        assert run["motions"] == 1 and not masks_of(run).any()


@pytest.mark.parametrize("solver", ["consensus", "kmeans"])
def test_no_group_spans_a_cut(tmp_path, solver):
    shots = [rendered(10, seed=seed, size=SIZE) for seed in (0, 1)]
    images, true = (np.concatenate(parts) for parts in zip(*shots, strict=True))
    run = segmented(
        write_video(tmp_path / "cut.mp4", images), "--solver", solver, "-k", 4 if solver == "kmeans" else "auto"
    )
    stored = ssc_cli.read_run(run["run_file"])
    assert np.array_equal(stored.arrays["first_frame"] < 10, stored.arrays["last_frame"] < 10)
    if solver == "consensus":
        masks = masks_of(run)
        assert min(overlap(masks[:10], true[:10]), overlap(masks[10:], true[10:])) > 0.8


@pytest.mark.parametrize("order", [np.arange(20) // 2, [0, 1, 2, 3, 4, 5, *[6] * 8, 7, 8, 9, 10, 11]])
def test_repeated_frames(tmp_path, order):
    images, true = rendered(14, size=SIZE)
    run = segmented(write_video(tmp_path / "a.mp4", images[order]))
    masks = masks_of(run)
    assert min(map(overlap, masks, true[order])) > 0.75
    # One label lasts across the repeats. With some versions of OpenCV, a few tracks on the rim get their own.
    assert np.bincount(masks[masks > 0]).max() > 0.9 * np.count_nonzero(masks)


@pytest.mark.parametrize("kind", ["upright.mov", "grey.mkv", "4k.mp4", "a.gif"])
def test_masks_have_the_size_at_which_the_clip_is_shown(tmp_path, kind):
    images, true = rendered(8, size=SIZE)
    options = {}
    if kind == "upright.mov":
        options = {"pixels": "yuv420p10le", "prepare": lambda stream: stream.set_display_rotation(90)}
        true = np.rot90(true, axes=(1, 2))
    elif kind == "grey.mkv":
        images, true, options = images[:, 1:, 1:], true[:, 1:, 1:], {"codec": "ffv1", "pixels": "gray"}
    elif kind == "4k.mp4":
        images, true = (part[:5, :180].repeat(12, axis=1).repeat(12, axis=2) for part in (images, true))
        options = {"codec": "mjpeg", "pixels": "yuvj420p"}
    else:
        options = {"codec": "gif", "pixels": "rgb8"}
    masks = masks_of(segmented(write_video(tmp_path / kind, images, **options)))
    assert masks.shape == true.shape and overlap(masks, true) > 0.7


def test_a_cut_off_video_gets_one_line_and_leaves_nothing(simulated, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(simulated.read_bytes()[: simulated.stat().st_size * 3 // 4])
    result = finish(start("segment", "cut.mp4"))
    assert (
        result.returncode == 1 and result.stderr.count("\n") == 1 and "cut.mp4: the video is cut off" in result.stderr
    )
    assert not list((tmp_path / "results/runs").iterdir())


@pytest.mark.parametrize("command", [["segment"], ["info"], ["benchmark"], ["track", "-o", "a.npz"]])
def test_without_the_extra_one_line_says_how_to_install_it(simulated, command):
    program = "import sys; sys.modules['av'] = None; from ssc_cli.cli import main; main()"
    result = finish(start("-c", program, *command, simulated, program=sys.executable))
    (line,) = (line for line in result.stderr.splitlines() if "error" in line)
    assert result.returncode == 1 and "pip install" in line and "[video]" in line


def test_simulate_replaces_only_what_it_made(simulated, tmp_path):
    shutil.copytree(simulated.parent, tmp_path, dirs_exist_ok=True)
    assert call("simulate", "town.mp4", "--frames", 3, "--size", "64x64").returncode == 0
    assert len(list((tmp_path / "town").iterdir())) == 3
    before = write_video(tmp_path / "mine.mp4", rendered()[0]).read_bytes()
    assert call("simulate", "mine.mp4").returncode == 1 and (tmp_path / "mine.mp4").read_bytes() == before
