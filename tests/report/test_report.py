"""report.html, in real browsers."""

import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.sparse import eye_array
from selenium.webdriver.common.keys import Keys

from ssc_cli import Table, simulate
from ssc_cli.results.folder import OutputFolder
from ssc_cli.results.run_file import StoredRun, encode_run
from tests.harness import call, wait_until
from tests.runs import run_of

MARKUP = "</script><!--<img src=x onerror=\"document.title='run'\">$data'"
SCENE = simulate(points=100, frames=5, motions=2)


def report_of(path, runs):
    folder = OutputFolder(path)
    folder.prepare(merging=True)
    for run in runs:
        folder.store(run, encode_run(run))
    assert call("report", path).returncode == 0
    return path / "report.html"


def with_mistakes(count, sequence, solver, record=None, **arrays):
    labels = SCENE.truth.copy()
    labels[np.flatnonzero(labels == 1)[:count]] = 2
    names = {"run": f"{count}.{solver}.0", "sequence": sequence, "solver": solver, "settings": {"note": MARKUP}}
    return run_of(SCENE, labels, names | (record or {}), **arrays)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    fixed = {"residual": np.geomspace(1, 1e-3, 200), "penalty": np.full(200, 800.0)}
    adaptive = {"residual": np.geomspace(1, 1e-3, 20), "penalty": np.geomspace(10, 1e3, 20)}
    runs = [
        with_mistakes(0, "cars2", "fixed", history=fixed),
        with_mistakes(12, "cars10", "fixed", history=fixed, affinity=eye_array(100, format="csr")),
        with_mistakes(3, MARKUP, "adaptive", history=adaptive),
    ]
    failure = {"run": "bad.fixed.0", "sequence": "bad", "status": "failed", "message": f"cut short {MARKUP}"}
    failed = StoredRun(replace(runs[0].record, **failure, misclassification_rate=None))
    return report_of(tmp_path_factory.mktemp("results"), [*runs, failed])


@pytest.fixture(scope="module")
def long_report(tmp_path_factory):
    """Names that are parts of each other, and enough runs to scroll."""
    solvers = ("adm", "adaptive-adm")
    runs = [with_mistakes(number, f"cars{number}", solver) for number in range(30) for solver in solvers]
    return report_of(tmp_path_factory.mktemp("results"), runs)


def test_the_summary_and_charts(page, report):
    page.open(report)
    assert page.texts("#summary th")[1:] == ["2 motions", "Traffic", "All"]
    assert page.texts("#summary tr:last-child b") == ["6.00"] * 3
    assert page.texts("#summary tr:last-child td:nth-child(3) small") == ["6.00", "n = 2", "0.500 s"]
    assert len(page.all("#distribution polyline")) == 2 and len(page.all("#tradeoff [data-run]")) == 3
    adaptive, fixed = (curve.rect["width"] for curve in page.all("#residual polyline"))
    assert 8 < fixed / adaptive < 11
    assert page.texts("#penalty text[text-anchor=end]") == ["10", "100", "1000"]


def test_a_run_without_tracks_says_why_it_has_no_pictures(page, tmp_path):
    page.open(report_of(tmp_path, [with_mistakes(0, "cars2", "fixed").brief()]))
    page.all("#runs tbody button")[0].click()
    assert "no pictures" in page.texts("#detail p")[-1]


def test_a_sweep_is_ranked_and_perturbed_runs_make_curves(page, report, tmp_path):
    page.open(report)
    assert not page.all("#ranking, #robustness, [href='#ranking'], [href='#robustness']")
    runs = []
    for number, (rho, noise, seed) in enumerate(product((1, 2), (0, 1, 3), (0, 1))):
        facts = {
            "run": f"run{number}",
            "settings": {"rho": rho},
            "seed": seed,
            "perturbation": {"noise": noise} if noise else {},
        }
        runs.append(with_mistakes(4 - rho + 2 * noise + seed, "cars1", MARKUP, facts))
    page.open(report_of(tmp_path, runs))
    assert page.texts("#ranking td:nth-child(3)") == ["2.50 ± 0.71", "3.50 ± 0.71"]
    assert page.texts("#robustness path title")[3:] == [f"{MARKUP} (rho=2): {mean}.50" for mean in (2, 4, 8)]
    assert len(page.all("#robustness polygon")) == len(page.all("#distribution polyline")) == 2
    assert set(page.texts("#settings td:nth-child(5)")) == {"0, 1"}


def test_runs_with_masks_come_worst_first_by_j(page, tmp_path):
    runs = [with_mistakes(count, f"clip{count}", "solver", {"jaccard": j}) for count, j in enumerate([0.2, 0.9, 0.4])]
    page.open(report_of(tmp_path, runs))
    assert page.column(4) == ["20.0", "40.0", "90.0"] and "J 50.0" in page.texts("#summary b")


def test_the_runs_come_worst_first_and_sort(page, report):
    page.open(report)
    assert page.column(3) == ["-", "12.00", "3.00", "0.00"] and page.column(10)[0] == "failed"
    page.one("#runs th", "Error").click()
    assert page.column(3) == ["0.00", "3.00", "12.00", "-"]


def test_the_keyboard_filters_sorts_and_steps_through_runs(page, long_report):
    page.open(long_report)
    page.filter("CARS2 adm")
    assert page.column(1) == ["cars2"] and page.column(2) == ["adm"]
    page.press(Keys.LEFT * 4, "*")
    assert len(page.column(1)) == 11
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)  # Past the table's frame, to its first heading.
    assert page.column(1)[:2] == ["cars2", "cars20"]
    page.press(Keys.TAB * 10, Keys.ENTER, Keys.LEFT, Keys.RIGHT)
    assert page.one("#run-name").text == "cars20: adm"
    page.press(Keys.ESCAPE)
    assert not page.one("dialog").is_displayed()


