"""The table of modes. The commands, scorers, presenters and the page's sections follow from it.

A mode with the key `k` is scored by `scorers/k` and presented by `report/modes/k.py`. The table
imports nothing, so that `--help` can read it without loading either.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Mode:
    name: str  # of its command
    key: str  # in the results, and the name of its two modules
    help: str
    title: str  # of its section of report.html
    example: str = "model.csv truth.csv -o report"  # in its `--help`
    everyday: str = "--threshold --per-class --ignore-classes --iou-thresh --labels"  # likewise
    options: tuple[str, ...] = ()  # keys of `cli.options.GROUPS`, beyond the usual options
    in_all: bool = True
    last_on_page: bool = False
    scores_boxes: bool = True  # if not, it has a command and a function of its own
    package: str = "scorers"  # the folder of its scorer
    is_of_tracks: bool = False  # it means nothing for still images


_TABLE = [
    Mode(
        name="prc",
        key="detection",
        help="Precision, recall, AP and the confusion matrix.",
        title="Finding and naming",
        options=("engine",),
    ),
    Mode(
        name="roc",
        key="roc",
        help="Pd against false alarms, as KWANT draws it.",
        title="KWANT ROC",
        everyday="--per-class --iou-thresh --labels --logx --autoscale",
        options=("engine", "programs", "roc_plot"),
        last_on_page=True,
    ),
    Mode(
        name="mot",
        key="mot",
        help="Tracking: MOTA, IDF1 and identity switches.",
        title="Tracking",
        options=("engine",),
        is_of_tracks=True,
    ),
    Mode(
        name="kwant",
        key="kwant",
        help="KWANT's HADWAV track statistics.",
        title="KWANT track statistics",
        options=("engine", "programs", "hadwav"),
        is_of_tracks=True,
        last_on_page=True,
    ),
    Mode(
        name="hota",
        key="hota",
        help="HOTA, with its detection, association and location parts.",
        title="HOTA",
        options=("engine",),
        is_of_tracks=True,
    ),
    Mode(
        name="counts",
        key="counts",
        help="MaxN and other counts, with a truth or without.",
        title="Counting",
        example="tracks maxn.csv --threshold 0.5 --by year -o counted",
        everyday="--threshold --filter --labels --windows --by --statistic --line",
        options=("passage",),
    ),
    Mode(
        name="sweep",
        key="sweep",
        help="The best threshold for each class, as a filter for DIVE.",
        title="Thresholds",
        example="tracks truth --filter-estimator total -o tuned",
        everyday="--filter-estimator --labels --list --sequences --windows --line",
        options=("sweep", "passage"),
        in_all=False,
    ),
    Mode(
        name="estimate",
        key="estimate",
        help="The survey's total, corrected by a sample that was read.",
        title="Corrected totals",
        example="model.csv read.csv --sample to_read.csv -o totals",
        everyday="--sample --population --filter --metadata --by --area --stratum-area",
        in_all=False,
        scores_boxes=False,
    ),
    Mode(
        name="clearmot",
        key="clearmot",
        help="CLEAR MOT for timestamped points: id,time,x,y,...",
        title="Point tracks",
        example="tracks.csv tags.csv --max-distance 50",
        everyday="--max-distance --associations --measure",
        in_all=False,
        scores_boxes=False,
    ),
]
MODES = {mode.name: mode for mode in _TABLE}
BOX_MODES = {mode.name: mode for mode in _TABLE if mode.scores_boxes}
MODE_OF_KEY = {mode.key: mode for mode in _TABLE}
IN_ALL = [mode for mode in _TABLE if mode.in_all]

# Scorers without a command or a presenter: two for `score`, and one for the slider.
SCORED_MODES = BOX_MODES | {
    key: Mode(name=key, key=key, help="", title="", in_all=False, package=package)
    for key, package in {"fit": "compat", "grid": "compat", "slider": "scorers"}.items()
}

# Whether a mode scores boxes one by one, or as parts of tracks.
Level = Literal["detections", "tracks"]
