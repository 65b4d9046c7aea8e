"""The flags of VIAME's `score_results.py`, which `scripts/score_results.py` launches."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, take_inputs, take_scorer, take_settings, tell
from viame_score.cli.options import PATH, Option
from viame_score.core import threads
from viame_score.core.errors import InputError, listing
from viame_score.core.outputs import Files, Outputs, file_names, writing
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.report import terminal
from viame_score.report.modes.kwant import hadwav_blocks
from viame_score.report.modes.sweep import configurations
from viame_score.report.output import files_of_mode, to_json
from viame_score.report.presenter import Wishes, method_folders, presenter_of
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, class_summary
from viame_score.scene.side import ONE_CLASS
lazy from viame_score.report import plots, png
lazy from viame_score.report.output import to_text

_LEGEND_PLACES = [
    "best", "upper right", "upper left", "lower left", "lower right", "right", "center left",
    "center right", "lower center", "upper center", "center",
]  # fmt: skip
_OUTPUTS = {
    "prc": ("-det-prc-conf", "DIR", "Write the files of prc here."),
    "roc": ("-det-roc", "FILE.png", "Write the ROC plot."),
    "mot": ("-trk-mot-stats", "PATH", "Write the MOT statistics: a file, or per class a folder."),
    "kwant": ("-trk-kwant-stats", "FILE.txt", "Write the HADWAV block."),
    "hota": ("-trk-hota-stats", "PATH", "Write HOTA: a file, or per class a folder."),
}


def _run(examples: Path | None, sweep_thresholds: bool, force: bool, **given: Any) -> None:
    outputs = {mode: path for mode in _OUTPUTS if (path := given.pop(mode))}
    if not outputs:
        flags = ", ".join(flag for flag, _, _ in _OUTPUTS.values())
        raise click.UsageError(f"Ask for at least one output: {flags}.")
    if sweep_thresholds and "mot" not in outputs:
        raise click.UsageError("--sweep-thresholds needs -trk-mot-stats.")
    if examples and not (given["paths"] or given["computed"] or given["truth"]):
        given["paths"] = examples / "detections.csv", examples / "groundtruth.csv"
    computed, truth = take_inputs(given)
    settings = replace(take_settings(given), as_given=True)  # as VIAME's script goes on
    jobs, score = given["jobs"], take_scorer(given)

    results = score(computed, truth, list(outputs), settings)
    swept = None
    if sweep_thresholds:  # as in VIAME, the sweep tries every threshold, whatever -threshold is
        classless = settings.ignore_classes or not settings.per_class
        swept = score(
            computed, truth, "sweep", replace(settings, threshold=None, ignore_classes=classless)
        )
    with threads.allowed(jobs), writing(results.paths_read, force) as files:
        for mode, path in outputs.items():
            thresholds = swept if mode == "mot" else None
            if mode == "prc":
                add_prc_folder(files, results, path)
            elif mode == "roc":
                files.add_file(path, roc_image(results, path, RocStyle(**given)))
            elif mode == "kwant":
                add_kwant_text(files, results, path)
            elif settings.per_class:
                by_class = class_files(results, mode, thresholds)
                files.add(path, f"{mode} by class", by_class)
            else:
                files.add_file(path, track_text(results, mode, thresholds))

    tell(dict.fromkeys(results.notes + (swept.notes if swept else [])))
    show(to_text(results))
    click.echo(f"Wrote {', '.join(map(str, outputs.values()))}", err=True)


def _names(ctx: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(value.split(",")) if value else ()


def _width(ctx: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and 0 < value <= 50):
        raise click.BadParameter("a line width is above 0 and at most 50.")
    return value


main = Command(
    "score_results.py",
    callback=_run,
    help="Score with VIAME's flags. Several outputs may be asked for at once.",
    context_settings={"help_option_names": ["-h", "--help"]},
    params=[
        *options.inputs(hidden=False),
        *(
            Option("Output", flag, f"-{flag}", mode, type=PATH, metavar=metavar, help=help)
            for mode, (flag, metavar, help) in _OUTPUTS.items()
        ),
        options.FORCE,
        Option("Output", "--use-cache", is_flag=True, expose_value=False, help="Has no effect."),
        Option("Sweep", "--sweep-thresholds", is_flag=True, help="Add the best thresholds."),
        *options.SWEEP,
        *options.BOXES,
        *options.ENGINE,
        *options.PROGRAMS,
        *options.HADWAV,
        *options.ROC_PLOT,
        Option("ROC plot", "-xlabel", "--xlabel", help="The label of the x axis."),
        Option("ROC plot", "-ylabel", "--ylabel", help="The label of the y axis."),
        Option("ROC plot", "-lw", "line_width", type=float, callback=_width, help="Line width."),
        Option("ROC plot", "-key", callback=_names, metavar="A,B", help="Names for the methods."),
        Option(
            "ROC plot",
            "-keyloc",
            "key_place",
            type=click.Choice(_LEGEND_PLACES),
            metavar="PLACE",
            help='Where the legend goes, such as "lower right".',
        ),
        Option("ROC plot", "--nokey", "no_key", is_flag=True, help="Draw no legend."),
        # The eight scripts name the folder of example files, for when they are given no input.
        Option("Input", "--examples", type=PATH, hidden=True),
    ],
)


# Results in the files that VIAME's `score_results.py` flags ask for.

_BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh"]
_IMAGE_KINDS = ("png", "jpg", "jpeg", "pdf", "svg", "tif", "tiff")


def add_prc_folder(outputs: Outputs, results: Results, folder: Path) -> None:
    """Add `results.json` and the files of `prc`."""
    outputs.add(folder, "results", [(Path("results.json"), to_json(results))])
    outputs.add(folder, "detection", files_of_mode(results, "detection", Wishes(all_files=True)))


def roc_image(results: Results, path: Path, look: RocStyle) -> bytes:
    """The ROC plot, in the format that the path's extension names."""
    kind = path.suffix[1:].lower() or "png"
    if kind not in _IMAGE_KINDS:
        raise InputError(f"{path}: the plot's name must end in one of {listing(_IMAGE_KINDS)}.")
    return png.sheet(partial(plots.roc_curves, results, look=look), kind=kind)