def test_filtering_and_sorting_scroll_back_to_the_top(page, long_report):
    page.open(long_report)
    frame = page.one("#runs .scroll")
    for change in (lambda: page.filter("car"), page.one("#runs th", "Solver").click):
        page.run("arguments[0].scrollTop = 300", frame)
        assert frame.get_property("scrollTop") == 300
        change()
        assert frame.get_property("scrollTop") == 0


def test_back_and_reload_restore_the_filter(page, long_report, report):
    page.open(long_report)
    page.filter("cars1")
    page.one("nav a", "Failures").click()
    page.filter("cars2")
    page.driver.back()
    wait_until(lambda: page.column(1) == ["cars1"] * 2, 10)
    page.driver.get(report.as_uri())
    for come_back in (page.driver.back, page.driver.refresh):
        come_back()
        assert page.one("#filter").get_property("value") == "cars1" and page.column(1) == ["cars1"] * 2


def test_a_click_shows_a_runs_pictures(page, report):
    page.open(report)
    page.one("#runs td", "cars10").click()
    assert len(page.all(".frames path")) == 3 * 112 and len(page.all(".frames .wrong")) == 3 * 12
    picture = "const image = new Image(); image.src = arguments[0].href.baseVal;"
    assert page.run(f"{picture} return image.decode().then(() => image.width)", page.one(".affinity image")) == 96
    assert len(page.all("#detail .charts polyline")) == 2


def test_the_arrows_stay_under_the_pointer_and_the_keys_work_at_the_end_of_the_list(page, report):
    page.open(report)
    page.one("#runs td", "cars10").click()
    place = page.one("#previous").rect
    page.one("#previous").click()
    assert "cut short" in page.one("#detail").text and page.one("#previous").rect == place
    page.press(Keys.RIGHT, Keys.RIGHT)
    assert page.one("#run-name").text == f"{MARKUP}: adaptive" and page.one("#previous").rect == place


def test_names_stay_text(page, report):
    page.open(report)
    assert MARKUP in page.column(1) and MARKUP in page.one("#failures").text
    assert "</script>" in page.one("#settings").text
    page.filter("<img src=x (")
    page.filter("</script>")
    page.one("#runs td").click()
    assert page.one("#run-name").text == f"{MARKUP}: adaptive" and not page.all("img")


def test_a_narrow_screen_does_not_scroll_sideways(page, report):
    page.open(report, width=340)
    page.one("#runs td button", "script").click()
    assert page.fits("html, dialog, #detail")


def test_a_summary_of_many_groups_fits_a_desktop(page, tmp_path):
    runs = [with_mistakes(count, f"cars{count}", "adaptive-adm", {"true_motions": count}) for count in range(1, 21)]
    page.open(report_of(tmp_path, runs), width=1100)
    assert {"20 motions", "All"} <= set(page.texts("#summary th")) and page.fits("#summary .scroll")


def test_namesakes_and_read_options(page, tmp_path):
    def run(count, folder, **options):
        place = {"input": f"/data/{folder}/in/clip.mat", "input_sha256": folder}
        return with_mistakes(count, "clip", "adm", place | {"read_options": {"dense": True, **options}})

    page.open(report_of(tmp_path, [run(2, "day1", truth="/data/true labels.txt"), run(1, "day2")]))
    assert page.column(1) == ["day1/in/clip", "day2/in/clip"]
    assert page.texts("#settings td:nth-child(3) code") == ["--dense"]
    page.one("#runs td").click()
    assert "Read with --dense --truth 'true labels.txt'" in page.one("#detail").text


def test_matches_with_outliers_show_their_total_error(page, tmp_path):
    matches = simulate(points=100, frames=2, motions=2, outliers=0.1)
    page.open(report_of(tmp_path, [run_of(matches, np.maximum(matches.truth, 1))]))
    assert (page.column(3), page.column(4)) == (["0.00"], ["10.00"]) and "total 10.00" in page.one(
        "#summary td + td"
    ).text
    page.one("#runs td").click()
    assert len(page.all(".frames polyline")) == 100 and len(page.all(".frames .wrong")) == 2 * 10


def test_a_misclassified_track_that_misses_the_three_frames_is_shown(page, tmp_path):
    run = with_mistakes(1, "gaps", "adm", arrays={"off_sketch": SCENE.tracks[SCENE.truth == 1][:1, 1]})
    run.sketch[run.labels != run.truth] = np.nan
    page.open(report_of(tmp_path, [run]))
    page.one("#runs td").click()
    assert len(page.all(".frames figure:nth-child(4) .wrong")) == len(page.all(".frames .wrong")) == 1


def test_runs_without_truth_frames_or_history(page, tmp_path):
    table = run_of(Table(np.arange(12.0).reshape(6, 2)), np.arange(6) % 3, history={"energy": np.array([np.inf, -2])})
    page.open(report_of(tmp_path, [table]))
    assert "No run has ground truth" in page.one("#accuracy").text
    assert "Convergence" not in page.one("body").text
    page.one("#runs td").click()
    assert len(page.all(".frames path")) == 6 and "Energy" in page.one("#detail").text


def test_it_needs_no_plotting_library(report):
    program = "import sys; sys.modules.update(matplotlib=None, PIL=None); from ssc_cli.cli import main; main()"
    report.unlink()
    subprocess.run([sys.executable, "-c", program, "report", report.parent], check=True, capture_output=True)
    assert report.exists()
