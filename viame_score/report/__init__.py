"""Present results: as text, as JSON and as each mode's files. Only this package prints or draws."""

import json
from pathlib import Path

from ..results import Results
from ..scorers import EVERY_MODE, SCORERS
from ..settings import FilePath
from . import comparison, progress, review, terminal
from .files import Files, write_all
from .modes import PRESENTERS, roc
from .roc_style import RocStyle

__all__ = ["RocStyle", "to_json", "to_text", "write", "write_all"]

MOST_SEQUENCES_PRINTED = 20


def to_text(results: Results) -> str:
    """The tables that the command line prints. `all` leaves the sequences to its files."""
    tables = [table for key in results.keys for table in PRESENTERS[key].tables(results)]
    if _has_every_mode(results):
        tables = [table for table in tables if isinstance(table, str) or not table.is_by_sequence]
    tables += comparison.tables(results)
    return terminal.render(results, tables, MOST_SEQUENCES_PRINTED * len(results.methods))


def to_json(results: Results) -> str:
    return json.dumps(results.to_dict(), indent=2, allow_nan=False) + "\n"


def write(results: Results, folder: FilePath, roc_style: RocStyle | None = None) -> list[Path]:
    """Write `results.json` and each mode's files, as `-o` does. Returns their paths."""
    files = ((Path(folder, name), content) for name, content in _files(results, roc_style))
    return write_all(progress.bar(files, "Writing files", None), results.inputs)


def _files(results: Results, roc_style: RocStyle | None) -> Files:
    yield Path("results.json"), to_json(results)
    pictures = {}
    for key in results.keys:
        own = roc.files(results, roc_style) if key == roc.KEY else PRESENTERS[key].files(results)
        for path, content in own:
            if isinstance(content, bytes) and path.parent == Path():
                pictures[path.name] = content
            yield path, content
    yield from comparison.files(results)
    yield from review.files(results)
    if _has_every_mode(results):
        from . import page

        yield Path("report.html"), page.render(results, pictures)


def _has_every_mode(results: Results) -> bool:
    return all(SCORERS[mode].key in results.keys for mode in EVERY_MODE)
