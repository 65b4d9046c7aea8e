"""A command for each mode: parse, call `score`, call `report`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .command import Command, tell

if TYPE_CHECKING:
    from ..results import Results


def _run(mode: str, as_json: bool, output: Path | None, **given: Any) -> None:
    computed, truth = options.take_inputs(given)
    settings = options.take_settings(given)
    score = options.take_scorer(given)
    results = score(computed, truth, mode, settings, review=mode == "all" and bool(output))
    _present(results, as_json, output, **given)


def _run_clearmot(as_json: bool, output: Path | None, **given: Any) -> None:
    computed, truth = options.take_inputs(given)

    from .. import clearmot

    _present(clearmot(computed, truth, **given), as_json, output)


def _present(results: "Results", as_json: bool, output: Path | None, **roc_style: Any) -> None:
    from .. import report

    written = report.write(results, output, report.RocStyle(**roc_style)) if output else []
    tell(results.notes)
    click.echo(report.to_json(results) if as_json else report.to_text(results), nl=False)
    if written:
        click.echo(f"Wrote {len(written)} files in {output}", err=True)


def _command(mode: str, help: str, own_options: Sequence[click.Option]) -> Command:
    return Command(
        mode,
        callback=_run_clearmot if mode == "clearmot" else partial(_run, mode),
        params=[*options.inputs(hidden=True), *options.OUTPUT, *own_options],
        help=f"{help}\n\nEach COMPUTED is one model's file or folder; TRUTH is the annotations'.",
    )


COMMANDS = [
    _command(
        "all",
        "Every box-based mode; with -o, also report.html and files for review.",
        [*options.BOXES, *options.ENGINE, *options.HADWAV, *options.ROC_PLOT],
    ),
    _command("prc", "Precision, recall, AP and the confusion matrix.", options.BOXES),
    _command(
        "roc",
        "Pd against false alarms, as KWANT draws it.",
        [*options.BOXES, *options.ENGINE, *options.ROC_PLOT],
    ),
    _command("mot", "Tracking: MOTA, IDF1 and identity switches.", options.BOXES),
    _command(
        "kwant",
        "KWANT's HADWAV track statistics.",
        [*options.BOXES, *options.ENGINE, *options.HADWAV],
    ),
    _command("hota", "HOTA, with its detection, association and location parts.", options.BOXES),
    _command("counts", "MaxN and MeanCount, against boxes or a reader's table.", options.BOXES),
    _command(
        "sweep",
        "The best threshold for each class, as a filter for DIVE.",
        [*options.BOXES, *options.SWEEP],
    ),
    _command("clearmot", "CLEAR MOT for timestamped points: id,time,x,y,...", options.POINTS),
]
