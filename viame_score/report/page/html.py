"""Fill the page's template, which sees nothing but the view."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from viame_score.report import charts
from viame_score.report.page.view import Page
from viame_score.report.terminal import printable

LONGEST_NAME = 80


def render(page: Page) -> str:
    """The HTML of a `page`."""
    templates = Environment(
        loader=PackageLoader("viame_score.report.page", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["name"] = _name
    templates.filters["kind"] = lambda part: type(part).__name__
    templates.globals["edges"] = charts.LEFT, charts.RIGHT, charts.TOP, charts.BOTTOM
    return templates.get_template("report.html").render(vars(page))


def _name(text: str) -> str:
    if len(text) > LONGEST_NAME:
        half = LONGEST_NAME // 2
        text = f"{text[:half]}\u2026{text[-half:]}"
    return printable(text)
