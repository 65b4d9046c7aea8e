"""`score`: the flags and the files of VIAME's own `viame score`, over our results."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, take_inputs, take_scorer, take_settings, tell
from viame_score.cli.options import PATH, Option, setting
from viame_score.core.choices import CHOICES
from viame_score.core.outputs import Outputs, writing
lazy from viame_score.compat import metrics_json, score_files
lazy from viame_score.core.results import Results

_OUTPUTS = {
    "metrics": ("-o --output-metrics", "FILE", "Write every metric as JSON."),
    "summary": ("--output-summary", "FILE", "Write the printed summary."),
    "matches": ("--output-matches", "FILE", "Write each match, false alarm and miss as JSON."),
    "pr_csv": ("--output-pr-csv", "FILE", "Write the precision-recall curve."),
    "conf_csv": ("--output-conf-csv", "FILE", "Write the confusion matrix."),
    "roc_csv": ("--output-roc-csv", "FILE", "Write recall against false alarms for each frame."),
    "plots": (
        "--output-plots",
        "DIR",
        "Write the two curves and the confusion matrix here, as tables and as pictures.",
    ),
    "sweep": ("--output-sweep", "DIR", "Where the sweep's files go.  [default: .]"),
}


class _Score(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        switches = {name for p in self.params if getattr(p, "is_flag", False) for name in p.opts}
        return super().parse_args(ctx, list(_respelled(args, switches)))


def _respelled(words: list[str], switches: set[str]) -> Iterator[str]:
    """Undo VIAME's liberties with arguments: empty values, and values given to switches.

    >>> list(_respelled(["--list", "", "--per-class=true", "-v=false"], {"--per-class", "-v"}))
    ['--per-class']
    """
    for word, following in zip_longest(words, words[1:]):
        name, has_value, value = word.partition("=")
        if name in switches:
            is_dropped = value.lower() in ("false", "0")
            word = name if value.lower() in ("true", "1") else word
        else:
            has_empty_value = word.startswith("-") and (value if has_value else following) == ""
            is_dropped = has_empty_value or not word
        if not is_dropped:
            yield word


def _run(
    no_tracking: bool,
    sweep_thresholds: bool,
    json_curves: bool,
    no_print: bool,
    force: bool,
    **given: Any,
) -> None:
    outputs = {name: path for name in _OUTPUTS if (path := given.pop(name))}
    if sweep_thresholds:
        outputs.setdefault("sweep", Path())
    computed, truth = take_inputs(given)
    if len(computed) > 1:
        raise click.UsageError("score takes one COMPUTED; to compare models, use all.")
    given["match"] = {"box": "iou"}.get(given["match"], given["match"])
    # VIAME's default format stands for no choice.
    given["input_format"] = {"auto": None}.get(given["input_format"], given["input_format"])
    settings = replace(take_settings(given), lenient=True)  # DIVE's users cannot add an option
    score = take_scorer(given)

    modes = ["prc", "fit"] if no_tracking else ["prc", "fit", "mot", "hota", "kwant"]
    review = ["matches"] if "matches" in outputs else []
    results = score(computed, truth, modes, replace(settings, engine="builtin"), review=review)
    swept = None
    if sweep_thresholds:
        classless = settings.ignore_classes or not settings.per_class
        sweeping = replace(settings, threshold=settings.threshold or None, ignore_classes=classless)
        swept = score(computed, truth, ["sweep", "grid"], sweeping)

    metrics = metrics_json.metrics(results, swept, json_curves and "metrics" in outputs)
    summary = metrics_json.summary_text(metrics)
    with writing(results.paths_read, force) as files:
        _add_files(files, outputs, results, swept, summary, metrics)

    tell(dict.fromkeys(results.notes + (swept.notes if swept else [])))
    if "sweep" in outputs and not swept:
        tell(["--output-sweep writes nothing without --sweep-thresholds."])
    if not no_print:
        show(summary)


def _add_files(
    files: Outputs,
    outputs: dict[str, Path],
    results: Results,
    swept: Results | None,
    summary: str,
    metrics: dict[str, Any],
) -> None:
    of_method: dict[str, Callable[..., str | bytes]] = {
        "matches": score_files.matches_json,
        "pr_csv": score_files.pr_csv,
        "conf_csv": score_files.confusion_csv,
        "roc_csv": score_files.roc_csv,
    }
    for name, path in outputs.items():
        if name in of_method:
            files.add_file(path, of_method[name](results.methods[0]))
        elif name == "summary":
            files.add_file(path, summary)
        elif name == "metrics":
            indent = None if "pr_curve" in metrics else 2  # curves would take millions of lines
            files.add_file(path, json.dumps(metrics, indent=indent, allow_nan=False) + "\n")
        elif name == "plots":
            files.add(path, "score plots", score_files.plot_files(results))
        elif swept:
            files.add(path, "score sweep", score_files.sweep_files(swept))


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
    Option("Files", "--unpaired", type=_choice(*CHOICES["unpaired"]), default="skip", show_default=True, help="What to do with a file that has no partner."),
]
# fmt: on
COMMAND = _Score(
    "score",
    callback=_run,
    help="Stand in for `viame score`, with its flags and its files.",
    example="-c model.csv -t truth.csv --per-class -o metrics.json",
    everyday="-c -t -o --iou --conf --per-class --output-plots --sweep-thresholds",
    params=[
        click.Argument(["paths"], nargs=-1, type=PATH, metavar="[COMPUTED] [TRUTH]"),
        *(
            Option("Output", *flags.split(), name, type=PATH, metavar=metavar, help=help)
            for name, (flags, metavar, help) in _OUTPUTS.items()
        ),
        _flag("Output", "--json-curves", "Put every point of the curves in the JSON."),
        _flag("Output", "--no-tracking", "Leave out the metrics of tracks."),
        _flag("Output", "--no-print", "Print no summary."),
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
