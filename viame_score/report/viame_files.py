"""Results in the files that VIAME's `score_results.py` flags ask for."""

from functools import partial
from pathlib import Path
from types import ModuleType

from ..errors import InputError, listing
from ..results import Results
from . import terminal
from .files import Files, file_names, method_folders
from .modes import detection, kwant, sweep
from .roc_style import RocStyle
from .spreadsheet import to_csv
from .tables import class_summary

_BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh"]
_IMAGE_KINDS = ("png", "jpg", "jpeg", "pdf", "svg", "tif", "tiff")


def prc_folder(results: Results, folder: Path) -> Files:
    from . import to_json

    yield folder / "results.json", to_json(results)
    yield from ((folder / name, content) for name, content in detection.files(results))


def roc_image(results: Results, path: Path, look: RocStyle) -> Files:
    from .plots import roc_curves, style

    kind = path.suffix[1:].lower() or "png"
    if kind not in _IMAGE_KINDS:
        raise InputError(f"{path}: the plot's name must end in one of {listing(_IMAGE_KINDS)}.")
    yield path, style.render(partial(roc_curves, results, look=look), kind=kind)


def kwant_text(results: Results, path: Path) -> Files:
    for method, folder in method_folders(results):
        yield from kwant.blocks(method, path.parent / folder / path.name)


def track_text(
    results: Results, mode: ModuleType, path: Path, swept: Results | None = None
) -> Files:
    """The `mot` or `hota` tables in one file or, per class, in a folder."""
    per_class = results.settings.per_class
    names = list(dict.fromkeys(n for m in results.methods for n in m[mode.KEY].classes.index))
    # A sweep that is not per class has one class, which holds everything.
    for name, safe in file_names(names).items() if per_class else [("all", "")]:
        tables = (
            [class_summary(results, mode.KEY, name, name, mode.METRICS)]
            if per_class
            else mode.tables(results)
        )
        if swept:
            tables.append(class_summary(swept, sweep.KEY, name, "At the best thresholds", _BEST))
        yield path / f"{safe}.txt" if per_class else path, terminal.render(results, tables)
    if swept and per_class:
        for method, folder in method_folders(swept):
            table = method[sweep.KEY].classes[_BEST].rename_axis("# class").reset_index()
            yield path / folder / "class_metrics.csv", to_csv(table)
        yield from ((path / name, text) for name, text in sweep.configurations(swept))
