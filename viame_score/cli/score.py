"""`score`: the flags and the files of VIAME's own `viame score`, over our results."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, tell
from viame_score.cli.options import PATH, Option, setting
from viame_score.cli.parsed import take_inputs, take_scorer, take_settings
from viame_score.core.files import Files, write_all
from viame_score.core.output_folder import OutputFolder
from viame_score.core.settings import CHOICES

if TYPE_CHECKING:
    from viame_score.core.results import Results

_OUTPUTS = {
    "metrics": ("-o --output-metrics", "FILE", "Write every metric as JSON."),
    "summary": ("--output-summary", "FILE", "Write the printed tables."),
    "matches": ("--output-matches", "FILE", "Write each match, false alarm and miss as JSON."),
    "pr_csv": ("--output-pr-csv", "FILE", "Write the precision-recall curve."),
    "conf_csv": ("--output-conf-csv", "FILE", "Write the confusion matrix."),
    "roc_csv": ("--output-roc-csv", "FILE", "Write recall against false alarms for each frame."),
    "plots": ("--output-plots", "DIR", "Write those three here, as tables and as pictures."),
    "sweep": ("--output-sweep", "DIR", "Write the best thresholds and dive.config.json here."),
}


def _run(
    no_tracking: bool,
    sweep_thresholds: bool,
    json_curves: bool,
    no_print: bool,
    force: bool,
    **given: Any,
) -> None:
    outputs = {name: path for name in _OUTPUTS if (path := given.pop(name))}
    computed, truth = take_inputs(given)
    if len(computed) > 1:
        raise click.UsageError("score takes one COMPUTED; to compare models, use all.")
    given["match"] = {"box": "iou"}.get(given["match"], given["match"])
    # VIAME's default format stands for no choice, and it takes an empty value for none.
    given["input_format"] = {"auto": None}.get(given["input_format"], given["input_format"])
    settings = take_settings({name: value for name, value in given.items() if value != ""})
    score = take_scorer(given)

    modes = ["prc", "fit"] if no_tracking else ["prc", "fit", "mot", "hota", "kwant"]
    review = ["matches"] if "matches" in outputs else []
    results = score(computed, truth, modes, replace(settings, engine="builtin"), review=review)
    swept = None
    if sweep_thresholds:  # as in VIAME, the sweep tries every threshold, whatever --conf is
        classless = settings.ignore_classes or not settings.per_class
        every_score = replace(settings, threshold=None, ignore_classes=classless)
        swept = score(computed, truth, ["sweep", "grid"], every_score)

    summary = _summary(results, swept)
    folders = {
        outputs[n]: OutputFolder(outputs[n], force) for n in ("plots", "sweep") if n in outputs
    }
    files = _files(outputs, folders, results, swept, summary, json_curves)
    write_all(files, results.inputs, list(folders.values()))
    tell(dict.fromkeys(results.notes + (swept.notes if swept else [])))
    if "sweep" in outputs and not swept:
        tell(["--output-sweep writes nothing without --sweep-thresholds."])
    if not no_print:
        show(summary)


def _summary(results: "Results", swept: "Results | None") -> str:
    from viame_score.report.output import to_text

    scores = results.methods[0].scores | (swept.methods[0].scores if swept else {})
    shown = {key: part for key, part in scores.items() if key not in ("fit", "grid", "kwant")}
    return to_text(replace(results, methods=[replace(results.methods[0], scores=shown)]))


def _files(
    outputs: dict[str, Path],
    folders: dict[Path, OutputFolder],
    results: "Results",
    swept: "Results | None",
    summary: str,
    has_curves: bool,
) -> Files:
    from viame_score.report import viame_metrics, viame_outputs

    of_method: dict[str, Callable[..., str | bytes]] = {
        "matches": viame_outputs.matches_json,
        "pr_csv": viame_outputs.pr_csv,
        "conf_csv": viame_outputs.confusion_csv,
        "roc_csv": viame_outputs.roc_csv,
    }
    for name, path in outputs.items():
        if name in of_method:
            yield path, of_method[name](results.methods[0])
        elif name == "summary":
            yield path, summary
        elif name == "metrics":
            content = viame_metrics.metrics(results, swept, has_curves)
            yield (
                path,
                json.dumps(content, indent=None if has_curves else 2, allow_nan=False) + "\n",
            )
        elif name == "plots":
            yield from folders[path].receive("score plots", viame_outputs.plot_files(results))
        elif swept:
            yield from folders[path].receive("score sweep", viame_outputs.sweep_files(swept))


def _flag(section: str, name: str, help: str) -> Option:
    return Option(section, name, is_flag=True, help=help)


def _choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


# fmt: off
_RESPELLED = [
    Option("Input", "-c", "--computed", help="The model's file or folder."),
    Option("Input", "-t", "--truth", type=PATH, help="The annotations' file or folder."),
    setting("Matching", "--iou --iou-threshold --iou-thresh", "Least overlap for a match.", field="iou_thresh", type=float, metavar="X"),
    Option("Matching", "--match-mode", "--match", "match", type=_choice("box", *CHOICES["match"]), default="box", help="Compare boxes, or outlines where both have one."),
    setting("Matching", "--keypoint-threshold", "A head or tail is right within this share of the body's length.", type=float, metavar="X"),
    Option("Classes and scores", "--conf", "--confidence-threshold", "--threshold", "threshold", type=float, default=0.0, metavar="T", help="Keep computed scores of T or more."),
    setting("Classes and scores", "--defaultlabel --default-label", "The class of a track that names none.", field="default_label", metavar="NAME"),
    Option("Files", "--input-format", type=_choice("auto", *CHOICES["input_format"]), metavar="FORMAT", help="The format of both sides."),
]
# fmt: on
COMMAND = Command(
    "score",
    callback=_run,
    help="Score with the flags of VIAME's `viame score`, and write its files.",
    params=[
        click.Argument(["paths"], nargs=-1, type=PATH, metavar="[COMPUTED] [TRUTH]"),
        *(
            Option("Output", *flags.split(), name, type=PATH, metavar=metavar, help=help)
            for name, (flags, metavar, help) in _OUTPUTS.items()
        ),
        _flag("Output", "--json-curves", "Put every point of the curves in the JSON."),
        _flag("Output", "--no-tracking", "Leave out the metrics of tracks."),
        _flag("Output", "--no-print", "Print no tables."),
        Option("Output", "-v", "--verbose", is_flag=True, expose_value=False, hidden=True),
        options.FORCE,
        _flag("Sweep", "--sweep-thresholds", "Also find the best thresholds."),
        *options.SWEEP,
        *_RESPELLED,
        *(
            option
            for option in options.BOXES
            if option.section != "Survey" and option.name not in {o.name for o in _RESPELLED}
        ),
    ],
)
