"""Where the page's charts put their marks. In SVG, y grows downwards."""

import re
from pathlib import Path

import numpy as np

from tests.helpers import results, row
from viame_score import report
from viame_score.report.charts import Axis, Chart, Series, by_row, first_rows
from viame_score.report.page.svg import BOTTOM, LEFT, RIGHT, TOP, svg_of


def test_more_is_up_and_to_the_right():
    assert (LEFT, RIGHT, TOP, BOTTOM) == (62, 418, 12, 290)
    series = [
        Series("", [0, 5, 10], [-1, 0.5, 1], follows_slider=True),
        Series("", [10], [0], kind="dots", bars=np.array([[5, 10]])),
        Series("", [10, 5], [-1, 0], kind="steps-post", peak=(5, 0)),
    ]
    drawn = svg_of(Chart("", Axis("x", 0, 10), Axis("y", -1, 1), series))
    line, dots, steps = drawn.marks
    assert line.path == "M62,290 240,81.5 418,12h0"
    assert line.stops == "[[62.0, 290.0], [240.0, 81.5], [418.0, 12.0]]"
    assert (dots.dots, dots.path) == ([[418, 151, 3.5]], "M240,151H418")
    assert (steps.path, steps.dots) == ("M418,290 240,290 240,151h0", [[240, 151, 3.5]])
    assert drawn.y_ticks[0] == (BOTTOM, "-1")
    assert drawn.x_ticks[-1] == (RIGHT, "10")


def test_rows_run_downwards_with_each_name_above_its_dots():
    chart = by_row("", "", ["cod", "ray"], {"a": [1, -1], "b": [(0.5, 0, 1), (0, -1, 0)]})
    drawn = svg_of(chart)
    assert (drawn.rows, drawn.zero) == ([(12, "cod"), (48, "ray")], 218)
    plain, spans = drawn.marks
    assert sorted(dot[:2] for dot in plain.dots) == [[18, 70], [418, 34]]
    assert (plain.path, spans.path) == ("M218,34H418M218,70H18", "M218,42H418M18,78H218")
    assert first_rows(chart, 1).title == " (the first 1 rows)"


def test_an_undercount_is_drawn_below_the_diagonal():
    report.write(results("counts", [row()], [row(i, x=20 * i) for i in range(4)]), "out")
    page = Path("out/report.html").read_text("utf-8")
    assert 'class="diagonal" d="M62,290L418,12"' in page
    assert re.search(r'class="dot" cx="418.0" cy="220.5"', page)  # 1 of 4, so a quarter up
