"""The command line's options, in the sections that `--help-all` shows."""

import math
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import click

from viame_score.core.choices import CHOICES
from viame_score.core.formats import FORMATS
from viame_score.core.settings import Settings

PATH = click.Path(path_type=Path)
_DEFAULTS = Settings()


class Option(click.Option):
    def __init__(self, section: str, *names: str, **details: Any) -> None:
        super().__init__(names, **details)
        self.section = section

    def but(self, **changes: Any) -> Option:
        """A copy with some attributes changed."""
        changed = copy(self)
        vars(changed).update(changes)
        return changed


class Span(click.ParamType):
    """MIN:MAX, where either may be left out."""

    name = "min:max"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float | None, float | None]:
        with suppress(ValueError):
            low, high = (float(end) if end.strip() else None for end in value.split(":"))
            ends = [end for end in (low, high) if end is not None]
            if all(map(math.isfinite, ends)) and ends == sorted(set(ends)):
                return low, high
        self.fail(f"{value!r} is not MIN:MAX, with MIN below MAX.", param, ctx)


class Gate(click.ParamType):
    """KEY=VALUE."""

    name = "key=value"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, float]:
        key, _, number = value.partition("=")
        with suppress(ValueError):
            if key.strip() and math.isfinite(float(number)):
                return key.strip(), float(number)
        self.fail(f"{value!r} is not KEY=VALUE, as in map=0.5.", param, ctx)


def setting(section: str, names: str, help: str, **details: Any) -> Option:
    """An option that fills the field of `Settings` with the same name.

    `names` are its spellings, with spaces between. It shows with its `help` in a `section` of
    `--help-all`, and any `details` are click's.
    """
    field = details.pop("field", names.split()[0].lstrip("-").replace("-", "_"))
    default = getattr(_DEFAULTS, field)
    if isinstance(default, bool):
        details["is_flag"] = True
    elif default:
        details |= {"default": default, "show_default": True}
    if field in CHOICES:
        details["type"] = click.Choice(CHOICES[field], case_sensitive=False)
    return Option(section, *names.split(), field, help=help, **details)


def inputs(*, hidden: bool, usage: str = "COMPUTED... TRUTH") -> list[click.Parameter]:
    """COMPUTED and TRUTH, as arguments or by VIAME's flags."""
    return [
        click.Argument(["paths"], nargs=-1, type=PATH, metavar=usage),
        Option(
            "Input",
            "-computed",
            "--computed",
            hidden=hidden,
            help="Files or folders, with commas between.",
        ),
        Option("Input", "-truth", "--truth", type=PATH, hidden=hidden, help="A file or a folder."),
    ]


