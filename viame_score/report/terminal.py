"""Tables as plain text, 80 columns wide."""

import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

lazy from tqdm import tqdm

from viame_score.core.errors import listing
from viame_score.core.results import Results
from viame_score.report.tables import Table
from viame_score.report.wording import account_words, accounts_of, exact_thresholds

WIDTH = 80
NAMES_WIDTH = 38
GAP = "  "

_SURVEYS = {
    "stills": "Taken for still images, each counted alone; --survey video counts by MaxN.",
    "video": "Taken for video, counted by MaxN; see --statistic, and --survey stills.",
}


def render(results: Results, tables: Sequence[Table | str], most_rows: int | None = None) -> str:
    """Tables and paragraphs, above the signature.

    A table by sequence shows at `most_rows` rows.
    """
    blocks = [t if isinstance(t, str) else table_text(t, most_rows) for t in tables]
    paired = " or ".join(dict.fromkeys(filter(None, (m.frames_paired_by for m in results.methods))))
    foot = []
    for side, account in accounts_of(results).items():
        unused = f" Not used: {listing(sorted(account.unused))}." if account.unused else ""
        foot.append(paragraph(f"{side}: {account_words(account)}{unused}"))
    if "counts" in results.keys and not (results.settings.survey or results.settings.line):
        foot.append(_SURVEYS[results.methods[0].survey])
    if exact := exact_thresholds(results.at_operating_point().methods):
        foot.append(paragraph(exact))
    if paired:
        foot.append(f"Frames paired by {paired}.")
    foot += wrap_signature(printable(results.signature), WIDTH)
    return "\n\n".join([*(block.rstrip("\n") for block in blocks), "\n".join(foot)]) + "\n"


def table_text(table: Table, most_rows: int | None = None) -> str:
    return "\n".join(_table(table, most_rows))


def paragraph(text: object) -> str:
    return textwrap.fill(printable(str(text)), WIDTH)


def entry(label: str, text: str) -> str:
    """A label, with its text wrapped beside it."""
    start = f"{GAP}{label:15}{GAP}"
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=start, subsequent_indent=" " * len(start)
    )


def wrap_signature(signature: str, width: int) -> list[str]:
    """Wrap a signature, between its parts where possible."""
    lines = [""]
    for part in signature.split("|"):
        if lines[-1] and len(lines[-1]) + len(part) >= width:
            lines.append("")
        lines[-1] += part + "|"
    lines[-1] = lines[-1][:-1]
    return [piece for line in lines for piece in textwrap.wrap(line, width)]


def printable(text: str) -> str:
    """Escape control characters, so that they cannot steer the terminal."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in hidden else c for c in text)


def _table(table: Table, most_rows: int | None) -> Iterator[str]:
    yield paragraph(table.title)
    if table.is_summary:
        yield from _summary(table)
        return
    shown = replace(table, values=table.values.iloc[:most_rows]) if table.is_by_sequence else table
    names = shown.row_names
    labels = [[str(key).capitalize(), *map(str, names[key])] for key in names]
    columns = [[m.label, *cells] for m, cells in zip(shown.metrics, shown.shown(), strict=True)]
    yield from _grid(labels, columns)
    if hidden := len(table.values) - len(shown.values):
        yield f"{GAP}... and {hidden:,} more rows; -o or --json gives them all."


def _summary(table: Table) -> Iterator[str]:
    labels = ["", *(metric.label for metric in table.metrics)]
    methods = table.row_names["method"].tolist()
    columns = [list(column) for column in zip(methods, *table.shown(), strict=True)]
    if len(methods) > 1:
        yield from _grid([labels], columns)
        return
    label_width, value_width = max(map(len, labels)), max(map(len, columns[0][1:]))
    for metric, value in zip(table.metrics, columns[0][1:], strict=True):
        start = f"{GAP}{metric.label:{label_width}}{GAP}{value:>{value_width}}{GAP}"
        yield textwrap.fill(
            metric.meaning, WIDTH, initial_indent=start, subsequent_indent=" " * len(start)
        )


def _grid(labels: list[list[str]], columns: list[list[str]]) -> Iterator[str]:
    """Columns that do not fit go in further blocks, each with the row names again."""
    names = [_Column(cells, NAMES_WIDTH // len(labels), right=False) for cells in labels]
    room = WIDTH - sum(len(GAP) + column.width for column in names)
    values = []
    for cells in columns:
        longest_word = min(max(map(_width, cells[0].split() or [""])), 20)
        values.append(_Column(cells, max([longest_word, *map(len, cells[1:])]), right=True))
    # As few blocks as will fit, and as even as they can be.
    blocks = min((_pack(values, width) for width in range(room + 1)), key=len)
    for number, block in enumerate(blocks):
        if number:
            yield ""
        shown = [*names, *block]
        for row in range(len(labels[0])):
            step = 1 if row else -1  # headings sit on their last line
            pieces = list(zip_longest(*(c.cells[row][::step] for c in shown), fillvalue=""))
            for line in pieces[::step]:
                yield "".join(GAP + c.pad(p) for c, p in zip(shown, line, strict=True)).rstrip()


class _Column:
    """Cells wrapped to a width, never cut short."""

    def __init__(self, cells: list[str], most: int, *, right: bool) -> None:
        self.cells = [_wrap(printable(cell), most) for cell in cells]
        self.width = max(_width(piece) for cell in self.cells for piece in cell)
        self.right = right

    def pad(self, piece: str) -> str:
        space = " " * (self.width - _width(piece))
        return space + piece if self.right else piece + space


def _wrap(text: str, most: int) -> list[str]:
    if _width(text) <= most:
        return [text]
    return textwrap.wrap(text, most if _width(text) <= len(text) else max(most // 2, 1)) or [""]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def _pack(columns: list[_Column], room: int) -> list[list[_Column]]:
    blocks: list[list[_Column]] = [[]]
    for column in columns:
        if blocks[-1] and sum(len(GAP) + c.width for c in [*blocks[-1], column]) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


# A progress bar, shown only on a terminal and only for long work.

DELAY_SECONDS = 1.0


def bar[Item](items: Iterable[Item], title: str, total: int | None) -> Iterable[Item]:
    """Show a progress bar as the items are taken."""
    if not sys.stderr.isatty():
        return items

    tqdm.monitor_interval = 0  # its thread would make forking workers unsafe
    return tqdm(
        items, printable(title), total, leave=False, delay=DELAY_SECONDS, miniters=1, unit=""
    )
