"""The report, as a browser shows it."""

import base64
import io
import json
import re
import shutil
import string
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from scipy.stats import ttest_ind

from tests.helpers import DETECTIONS, GROUNDTRUTH, PROJECT, results, row, run, write
from viame_score import Settings, report, score
from viame_score.report.page import places, view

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
        for line in tab.locator(".live tbody tr:not(.divider)").all_inner_texts():
            name, precision, recall, fp, fn, total, _, error = (c.strip() for c in line.split("\t"))
            expected = []
            for of_mode, keys in (
                (method["prc"], ("precision", "recall", "fp", "fn")),
                (method["counts"], count),
            ):
                stats = (
                    of_mode.overall
                    if name.startswith(("All", "Any"))
                    else of_mode.classes.loc[name]
                )
                expected += [of_mode.metrics[key].show(stats[key]) for key in keys]
            assert [precision, recall, fp, fn, total, error] == expected
    assert len(marks) == 3


def test_a_chart_enlarges_whole_and_saves(show):
    tab = show(score([REEF / "old", REEF / "new"], REEF / "truth"))
    tab.locator("#species .enlarge").first.press("Enter")
    box = tab.locator("dialog figure > svg").bounding_box()
    assert box["width"] > 900
    assert box["y"] + box["height"] <= tab.viewport_size["height"]
    for kind in ("SVG", "PNG"):
        with tab.expect_download() as download:
            tab.get_by_text(f"Save as {kind}").click()
        download.value.save_as(f"chart.{kind}")
        assert not tab.locator("dialog").is_visible()
        tab.locator("#species .enlarge").first.click()
    words = set(ElementTree.parse("chart.SVG").getroot().itertext())
    assert {"red snapper", "Recall", "old", "new"} <= words
    colours = {colour[:3] for _, colour in Image.open("chart.PNG").getcolors(2**20)}
    assert {(0x15, 0x83, 0xC4), (0xD5, 0x5E, 0x00)} <= colours  # of the two models


SPECIES = [f"Pseudocaranx georgianus{letter}" for letter in string.ascii_lowercase[:25]]


def many_species(mode="all", truth="truth", **settings):
    """Three models, 25 species and 30 videos at eight sites."""
    for video in range(30):
        for folder, step in (("truth", 1), ("baseline_2026", 2), ("retrained_b", 3), ("c", 5)):
            rows = [
                row(n, f, 20 * n, f"{SPECIES[n if (n + video) % 9 or step == 1 else 0]},0.{n + 10}")
                for n in range(25)
                for f in (0, 1)
                if step == 1 or (n + video) % step
            ]
            write(f"{folder}/Reef_site_{video}_camera_left.csv", ["# metadata,fps: 5\n", *rows])
    sites = {
        f"Reef_site_{n}_camera_left": {"site": f"Florida Middle Grounds {n % 8}"} for n in range(30)
    }
    models = ["baseline_2026", "retrained_b", "c"]
    return score(models, truth, mode, Settings(metadata=sites, by="site", **settings))


# Gives the texts that overlap another, or that reach out of the page or of what holds them.
MISPLACED = """() => {
  const pieces = [], faults = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, text = node.data.trim(), range = new Range();
    if (!text || !node.parentElement.checkVisibility()) continue;
    range.selectNodeContents(node);
    const holder = node.parentElement.closest("svg, td, th, body").getBoundingClientRect();
    const scroller = node.parentElement.closest(".scroll")?.getBoundingClientRect() ?? holder;
    const right = Math.min(holder.right, scroller.right, document.documentElement.clientWidth);
    for (const box of range.getClientRects()) {
      if (box.left < holder.left - 1 || box.right > right + 1 || box.top < holder.top - 2
          || box.bottom > holder.bottom + 2) faults.push(`cut: ${text}`);
      pieces.push({ text, box, node });
    }
  }
  pieces.sort((a, b) => a.box.top - b.box.top);
  pieces.forEach((a, first) => {
    for (let n = first + 1; pieces[n]?.box.top < a.box.bottom - 0.3 * a.box.height; n++) {
      const b = pieces[n];
      const shared = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
      if (shared > 1 && a.node !== b.node) faults.push(`${a.text} on ${b.text}`);
    }
  });
  return faults.slice(0, 5);
}"""


@pytest.mark.parametrize(
    "job", [{}, {"mode": "sweep"}, {"mode": "counts", "truth": None, "threshold": 0.1}], ids=str
)
def test_no_text_overlaps_or_is_cut_at_real_sizes(show, job):
    tab = show(many_species(**job))
    tab.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    # The last is A4, less its margins.
    for media, width in (("screen", 1280), ("screen", 390), ("print", 688)):
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.evaluate("new Promise(requestAnimationFrame)")
        assert tab.evaluate(MISPLACED) == [], width
    tab.add_style_tag(content="h1 { margin-bottom: -2rem }")
    assert tab.evaluate(MISPLACED), "The check itself must be able to fail."


