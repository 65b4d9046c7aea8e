"""The report, as a browser shows it."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import DETECTIONS, GROUNDTRUTH, results, row, write
from viame_score import report, score
from viame_score.report.page import view

CHROMIUM = shutil.which("chromium")
MARKUP = "</script><img src=x onerror=alert(1)>"


def html(found):
    report.write(found, "out")
    return Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not CHROMIUM, reason="needs Debian's chromium package, which .ci/run installs")
def test_a_table_sorts_with_no_error_and_no_request():
    truth = [row(i, i, pairs="cod,1") for i in range(1200)]
    truth += [row(2000 + i, i, 50, f"{MARKUP},1") for i in range(30)]
    html(results("all", [*truth[:1100], *truth[1200:1209], row(5000, 0, 90, "ray,1")], truth))
    problems, requests = [], []
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("dialog", lambda dialog: problems.append(dialog.message))
        tab.on("request", lambda request: requests.append(request.url))
        address = Path("out/report.html").resolve().as_uri()
        tab.goto(address)
        table = tab.locator("#detection .sortable").first

        def order_after(*headings):
            for name in headings:
                table.get_by_role("button", name=name).first.click()
            return table.locator("tbody th").all_inner_texts()

        assert order_after() == [MARKUP, "cod", "ray"]  # worst first
        assert order_after("Found") == ["ray", MARKUP, "cod"]  # 0, 9 and 1,100
        assert order_after("Found") == ["cod", MARKUP, "ray"]
        assert order_after("AP", "AP") == ["cod", MARKUP, "ray"]  # n/a stays last
        loaded = tab.evaluate("[...document.images].map(i => i.naturalWidth > 0)")
        assert loaded == [True] * len(list(Path("out").glob("*.png")))
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_the_summary_and_the_foot():
    truth = [row(1, frame) for frame in range(4)]
    computed = [row(1, 0), row(1, 1), row(2, 2, pairs="hake,1"), row(3, 0, 50)]
    found = results("all", computed, truth)
    text = html(found)
    for words in (
        "<strong>75%</strong> of the true boxes were found (3 of 4)",
        "<strong>50%</strong> were found and given the right class",
        "of their time in view, with 1 change of id",
        "<strong>0%</strong> of the MaxN counts were exact (0 of 2",
        "Only in the computed boxes: hake",
        "pycocotools 2.",
        found.signature.replace(">", "&gt;"),
    ):
        assert words in text


@pytest.mark.parametrize(("computed", "truth"), [([], []), ([row()], []), ([], [row()])])
def test_empty_files_have_a_report(computed, truth):
    assert "n/a" in html(results("all", computed, truth))


def test_a_long_table_says_what_it_leaves_out(monkeypatch):
    monkeypatch.setattr(view, "MOST_ROWS", 3)
    assert "1 more rows" in html(score(DETECTIONS, GROUNDTRUTH))


@pytest.mark.parametrize(("order", "verdict"), [("old new", "Better"), ("new old", "Worse")])
def test_a_comparison_says_which_is_better(order, verdict):
    for video in "abcde":
        write(f"truth/{video}.csv", [row(1), row(2, x=50)])
        write(f"old/{video}.csv", [row(1)])
        write(f"new/{video}.csv", [row(1), row(2, x=50)])
    text = html(score(order.split(), "truth"))
    assert f"{verdict}: Recall, MOTA, IDF1, HOTA, MaxN error, MaxN bias," in text
    assert "No clear difference: Precision." in text
    assert Path("out/new/review/a.csv").exists()


def test_a_notebook_shows_tables():
    found = results("prc", [row(pairs=f"{MARKUP},1")], [row()])
    for shown in (found, found.methods[0], found.methods[0]["detection"]):
        assert "<table" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()