def add_kwant_text(outputs: Outputs, results: Results, path: Path) -> None:
    """Add the HADWAV blocks: at the path, or under its name in a folder for each method."""
    for method, folder in method_folders(results):
        for name, block in hadwav_blocks(method, folder / path.name):
            if name == Path(path.name):
                outputs.add_file(path, block)
            else:
                outputs.add(path.parent, f"beside {path.name}", [(name, block)])


def track_text(results: Results, key: str, swept: Results | None) -> str:
    """The "mot" or "hota" tables, and then the best thresholds of any sweep."""
    tables = presenter_of(results, key).tables(results)
    # A sweep that is not per class has one class, which holds everything.
    return terminal.render(results, [*tables, *_best_thresholds(swept, ONE_CLASS)])


def class_files(results: Results, key: str, swept: Results | None) -> Files:
    """As `track_text`, with a file for each class."""
    summary_table = presenter_of(results, key).tables(results)[0]
    assert isinstance(summary_table, Table)
    names = (name for method in results.methods for name in method[key].classes.index)
    for name, safe in file_names(names).items():
        table = class_summary(results, key, name, name, list(summary_table.values))
        yield Path(f"{safe}.txt"), terminal.render(results, [table, *_best_thresholds(swept, name)])
    if swept:
        for method, folder in method_folders(swept):
            best = method.sweep.classes[_BEST].rename_axis("# class").reset_index()
            yield folder / "class_metrics.csv", to_csv(best)
        yield from configurations(swept)


def _best_thresholds(swept: Results | None, name: str) -> list[Table]:
    return [class_summary(swept, "sweep", name, "At the best thresholds", _BEST)] if swept else []
