"""Every choice that can change a result."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

from viame_score.core.callers import public
from viame_score.core.choices import (
    CHOICES,
    COLUMNS,
    Align,
    Engine,
    Estimator,
    FilterBy,
    Match,
    MergeCounts,
    Survey,
    Unpaired,
    VideoStatistic,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import COUNT_TABLE, is_path
from viame_score.core.names import fold
lazy from viame_score.core.settings_file import FIELDS, read

FilePath = str | Path
FileOrValue = Any  # a path, or what the file would say as a plain value: see docs/python.md
_AREA = re.compile(r"([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})(?:([+-][0-9]{1,9})([+-][0-9]{1,9}))?")


# A field joins the signature under its own name once it is set, unless it is marked as one of:
_LEADS = {"role": "leads"}  # always shown, in words of its own
_FILE = {"role": "file"}  # a path, shown as a digest of what the file says
_INERT = {"role": "inert"}  # cannot change a score


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The command line's options, under the same names. docs/options.md explains each.

    An option that names a file takes its path, or what the file would say: see docs/python.md.

    >>> Settings(threshold=0.3, per_class=True, labels={"cod": ["gadus"]}).threshold
    0.3
    """

    # Matching
    match: Match = field(default="auto", metadata=_LEADS)  # "iou", or "cover" for points
    iou_thresh: float = field(default=0.5, metadata=_LEADS)
    max_distance: float | None = field(default=None, metadata=_LEADS)
    keypoint_threshold: float = 0.1  # as a share of the true head-to-tail distance
    # Classes and scores
    threshold: float | None = field(default=None, metadata=_LEADS)
    truth_threshold: float | None = None
    filter: FileOrValue = field(default=None, metadata=_FILE)
    labels: FileOrValue = field(default=None, metadata=_FILE)
    drop_class: Sequence[str] = ()
    dont_care: Sequence[str] = ()
    per_class: bool = field(default=False, metadata=_LEADS)
    top_class: bool = field(default=False, metadata=_LEADS)
    ignore_classes: bool = field(default=False, metadata=_LEADS)
    aux_confidence: bool = field(default=False, metadata=_LEADS)
    default_label: str = "unknown"
    filter_by: FilterBy = field(default="track", metadata=_LEADS)
    # Files and frames
    input_format: str | None = None
    computed_format: str | None = None
    truth_format: str | None = None
    input_ext: str | None = None
    columns: str | Mapping[str, str] | None = None
    first_class: int | None = None
    images: FilePath | None = field(default=None, metadata=_INERT)  # a folder, for their sizes
    image_size: str | None = None
    sequences: FileOrValue = field(default=None, metadata=_FILE)
    unpaired: Unpaired = "error"
    track_detections: bool = False
    align: Align = field(default="auto", metadata=_LEADS)
    frame_offset: int | None = None
    frame_list: FileOrValue = field(default=None, metadata=_FILE)  # --list
    windows: FileOrValue = field(default=None, metadata=_FILE)
    truth_frames_only: bool = False
    all_frames: bool = False
    fps: float | None = None
    as_given: bool = field(default=False, metadata=_INERT)
    # Headings in a table of counts that proved to be classes of the model.
    table_classes: Sequence[str] = field(default=(), metadata=_INERT)
    # Where only an option would settle a stop, go on as `viame score` does, with a note.
    lenient: bool = field(default=False, metadata=_INERT)
    # For `verify`: score only a seeded part of a job that is too large for the stock scorers.
    spot_check: bool = False
    # The survey
    survey: Survey | None = None
    statistic: VideoStatistic | None = None
    metadata: FileOrValue = field(default=None, metadata=_FILE)
    by: str | Sequence[str] | None = ()  # several columns are crossed
    missing_count: Sequence[int] = ()
    merge_counts: MergeCounts | None = None
    line: str | None = None
    direction: str | None = None  # the only one that a tally proved to have
    # sample and estimate
    sample: FileOrValue = field(default=None, metadata=_FILE)
    population: FileOrValue = field(default=None, metadata=_FILE)
    area: str | None = None  # a column of the metadata
    cluster: str | None = None  # likewise, and the next two
    stratum_area: str | None = None
    transect: str | None = None
    # kwant and roc
    engine: Engine = "auto"
    kwant_dir: FilePath | None = field(default=None, metadata=_INERT)
    detection_mode: bool = False
    aoi: str | None = None
    gsd: float | None = None
    duration: float | None = None
    # sweep
    filter_estimator: Estimator = "min"
    sweep_interval: int = field(default=100, metadata=_INERT)

    @classmethod
    @public
    def load(cls, path: FilePath) -> Settings:
        """Read a file of `--settings`, passing over options such as `size` that are no field."""
        options = read(Path(path))
        return cls(**{FIELDS[key].name: options[key] for key in options.keys() & FIELDS.keys()})

    @public
    def __post_init__(self) -> None:
        for name in ("drop_class", "dont_care", "missing_count", "by"):
            value = getattr(self, name)
            value = () if value is None else value
            is_bare = isinstance(value, str | int)  # one name is not a list of letters
            values = (value,) if is_bare else tuple(value)
            is_of_names = name != "missing_count"  # a class may be given as its number
            object.__setattr__(self, name, tuple(map(str, values)) if is_of_names else values)
        for name, value in vars(self).items():
            if isinstance(value, Real) and not isinstance(value, int | float):  # one of NumPy's
                kind = int if isinstance(value, Integral) else float
                object.__setattr__(self, name, kind(str(value)))  # so a 32-bit 0.7 stays 0.7
        if isinstance(self.columns, Mapping):
            pairs = (f"{ours}={theirs}" for ours, theirs in self.columns.items())
            object.__setattr__(self, "columns", ",".join(pairs))
        if self.statistic and not self.survey:
            object.__setattr__(self, "survey", "video")
        self._check_values()
        self._check_contradictions()

    def _check_values(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            _require(
                value in choices or value == getattr(Settings, name),
                f"{_option(name)} is {quoted(value)}; choose from {', '.join(choices)}",
            )
        _require(0 <= self.iou_thresh <= 1, f"--iou-thresh {self.iou_thresh} is not from 0 to 1")
        for name in ("threshold", "truth_threshold"):
            is_finite = math.isfinite(getattr(self, name) or 0)
            _require(is_finite, f"{_option(name)} must be a finite number")
        offset = self.frame_offset or 0
        is_whole = abs(offset) < 2**53 and offset == int(offset)
        _require(is_whole, "--frame-offset must be a whole number of frames")
        _require(bool(self.default_label.strip()), "--default-label is empty")
        _require(1 <= self.sweep_interval <= 10_000, "--sweep-interval must be from 1 to 10,000")
        for name in ("max_distance", "gsd", "duration", "fps"):
            value = getattr(self, name)
            _require(value is None or 1e-9 < value < 1e12, f"{_option(name)} must be above 0")
        _require(0 <= self.keypoint_threshold < 1e12, "--keypoint-threshold must be 0 or more")
        _require(self.aoi is None or bool(self.aoi_box), f"--aoi {quoted(self.aoi)} is not WxH+X+Y")
        _require(
            self.line is None or bool(self.line_ends),
            f"--line {quoted(self.line)} is not x=X, y=Y or two points as X1,Y1,X2,Y2",
        )
        absent = [_option(name) for name in ("aoi", "gsd", "duration") if not getattr(self, name)]
        _require(len(absent) in (0, 3), f"The NFAR values also need {' and '.join(absent)}")
        _require(self.first_class in (None, 0, 1), "--first-class must be 0 or 1")
        _require(self.image_size is None or bool(self.pixels), "--image-size is not WxH")
        for ours, _ in self.column_names:
            _require(
                ours in COLUMNS,
                f"--columns takes ours=theirs, where ours is one of {', '.join(COLUMNS)}",
            )

    def _check_contradictions(self) -> None:
        if self.match == "distance":
            _require(bool(self.max_distance), "--match distance needs --max-distance")
        else:
            _require(not self.max_distance, "--max-distance needs --match distance")
        _require(
            self.matches_by_overlap or self.iou_thresh == Settings.iou_thresh,
            f"--iou-thresh plays no part under --match {self.match}",
        )
        _require(
            not (self.all_frames and self.truth_frames_only),
            "--all-frames and --truth-frames-only contradict each other",
        )
        _require(
            not (self.statistic and (self.line or self.survey == "stills")),
            "--statistic, --line and --survey stills are different ways to count; give one",
        )
        both = set(map(fold, self.drop_class)) & set(map(fold, self.dont_care))
        _require(not both, f"--drop-class and --dont-care both name {listing(sorted(both))}")
        _require(
            not (self.truth_is_counts and self.truth_frames_only),
            "--truth-frames-only needs truth with boxes, which --truth-format counts is not",
        )
        _require(bool(self.area or not self.stratum_area), "--stratum-area needs --area")
        _require(bool(self.stratum_area or not self.transect), "--transect needs --stratum-area")
        for name in ("area", "cluster"):
            _require(
                self.metadata is not None or not getattr(self, name), f"--{name} needs --metadata"
            )
        _require(
            self.metadata is None or bool(self.by or self.area or self.cluster),
            "--metadata needs --by COLUMN",
        )

    def check_against_truth(self) -> None:
        """Stop at options that need a table of counts, once the truth's kind is known."""
        for name in ("missing_count", "merge_counts"):
            is_idle = bool(getattr(self, name)) and not self.sides_of_counts
            _require(not is_idle, f"{_option(name)} needs --truth-format counts")
        has_columns = self.metadata is not None or self.truth_is_counts
        _require(has_columns or not self.by, "--by needs --metadata, a table that has that column")

    @property
    def pixels(self) -> tuple[int, ...] | None:
        """The width and height of `image_size`."""
        found = _AREA.fullmatch((self.image_size or "").strip())
        return (int(found[1]), int(found[2])) if found and not found[3] else None

    @property
    def column_names(self) -> list[tuple[str, str]]:
        """Each role in `columns`, and the heading that is given for it."""
        parts = (part.partition("=") for part in str(self.columns or "").split(",") if part.strip())
        return [(ours.strip().lower(), theirs.strip()) for ours, _, theirs in parts]

    def word_for(self, direction: str) -> str:
        """What a user calls "right" or "left": its heading in `columns`, such as "upstream"."""
        return dict(self.column_names).get(direction) or direction

    @property
    def group_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.by or ()))

    @property
    def grouping(self) -> str:
        """What the groups are by, as in `year / region`."""
        return " / ".join(self.group_columns)

    @property
    def line_ends(self) -> tuple[float, ...] | None:
        """Two points on `line`, as x, y, x, y.

        >>> Settings(line="x=50").line_ends
        (50.0, 0.0, 50.0, 1.0)
        """
        text = re.sub(r"^x=([^,]*)$", r"\1,0,\1,1", (self.line or "").lower().replace(" ", ""))
        try:
            x1, y1, x2, y2 = ends = tuple(
                map(float, re.sub(r"^y=([^,]*)$", r"0,\1,1,\1", text).split(","))
            )
        except ValueError:
            return None
        return ends if math.isfinite(sum(ends)) and (x1, y1) != (x2, y2) else None

    @property
    def aoi_box(self) -> tuple[int, ...] | None:
        """The width, height, x and y of `aoi`."""
        found = _AREA.fullmatch((self.aoi or "").strip())
        return tuple(map(int, found.groups("0"))) if found else None

    @property
    def min_similarity(self) -> float:
        """The least similarity at which two boxes may match."""
        return self.iou_thresh if self.matches_by_overlap else 0.0

    @property
    def matches_by_overlap(self) -> bool:
        return self.match not in ("distance", "frame")

    @property
    def ties_go_by_iou(self) -> bool:
        """Under these rules, a box often fits several animals equally well."""
        return self.match in ("cover", "frame")

    @property
    def scores_lesser_guesses(self) -> bool:
        """Whether a box counts for every class that it names, and not only for its top one."""
        return self.per_class and not self.top_class

    @property
    def advice_on_crowding(self) -> str:
        """How to have fewer boxes compete, under this matching rule."""
        tighter = {"distance": "lower --max-distance, ", "frame": ""}
        rule = tighter.get(self.match, "raise --iou-thresh, ")
        return f"To have fewer boxes compete, {rule}raise --threshold or split the files."

    @property
    def truth_is_counts(self) -> bool:
        return self.truth_format == COUNT_TABLE

    @property
    def sides_of_counts(self) -> list[str]:
        """The sides that are tables of counts, and have no boxes."""
        formats = {"truth": self.truth_format, "computed": self.computed_format}
        return [side for side, name in formats.items() if name == COUNT_TABLE]

    @property
    def tunes_counts(self) -> bool:
        return self.filter_estimator in ("count", "total")

    @property
    def files(self) -> list[Path]:
        """The files that options name."""
        named = (getattr(self, name) for name in _fields_marked(_FILE))
        return [Path(path) for path in named if is_path(path)]

    def reported(self, similarity: Any) -> Any:
        """A similarity as users see it: itself, or under `--match distance` the distance."""
        return self.max_distance * (1 - similarity) if self.max_distance else similarity

    def format_of(self, side: Literal["computed", "truth"]) -> str | None:
        """The format that an option gives a side; None leaves it to the files."""
        return getattr(self, f"{side}_format") or self.input_format

    def signature(self, digests: Mapping[str, str]) -> str:
        """The settings on one line, with a digest in place of each file that they name.

        >>> Settings(threshold=0.3, drop_class="kelp").signature({}).split("|")[1::5]
        ['threshold:0.3', 'drop-class:kelp']
        """
        parts = self._leading_parts()
        for name in _fields_marked(_FILE):
            if name in digests:
                parts[key_of(name)] = digests[name]
        for name in _fields_marked({}):
            value = getattr(self, name)
            if value != getattr(Settings, name):
                parts[key_of(name)] = _plain(value)
        return "|".join(f"{key}:{value}" for key, value in parts.items())

    def _leading_parts(self) -> dict[str, str]:
        match = "iou" if self.match == "auto" else str(self.match)
        if self.matches_by_overlap:
            match += f">={_plain(self.iou_thresh)}"
        elif self.max_distance:
            match += f"<={_plain(self.max_distance)}"

        if self.ignore_classes:
            classes = "ignored"
        elif self.per_class:
            classes = "per-top" if self.top_class else "per-class"
        else:
            classes = "top"
        return {
            "match": match,
            "threshold": "none" if self.threshold is None else _plain(self.threshold),
            "class": classes,
            "score": "aux" if self.aux_confidence else "class",
            "filter-by": self.filter_by,
            "align": self.align,
        }


def _fields_marked(mark: Mapping[str, str]) -> list[str]:
    return [entry.name for entry in fields(Settings) if entry.metadata == mark]


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise InputError(f"{problem}.")


def key_of(name: str) -> str:
    """A field's name as its option spells it."""
    return "list" if name == "frame_list" else name.replace("_", "-")


def _option(name: str) -> str:
    return f"--{key_of(name)}"


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes"
    if isinstance(value, tuple | list):
        return ",".join(sorted(map(_plain, value)))
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value)


# How to draw the ROC plot.


@dataclass(frozen=True, kw_only=True)
class RocStyle:
    logx: bool = False
    autoscale: bool = False  # fit the Pd axis to the curves, instead of showing 0 to 1
    rangex: tuple[float | None, float | None] | None = None
    rangey: tuple[float | None, float | None] | None = None
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    line_width: float | None = None
    key: tuple[str, ...] = ()  # names for the methods
    key_place: str | None = None  # a matplotlib legend location
    no_key: bool = False
