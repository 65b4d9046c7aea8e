"""Results in the files that VIAME's `score_results.py` flags ask for."""

from functools import partial
from pathlib import Path

from viame_score.core.errors import InputError, listing
from viame_score.core.files import Files, file_names
from viame_score.core.results import Results
from viame_score.report import terminal
from viame_score.report.modes.kwant import hadwav_blocks
from viame_score.report.modes.sweep import configurations
from viame_score.report.output import to_json
from viame_score.report.presenter import method_folders, presenter_of
from viame_score.report.roc_style import RocStyle
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, class_summary
from viame_score.scene.labelling import ONE_CLASS

_BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh"]
_IMAGE_KINDS = ("png", "jpg", "jpeg", "pdf", "svg", "tif", "tiff")


def prc_folder(results: Results, folder: Path) -> Files:
    """`results.json` and the files of `prc` from the `results`, in a `folder`."""
    presenter = presenter_of("detection")
    yield folder / "results.json", to_json(results)
    for name, content in presenter.files(results):
        yield folder / name, content
    for picture in presenter.pictures(results, RocStyle()):
        yield folder / picture.file_name, picture.png


def roc_image(results: Results, path: Path, look: RocStyle) -> Files:
    """The ROC plot of the `results` with this `look`, in the format that its `path` names."""
    from viame_score.report.plots import images, roc

    kind = path.suffix[1:].lower() or "png"
    if kind not in _IMAGE_KINDS:
        raise InputError(f"{path}: the plot's name must end in one of {listing(_IMAGE_KINDS)}.")
    yield path, images.render(partial(roc.roc_curves, results, look=look), kind=kind)


def kwant_text(results: Results, path: Path) -> Files:
    """The HADWAV blocks of the `results`: at `path`, or under that name in a folder per method."""
    for method, folder in method_folders(results):
        yield from hadwav_blocks(method, path.parent / folder / path.name)


def track_text(results: Results, key: str, path: Path, swept: Results | None = None) -> Files:
    """The "mot" or "hota" tables, by `key`, in a file at `path`; or per class, in a folder.

    The best thresholds of any `swept` results follow each table.
    """

    def best_thresholds(name: str) -> list[Table]:
        if not swept:
            return []
        return [class_summary(swept, "sweep", name, "At the best thresholds", _BEST)]

    tables = presenter_of(key).tables(results)
    if not results.settings.per_class:  # the sweep then has one class, which holds everything
        yield path, terminal.render(results, [*tables, *best_thresholds(ONE_CLASS)])
        return

    assert isinstance(tables[0], Table)
    columns = list(tables[0].values)
    names = (name for method in results.methods for name in method[key].classes.index)
    for name, safe in file_names(names).items():
        table = class_summary(results, key, name, name, columns)
        yield path / f"{safe}.txt", terminal.render(results, [table, *best_thresholds(name)])
    if swept:
        for method, folder in method_folders(swept):
            best = method["sweep"].classes[_BEST].rename_axis("# class").reset_index()
            yield path / folder / "class_metrics.csv", to_csv(best)
        for file, text in configurations(swept):
            yield path / file, text
