"""The flags of VIAME's `score_results.py`, which `scripts/score_results.py` launches."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, tell
from viame_score.cli.options import PATH, Option
from viame_score.cli.parsed import take_inputs, take_scorer, take_settings
from viame_score.core import threads
from viame_score.core.outputs import writing
from viame_score.report.roc_style import RocStyle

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
    settings = take_settings(given)
    jobs, score = given["jobs"], take_scorer(given)

    from viame_score.report import viame_files
    from viame_score.report.output import to_text

    results = score(computed, truth, list(outputs), settings)
    swept = None
    if sweep_thresholds:  # as in VIAME, the sweep tries every threshold, whatever -threshold is
        classless = settings.ignore_classes or not settings.per_class
        swept = score(
            computed, truth, "sweep", replace(settings, threshold=None, ignore_classes=classless)
        )
    with threads.allowed(jobs), writing(results.inputs, force) as files:
        for mode, path in outputs.items():
            thresholds = swept if mode == "mot" else None
            if mode == "prc":
                viame_files.add_prc_folder(files, results, path)
            elif mode == "roc":
                files.add_target(path, viame_files.roc_image(results, path, RocStyle(**given)))
            elif mode == "kwant":
                viame_files.add_kwant_text(files, results, path)
            elif settings.per_class:
                by_class = viame_files.class_files(results, mode, thresholds)
                files.add(path, f"{mode} by class", by_class)
            else:
                files.add_target(path, viame_files.track_text(results, mode, thresholds))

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
