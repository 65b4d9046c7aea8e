"""Results in the files that VIAME's `score_results.py` flags ask for."""

from functools import partial
from pathlib import Path

from viame_score.core.errors import InputError, listing
from viame_score.core.files import Files, file_names
from viame_score.core.outputs import Outputs
from viame_score.core.results import Results
from viame_score.report import drawing, terminal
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


def add_prc_folder(outputs: Outputs, results: Results, folder: Path) -> None:
    """Add `results.json` and the files of `prc`."""
    outputs.add(folder, "results", [(Path("results.json"), to_json(results))])
    outputs.add(folder, "detection", presenter_of("detection").files(results))
    with drawing.pictures(results, ["detection"], RocStyle()) as drawn:
        for part, files in drawn:
            outputs.add(folder, part, files)


def roc_image(results: Results, path: Path, look: RocStyle) -> bytes:
    """The ROC plot, in the format that the path's extension names."""
    from viame_score.report.plots import images, roc

    kind = path.suffix[1:].lower() or "png"
    if kind not in _IMAGE_KINDS:
        raise InputError(f"{path}: the plot's name must end in one of {listing(_IMAGE_KINDS)}.")
    return images.render(partial(roc.roc_curves, results, look=look), kind=kind)


def add_kwant_text(outputs: Outputs, results: Results, path: Path) -> None:
    """Add the HADWAV blocks: at the path, or under its name in a folder for each method."""
    for method, folder in method_folders(results):
        for name, block in hadwav_blocks(method, folder / path.name):
            if name == Path(path.name):
                outputs.add_target(path, block)
            else:
                outputs.add(path.parent, f"beside {path.name}", [(name, block)])


def track_text(results: Results, key: str, swept: Results | None) -> str:
    """The "mot" or "hota" tables, and then the best thresholds of any sweep."""
    tables = presenter_of(key).tables(results)
    # A sweep that is not per class has one class, which holds everything.
    return terminal.render(results, [*tables, *_best_thresholds(swept, ONE_CLASS)])


def class_files(results: Results, key: str, swept: Results | None) -> Files:
    """As `track_text`, with a file for each class."""
    summary_table = presenter_of(key).tables(results)[0]
    assert isinstance(summary_table, Table)
    names = (name for method in results.methods for name in method[key].classes.index)
    for name, safe in file_names(names).items():
        table = class_summary(results, key, name, name, list(summary_table.values))
        yield Path(f"{safe}.txt"), terminal.render(results, [table, *_best_thresholds(swept, name)])
    if swept:
        for method, folder in method_folders(swept):
            best = method["sweep"].classes[_BEST].rename_axis("# class").reset_index()
            yield folder / "class_metrics.csv", to_csv(best)
        yield from configurations(swept)


def _best_thresholds(swept: Results | None, name: str) -> list[Table]:
    return [class_summary(swept, "sweep", name, "At the best thresholds", _BEST)] if swept else []