def test_long_tables_open_on_screen_and_keep_their_headings_on_paper(show):
    tab = show(many_species())
    assert tab.locator("#where tbody tr:visible").count() == 24
    tab.locator("#threshold .show-all").click()
    assert tab.locator(".live tbody tr:not(.divider):visible").count() == 3 * 26
    rows = tab.locator("#species figure").filter(has_text="Recall by").locator(".row")
    assert sorted(rows.all_text_contents()) == SPECIES

    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages]
    with_rows = [text for text in sheets if re.search(r"georgianus\w\sc \d", text)]
    assert len(with_rows) > 2
    assert all("Model" in text for text in with_rows)
    assert all(word == "Pseudocaranx" for word in re.findall(r"Pseud\w*", " ".join(sheets)))


def test_models_stand_side_by_side_with_the_better_marked(show):
    for video in "abcde":
        cod, ray = row(1, pairs="cod,0.9"), row(2, x=50, pairs="ray,0.9")
        write(f"truth/{video}.csv", [cod, ray, row(3, x=70, pairs="ray,0.9")])
        write(f"old/{video}.csv", [cod, row(3, x=70, pairs="ray,0.9")])
        write(
            f"new/{video}.csv",
            [cod, ray, row(3, x=70, pairs="ray,0.9"), row(4, x=90, pairs="cod,0.9")],
        )
    tab = show(score(["old", "new"], "truth"))
    assert tab.title() == "Two detectors on 5 videos"
    found, real = (
        tab.locator(".models tr", has_text=re.compile(f"^{q}")) for q in ("Found", "Real")
    )
    assert found.locator("td span").all_inner_texts() == ["67%", "100%"]
    assert found.locator(".best").inner_text() == "100% (0 missed)"
    assert real.locator("td span").all_inner_texts() == ["100%", "75%"]
    assert real.locator(".best").inner_text() == "100% (0 false alarms)"
    assert (
        "gained on ray (+0.333), and lost on cod (-0.333)." in tab.locator(".verdict").inner_text()
    )


def test_a_filter_shows_its_thresholds_and_no_slider():
    computed = [row(pairs="cod,0.9"), row(2, x=50, pairs="cod,0.5")]
    page = html(results("all", computed, [row()], filter={"default": 0.1, "cod": 0.4123}))
    assert "<th>cod<td>0.412" in page
    assert "<th>Any other class<td>0.1" in page
    assert 'id="slider"' not in page


def test_a_right_total_of_wrong_names_says_so():
    truth = [row(n, x=20 * n) for n in range(4)]
    computed = [row(n, x=20 * n, pairs="ray,1") for n in range(4)]
    page = html(results("counts", computed, truth, as_given=True))
    assert "against a true 4. That hides errors both ways: 4 too many of some species" in page


def test_a_rounded_threshold_comes_with_the_one_that_repeats_the_figures():
    computed = [row(pairs="cod,0.412345"), row(2, x=50, pairs="cod,0.4121")]
    page = html(results("all", computed, [row()]))
    assert "Scored at threshold 0.412," in page
    assert "give --threshold 0.412345." in page


def test_a_season_has_its_table_and_passage_the_users_words():
    write("c/a.csv", [row(1), row(2, x=50), row(3, x=90, pairs="ray,1")])
    write("c/b.csv", [row(1), row(1, 1, x=50)])
    page = html(score("c", None, "counts"))
    assert "<h1>MaxN of 2 species in 2 videos" in page
    assert re.search(r">a<td[^>]*>2<td[^>]*>1\s*<tr><th[^>]*>b<td[^>]*>1<td[^>]*>\s*</table", page)
    page = html(score("c", None, "counts", Settings(line="x=30", columns="right=upstream")))
    assert "The net passage upstream is 1" in page
    assert "Computed upstream" in page


def test_no_one_video_fills_the_list_of_suspects():
    for video, sure in (("busy", 0.9), ("b", 0.5), ("c", 0.5), ("d", 0.5)):
        write(f"t/{video}.csv", row())
        ghosts = [row(70 + n, 10, 50 * n, f"cod,{sure}") for n in range(1, 13)]
        write(f"c/{video}.csv", ["# metadata,fps: 5\n", row(), *ghosts])
    listed = html(score("c", "t", "all", Settings(threshold=0))).partition('id="suspects"')[2]
    assert len(re.findall(r"<th>busy, frame 10 \(0:00:02\)<th>[78]\d<th>nothing", listed)) == 3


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
            "counted 440% of the animals where year is 1, and 140% where it is 0.",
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
    listing = results("prc", [], truth).methods[0].listings["matches"]
    examples = places.examples(places.wrong_boxes(listing), "missed")
    assert examples["class"].tolist() == ["cod", "hake", "ray", "cod", "cod", "cod"]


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
    _false_alarm, _miss, whole, _suspect = re.findall(r'jpeg;base64,([^"]*)', page)
    assert "2 pictures were not found" in page
    assert "animals that the truth lacks" in page
    frame = Image.open(io.BytesIO(base64.b64decode(whole)))  # 99 pixels have become 800
    (red, _, blue), (other_red, _, other_blue) = frame.getpixel((40, 81)), frame.getpixel((440, 79))
    assert (blue > 2 * red, other_red > 2 * other_blue) == (True, True)


def test_a_notebook_shows_tables():
    found = results("prc", [row(pairs=f"{MARKUP},1")], [row()])
    for shown in (found, found.methods[0], found.methods[0]["detection"]):
        assert "<table" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()
