"""Where the page's charts put their marks. In SVG, y grows downwards."""

import re
from pathlib import Path

from tests.helpers import results, row
from viame_score import report
from viame_score.report.charts import BOTTOM, LEFT, RIGHT, TOP, Axis, Chart


def test_more_is_up_and_to_the_right():
    assert (LEFT, RIGHT, TOP, BOTTOM) == (52, 346, 12, 236)
    chart = Chart("", Axis("x", 0, 10), Axis("y", -1, 1))
    chart.line("", [0, 5, 10], [-1, 0.5, 1], 0, stops=([5], [0]))
    chart.dots("", [10], [0], 0, bars=([-1], [0.5]))
    line, dots = chart.series
    assert line.path == "M52,236 199,68 346,12h0"
    assert line.stops == "[[199.0, 124.0]]"
    assert (dots.dots, dots.path) == ([[346, 124, 3.5]], "M346,236V68")
    assert chart.y_ticks()[0] == (BOTTOM, "-1")
    assert chart.x_ticks()[-1] == (RIGHT, "10")


def test_an_undercount_is_drawn_below_the_diagonal():
    report.write(results("counts", [row()], [row(i, x=20 * i) for i in range(4)]), "out")
    page = Path("out/report.html").read_text("utf-8")
    assert 'class="diagonal" d="M52,236L346,12"' in page
    assert re.search(r'class="dot" cx="346.0" cy="180.0"', page)  # 1 of 4, so a quarter up
