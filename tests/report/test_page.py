"""The report, as a browser shows it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.helpers import DETECTIONS, GROUNDTRUTH, PROJECT, results, row, run, write
from viame_score import Settings, report, score
from viame_score.formats.media import Media
from viame_score.report.page import view

CHROMIUM = shutil.which("chromium")
MARKUP = "</script><img src=x onerror=alert(1)>'"
REEF, SEALS = PROJECT / "fixtures" / "reef", PROJECT / "fixtures" / "seals"


def html(found, **options):
    report.write(found, "out", **options)
    return Path("out/report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Debian's chromium package, which .ci/run installs")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser):
    """Opens a report, which must then raise no error and make no request."""
    tab, problems = browser.new_page(), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("dialog", lambda dialog: problems.append(dialog.message))
    tab.on("request", lambda r: r.url.startswith(("data:", "file:")) or problems.append(r.url))

    def open_report(found, **options):
        report.write(found, "out", **options)
        tab.goto(Path("out/report.html").resolve().as_uri())
        return tab

    yield open_report
    tab.close()
    assert problems == []


def test_a_table_sorts_and_names_stay_text(show):
    truth = [row(i, i, pairs="cod,1") for i in range(1200)]
    truth += [row(2000 + i, i, 50, f"{MARKUP},1") for i in range(30)]
    computed = [*truth[:1100], *truth[1200:1209], row(5000, 0, 90, "ray,0.5")]
    table = show(results("all", computed, truth, threshold=0)).locator("#species .sortable")

    def order_after(*headings):
        for name in headings:
            table.get_by_role("button", name=name).first.click()
        return table.locator("tbody th").all_inner_texts()

    assert order_after() == ["cod", MARKUP, "ray"]  # commonest first
    assert order_after("True boxes") == ["ray", MARKUP, "cod"]  # 0, 30 and 1,200
    assert order_after("AP") == [MARKUP, "cod", "ray"]
    assert order_after("AP") == ["cod", MARKUP, "ray"]  # n/a stays last


@pytest.mark.parametrize(
    ("files", "options", "count"),
    [
        ((REEF / "new", REEF / "truth"), {}, ("computed_maxn_total", "mae")),
        (
            (SEALS / "detections.csv", SEALS / "reviewed.csv"),
            {"frame_list": SEALS / "checked.txt"},
            ("computed_total", "frame_mae"),
        ),
    ],
)
def test_the_slider_gives_what_threshold_gives(show, files, options, count):
    tab = show(score(*files, "all", Settings(**options)))
    stops = json.loads(tab.locator("#slider").get_attribute("data-thresholds"))
    marks = set()
    for threshold in (tab.locator("#chosen").inner_text(), "0.15", "0.8"):
        tab.locator("#slider").fill(str(stops.index(threshold)))
        assert tab.locator("#chosen").inner_text() == threshold
        marks.add(tuple(map(tab.locator(".mark").first.get_attribute, ("cx", "cy"))))
        settings = Settings(threshold=float(threshold), **options)
        [method] = score(*files, ["prc", "counts"], settings).methods
        for line in tab.locator(".live tbody tr").all_inner_texts():
            name, precision, recall, fp, fn, total, _, error = (c.strip() for c in line.split("\t"))
            expected = []
            for scores, keys in (
                (method["prc"], ("precision", "recall", "fp", "fn")),
                (method["counts"], count),
            ):
                stats = scores.overall if name == "All species" else scores.classes.loc[name]
                expected += [scores.metrics[key].show(stats[key]) for key in keys]
            assert [precision, recall, fp, fn, total, error] == expected
    assert len(marks) == 3


def test_it_fits_a_phone_and_enlarges_by_keyboard(show):
    tab = show(score([REEF / "old", REEF / "new"], REEF / "truth"))
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.locator(".enlarge").first.press("Enter")
    assert tab.locator("dialog figure > svg").is_visible()
    tab.keyboard.press("Escape")
    assert not tab.locator("dialog").is_visible()


def test_the_answer_is_at_the_operating_point():
    truth = [row(1, frame) for frame in range(4)] + [row(2, 0, 90, "hake,1")]
    computed = [
        row(1, 0),
        row(1, 1),
        row(2, 2, pairs="hake,1"),
        row(3, 0, 50),
        row(4, 0, 90, "hake,1"),
    ]
    computed += [row(9 + i, 0, 200, "cod,0.01") for i in range(50)]
    found = results("all", computed, truth)
    for text in (re.sub("<.*?>", "", html(found)), " ".join(report.to_text(found).split())):
        for words in (
            "at threshold 1, chosen on these data",
            "80% of the true boxes were found (4 of 5)",
            "boxes are real, with 1 false alarm",
            "75% of those found have the right name",
            "cod is found and named 50% of the time",
            "It is taken for hake 25% of the time",
        ):
            assert words in text
    assert len(report.to_text(found).splitlines()) < 40


def test_the_worst_video_may_have_no_fish():
    (
        write("t/empty.csv", ""),
        write("c/empty.csv", ["# metadata,fps: 5\n", *(row(i, 300 + i) for i in range(9))]),
    )
    write("t/full.csv", [row(1), row(2, x=50)]), write("c/full.csv", row())
    where = html(score("c", "t")).partition('id="where"')[2]
    assert where.index("empty") < where.index("full")
    assert "Frames 300 to 308 (0:01:00 to 0:01:01): 0 misses, 9 false alarms" in where
    assert "review/empty.csv" in where


@pytest.mark.parametrize(("computed", "truth"), [([], []), ([row()], []), ([], [row()])])
def test_empty_files_have_a_report(computed, truth):
    assert "n/a" in html(results("all", computed, truth))


def test_a_long_table_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(view, "MOST_ROWS", 3)
    assert "1 more rows" in html(score(DETECTIONS, GROUNDTRUTH))


@pytest.mark.parametrize(
    ("order", "verdict"), [("old new", "new is better"), ("new old", "old is worse")]
)
def test_a_comparison_says_which_is_better(order, verdict):
    for video in "abcde":
        found = [row(1, pairs="cod,0.9"), row(1, 1, pairs="cod,0.9"), row(2, 0, 50, "cod,0.8")]
        write(f"truth/{video}.csv", [*found, row(3, x=90)])
        write(f"old/{video}.csv", found)
        write(f"new/{video}.csv", [*found, row(3, 0, 90, "cod,0.8")])
    text = html(score(order.split(), "truth"))
    assert f"{verdict} than {order[:3]}, beyond chance, in mAP50, F1 and IDF1." in text
    assert Path("out/new/review/a.csv").exists()


def test_pictures_come_only_on_request_and_a_missing_one_costs_only_its_crop():
    Path("images").mkdir()
    Image.new("RGB", (99, 99)).save("images/A.png")
    write("images/b.png", "not an image")
    truth = write("t.csv", [row(i, i, image=f"{name}.jpg") for i, name in enumerate("abc")])
    words = "all", write("c.csv", row(x=50, image="a.jpg")), truth, "-o", "out"
    run(*words)
    assert "data:image/jpeg" not in Path("out/report.html").read_text("utf-8")
    run(*words, "--images", "images")
    page = Path("out/report.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 2  # the false alarm, and the miss on that image
    assert "2 pictures were not found" in page
    assert "animals that the truth lacks" in page


def test_a_frame_of_video_is_found_by_its_time():
    av = pytest.importorskip("av")
    with av.open("dive1.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=10, width=32, height=32)
        for shade in range(0, 240, 10):
            video.mux(
                stream.encode(av.VideoFrame.from_image(Image.new("RGB", (32, 32), (shade,) * 3)))
            )
        video.mux(stream.encode())
    picture = Media(Path()).picture("Dive1", "", frame=7, fps=5, is_only=False)
    assert picture.getpixel((9, 9))[0] == pytest.approx(140, abs=4)


def test_a_notebook_shows_tables():
    found = results("prc", [row(pairs=f"{MARKUP},1")], [row()])
    for shown in (found, found.methods[0], found.methods[0]["detection"]):
        assert "<table" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()