# fmt: off
MATCHING = [
    setting("Matching", "--match", "When two boxes may match: by overlap, outline, cover of the smaller, distance or frame. auto is iou, or cover if one side is points."),
    setting("Matching", "--iou-thresh -iou-thresh", "Least overlap for a match; 0 means any.", type=float, metavar="X"),
    setting("Matching", "--max-distance", "For --match distance: the most pixels between centres.", type=float, metavar="D"),
]
CLASSES = [
    setting("Classes and scores", "--threshold -threshold", "Keep computed scores of T or more.", type=float, metavar="T"),
    setting("Classes and scores", "--truth-threshold", "Keep truth rows with scores of T or more.", type=float, metavar="T"),
    setting("Classes and scores", "--filter", "Apply a dive.config.json, as DIVE does.", type=PATH, metavar="FILE"),
    setting("Classes and scores", "--labels -labels", "The classes to score, with their synonyms.", type=PATH, metavar="FILE"),
    setting("Classes and scores", "--drop-class", "Remove this class from both sides; may be repeated.", multiple=True, metavar="NAME"),
    setting("Classes and scores", "--dont-care", "Truth of this class marks a region to ignore; may be repeated.", multiple=True, metavar="NAME"),
    setting("Classes and scores", "--per-class", "Also score each class alone, from every box that names it."),
    setting("Classes and scores", "--top-class", "With --per-class, use only each box's top class."),
    setting("Classes and scores", "--ignore-classes", "Treat everything as one class."),
    setting("Classes and scores", "--aux-confidence", "Score by column 8, not by the class's score."),
    setting("Classes and scores", "--default-label -defaultlabel", "The class of a track that names none.", metavar="NAME"),
    setting("Classes and scores", "--filter-by", "Whether modes that use tracks judge them whole or by row."),
]
FRAMES = [
    setting("Frames", "--align", "Pair frames by image name, by number or by time."),
    setting("Frames", "--frame-offset", "Add N to the computed frame numbers.", type=int, metavar="N"),
    setting("Frames", "--list -list", "Score only these images or frame numbers.", field="frame_list", type=PATH, metavar="FILE"),
    setting("Frames", "--windows", "Score only each video's sequence,first,last frames or times.", type=PATH, metavar="FILE"),
    setting("Frames", "--truth-frames-only", "Score only frames that have a truth row."),
    setting("Frames", "--all-frames", "Score every frame, even if the truth seems to skip some."),
    setting("Frames", "--fps", "The frame rate of files that state none.", type=float, metavar="RATE"),
]
GROUPING = [
    setting("Survey", "--metadata", "A table with a row for each sequence or image.", type=PATH, metavar="FILE"),
    setting("Survey", "--by", "Also give results for each value of this column, such as year; given twice, it crosses them.", multiple=True, metavar="COLUMN"),
]
SURVEY = [
    *GROUPING,
    setting("Survey", "--survey", "Whether counts go by image or by video.  [default: as the truth suggests]"),
    setting("Survey", "--statistic", "A video's count: the most on one frame, its tracks, or the mean over the frames read.  [default: as the table is headed, or maxn]"),
    setting("Survey", "--missing-count", "In a table of counts, N means not counted; may be repeated.", multiple=True, type=int, metavar="N"),
    setting("Survey", "--merge-counts", "How a table's counts join when they are of one class."),
]
PASSAGE = [setting("Survey", "--line", "Count the tracks that cross x=X, y=Y or X1,Y1,X2,Y2.", metavar="LINE")]
UNPAIRED = setting("Files", "--unpaired", "What to do with a file that has no partner.")
FILES = [
    setting("Files", "--input-format -input-format", f"The format of both sides, where it is not plain from the files: {', '.join(FORMATS)}.", metavar="FORMAT"),
    setting("Files", "--computed-format", "The format of COMPUTED; counts is a second reader's table.", metavar="FORMAT"),
    setting("Files", "--truth-format", "The format of TRUTH; counts is a reader's table.", metavar="FORMAT"),
    setting("Files", "--input-ext -input-ext", "The files to read in folders.  [default: the format's, or .csv]", metavar="EXT"),
    setting("Files", "--columns", "Which column of a table is which, as in class=taxon,score=p.", metavar="OURS=THEIRS,..."),
    setting("Files", "--first-class", "Whether Ultralytics' predictions.json counts classes from 0 or 1.", type=int, metavar="N"),
    setting("Files", "--images", "The images or videos: for their sizes, and with -o for crops of the worst errors.", type=click.Path(exists=True, path_type=Path), metavar="DIR"),
    setting("Files", "--image-size", "The size of every image, for boxes that are fractions of it.", metavar="WxH"),
    setting("Files", "--sequences", "The truth's name for each computed file: file,sequence.", type=PATH, metavar="FILE"),
    UNPAIRED,
    setting("Files", "--as-given", "Score the files as they are read, even if another reading fits far better."),
    setting("Files", "--track-detections", "Read _tracks files even where there are _detections files."),
]
ENGINE = [setting("Engine", "--engine", "Who computes. With stock, unmodified pycocotools, motmetrics and KWANT do it all, slowly; under auto, kwant and roc give small jobs to KWANT's programs, if those are installed.")]
PROGRAMS = [setting("Engine", "--kwant-dir", "Where KWANT's programs are, if not on PATH.", type=PATH, metavar="DIR")]
HADWAV = [
    setting("KWANT", "--detection-mode", "Make each box a track of its own."),
    setting("KWANT", "--aoi", "For NFAR: the area watched, in pixels.", metavar="WxH+X+Y"),
    setting("KWANT", "--gsd", "For NFAR: metres per pixel.", type=float, metavar="M"),
    setting("KWANT", "--duration", "For NFAR: seconds, of all sequences together.", type=float, metavar="S"),
]
SWEEP = [
    setting("Sweep", "--filter-estimator -filter-estimator", "What DIVE's filter is tuned for: total or count for counts, f1 for boxes, and the others for tracks."),
    setting("Sweep", "--sweep-interval -sweep-interval", "How many thresholds sweep.csv shows.", type=int, metavar="N"),
]
ROC_PLOT = [
    Option("ROC plot", "--logx", "-logx", is_flag=True, help="Put false alarms on a log scale."),
    Option("ROC plot", "--autoscale", "-autoscale", is_flag=True, help="Fit the Pd axis to the curves."),
    Option("ROC plot", "--rangex", "-rangex", type=Span(), help="The false alarm counts to show."),
    Option("ROC plot", "--rangey", "-rangey", type=Span(), help="The Pd values to show.  [default: 0:1]"),
    Option("ROC plot", "--title", "-title", help="The plot's title."),
]
POINTS = [
    Option("Matching", "--max-distance", type=float, metavar="D", help="Match points that are at most this far apart."),
    Option("Matching", "--associations", type=PATH, metavar="FILE", help="Or take these pairs: time,truth,track."),
    Option("Matching", "--measure", default="euclidean", show_default=True, metavar="NAME", help="A SciPy distance."),
    Option("Matching", "--switches", type=click.Choice(["any", "adjacent"], case_sensitive=False), default="any", show_default=True, help="Adjacent counts a switch only between consecutive times, as Stone Soup does."),
    UNPAIRED,
    *GROUPING,
]
POPULATION = setting("Sample", "--population", "Every image or video of the survey, with or without boxes.", type=PATH, metavar="LIST")
CLUSTER = setting("Sample", "--cluster", "Each value of this column of the metadata, such as a transect, is drawn and read whole.", metavar="COLUMN")
READ = [
    setting("Sample", "--sample", "What sample drew; or a plain list, if all had the same chance.", type=PATH, metavar="FILE", required=True),
    setting("Survey", "--area", "This column of the metadata is each unit's area; it adds density.", metavar="COLUMN"),
    setting("Survey", "--stratum-area", "This column is each stratum's whole area, or duration; it adds the total on the ground.", metavar="COLUMN"),
    setting("Survey", "--transect", "This column names what was placed independently.  [default: --cluster, or each video]", metavar="COLUMN"),
]
WORKERS = [
    Option("Speed", "-j", "--jobs", type=int, metavar="N", help="Use this many cores.  [default: as many as make it faster, and fit in memory]"),
    Option("Speed", "--scheduler", metavar="ADDRESS", help="Score them on this Dask cluster."),
]
FORCE = Option("Output", "--force", is_flag=True, help="Replace files even if they are yours, or were edited.")
ALL_FILES = Option("Output", "--all-files", is_flag=True, help="With -o, write every mode's own files and pictures, for every class.")
JSON = Option("Output", "--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
OUTPUT = [
    JSON,
    Option("Output", "-o", "--output", type=PATH, metavar="DIR", help="Also write report.html, results.json and the mode's files here."),
    Option("Output", "--fail-under", type=Gate(), multiple=True, help="Exit with 1 if this overall metric is lower; may be repeated."),
    Option("Output", "--fail-over", type=Gate(), multiple=True, help="Likewise, if it is higher."),
    Option("Output", "--max-drop", type=Gate(), multiple=True, help="Likewise, if the last model is worse in it than the first by more than this."),
    Option("Output", "--fail-if-worse", is_flag=True, help="Likewise, if the last model is worse than the first, beyond chance; exit with 2 if that cannot be tested."),
    FORCE,
]
# fmt: on
BOXES = [*MATCHING, *CLASSES, *FRAMES, *FILES, *SURVEY, *WORKERS]


def named(names: str) -> list[Option]:
    """Pick options of the box-based modes by their fields' names."""
    return [option for option in BOXES if option.name in names.split()]


# Corrected totals count each side alone, so no option that matches boxes or pairs frames applies.
COUNTING = [
    POPULATION,
    CLUSTER,
    *PASSAGE,
    *named("threshold filter labels drop_class ignore_classes aux_confidence default_label"),
    *named("filter_by windows fps input_format computed_format input_ext columns sequences"),
    *named("unpaired as_given survey statistic metadata by jobs scheduler"),
]
ESTIMATE = [
    *READ,
    *COUNTING,
    *named("truth_threshold truth_format first_class missing_count merge_counts"),
]
# What a row of the table of modes may add to those.
GROUPS = {
    "engine": ENGINE,
    "programs": PROGRAMS,
    "hadwav": HADWAV,
    "roc_plot": ROC_PLOT,
    "sweep": SWEEP,
    "passage": PASSAGE,
}
