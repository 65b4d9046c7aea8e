"""The report, as a browser shows it."""

import io
import json
import re
import shutil
import string
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from scipy.stats import ttest_ind

from tests.helpers import DETECTIONS, GROUNDTRUTH, PROJECT, results, row, run, scores, write
from viame_score import Settings, report, score
from viame_score.report.page import view
from viame_score.scorers.detection.places import examples_of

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
    table = show(results("all", computed, truth, threshold=0)).locator("#species")
    table.get_by_text("The numbers").click()
    table = table.locator(".sortable")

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
            for of_mode, keys in (
                (method["prc"], ("precision", "recall", "fp", "fn")),
                (method["counts"], count),
            ):
                stats = of_mode.overall if name == "All species" else of_mode.classes.loc[name]
                expected += [of_mode.metrics[key].show(stats[key]) for key in keys]
            assert [precision, recall, fp, fn, total, error] == expected
    assert len(marks) == 3


def test_it_fits_a_phone_and_enlarges_by_keyboard(show):
    tab = show(score([REEF / "old", REEF / "new"], REEF / "truth"))
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.locator(".enlarge").first.press("Enter")
    assert tab.locator("dialog figure > svg").bounding_box()["width"] > 1.5 * 390
    tab.keyboard.press("Escape")
    assert not tab.locator("dialog").is_visible()
    look = tab.locator("td.look").first.bounding_box()
    assert 0 <= look["x"] < look["x"] + look["width"] <= 390


def many_species():
    """Three models, 25 species and eight sites."""
    names = [f"Pseudocaranx georgianus{letter}" for letter in string.ascii_lowercase[:25]]
    for folder, step in (("truth", 1), ("a", 1), ("b", 2), ("c", 3)):
        for video in range(8):
            rows = [
                row(n, f, 20 * n, f"{name},0.{n + 10}")
                for n, name in enumerate(names)
                for f in (0, 1)
            ]
            write(f"{folder}/{video}.csv", rows[::step])
    sites = {str(video): {"site": f"Florida Middle Grounds {video}"} for video in range(8)}
    return score(list("abc"), "truth", "all", Settings(metadata=sites, by="site"))


def test_nothing_is_hidden_or_cut_on_screen_or_on_paper(show):
    tab = show(many_species())
    assert tab.locator("#where tbody tr:visible").count() == 24
    assert tab.evaluate(
        "[...document.querySelectorAll('.scroll')].every(s => s.scrollHeight <= s.clientHeight + 1)"
    )
    tab.locator("#threshold .show-all").click()
    assert tab.locator(".live tbody tr:visible").count() == 3 * 26
    sites = tab.locator("#groups figure").first.locator(".row").all_text_contents()
    assert sites == [f"Florida Middle Grounds {video} (1 sequence)" for video in range(8)]

    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages]
    with_rows = [text for text in sheets if re.search(r"georgianus\w [abc] \d", text)]
    assert len(with_rows) > 3
    assert all(re.search("Method|Model", text) for text in with_rows)
    assert all(word == "Pseudocaranx" for word in re.findall(r"Pseud\w*", " ".join(sheets)))
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 688, "height": 900})  # A4, less its margins
    tab.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 688


def test_the_first_screen_has_the_answer_and_a_picture(show):
    tab = show(score(REEF / "new", REEF / "truth"))
    tab.set_viewport_size({"width": 1280, "height": 720})
    for part in ("#answer dl", "#answer figure"):
        box = tab.locator(part).bounding_box()
        assert box["y"] + box["height"] < 720
    assert "MaxN: the most animals" in tab.locator("#answer").inner_text()
    tables = [
        tab.locator(f"{place} tbody th:first-child").all_text_contents()
        for place in ("#species", ".matrix")
    ]
    assert tab.locator("#answer .row").all_text_contents() == tables[0] == tables[1][:-1]


def test_a_video_of_wrong_names_ranks_first_and_says_which():
    write("t/misnamed.csv", [row(1, frame) for frame in range(4)])
    write(
        "c/misnamed.csv",
        [row(), *(row(2, frame, pairs="ray,1") for frame in (1, 2, 3))],
    )
    write("t/a.csv", [row(), row(2, x=50)]), write("c/a.csv", row())
    where = html(score("c", "t")).partition('id="where"')[2]
    assert "<th>misnamed<td>3<td>0<td>0<td>3" in where.partition("<th>a<td>1")[0]
    assert "Mostly cod taken for ray." in where
    assert 'd="M15,16v-16h15v16zM30,16v-16h15v16zM45,16v-16h15v16z"' in where


@pytest.mark.parametrize(
    ("errors", "finding"),
    [
        (([0, 1, 0], [3, 4, 3]), "too few videos to test"),
        (([0, 1, 0, 2, 1], [1, 0, 2, 1, 1]), "no clear difference in that ratio by year"),
        (
            ([0, 1, 0, 1, 0], [3, 4, 3, 4, 3]),
            "counted 440% of the animals in 1, and 140% in 0. That ratio differs by year beyond",
        ),
    ],
)
def test_groups_get_a_sentence(errors, finding):
    years = {}
    for year, own in enumerate(errors):
        for video, error in enumerate(own):
            years[name := f"v{year}{video}"] = {"year": year}
            write(f"t/{name}.csv", row())
            write(f"c/{name}.csv", [row(n, 0, 20 * n) for n in range(1 + error)])
    found = score("c", "t", "counts", Settings(metadata=years, by="year"))
    assert finding in html(found)
    assert finding in " ".join(report.to_text(found).split())
    # With one true animal in every video, the ratio is the mean count.
    welch = ttest_ind(*errors, equal_var=False).pvalue if len(errors[0]) >= 5 else None
    assert found.methods[0]["counts"].overall["drift_p"] == pytest.approx(welch)


def test_missed_species_take_turns_in_the_pictures():
    truth = [row(n, 0, 20 * n, "cod,1") for n in range(9)] + [
        row(9, 0, 200, "ray,1"),
        row(10, 1, 0, "hake,1"),
        row(10, 2, 0, "hake,1"),
    ]
    examples = examples_of(scores("prc", [], truth).where, "missed")
    assert [example.true_name for example in examples] == [
        "cod",
        "hake",
        "ray",
        "cod",
        "cod",
        "cod",
    ]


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
    assert "Frames 300 to 308 (0:01:00 to 0:01:01): 9 false alarms" in where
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
    assert f"{verdict} than {order[:3]}, beyond chance, in mAP50, mAP50-95, F1 and IDF1." in text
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
    assert page.count("data:image/jpeg") == 3  # the miss; and the false alarm, also as a suspect
    assert "2 pictures were not found" in page
    assert "animals that the truth lacks" in page


def test_a_notebook_shows_tables():
    found = results("prc", [row(pairs=f"{MARKUP},1")], [row()])
    for shown in (found, found.methods[0], found.methods[0]["detection"]):
        assert "<table" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()
