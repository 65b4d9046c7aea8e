"""What scoring returns: dataclasses of DataFrames, and their JSON form."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from viame_score.core.account import Account
from viame_score.core.arrays import Array, Floats, Ints, Mask
from viame_score.core.choices import Survey
from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import is_path
from viame_score.core.metrics import Metrics, Sample
from viame_score.core.modes import MODES
from viame_score.core.names import EVERYTHING
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums
from viame_score.core.version import __version__

if TYPE_CHECKING:
    from viame_score.scorers.counts import CountScores
    from viame_score.scorers.detection.scorer import DetectionScores
    from viame_score.scorers.kwant import KwantScores
    from viame_score.scorers.roc import RocScores
    from viame_score.scorers.sweep.scorer import SweepScores
    from viame_score.survey.estimates import EstimateScores


@dataclass(frozen=True)
class Figures:
    """
    >>> figures = Figures({"class": ["cod", "ray"]}, {"ap": np.array([0.5, np.nan])})
    >>> figures.nested()
    {'cod': {'ap': 0.5}, 'ray': {'ap': None}}
    """

    index: Mapping[str, Sequence[str] | Array] = field(default_factory=lambda: {"class": []})
    columns: Mapping[str, Array] = field(default_factory=dict)
    whole: Collection[str] = ()  # columns of floats that are whole numbers, or else undefined

    @classmethod
    def of(cls, table: pd.DataFrame) -> Figures:
        index = {str(n): table.index.get_level_values(n).tolist() for n in table.index.names}
        return cls(index, {key: column.to_numpy() for key, column in table.items()})

    def with_columns(self, columns: Mapping[str, Array]) -> Figures:
        return replace(self, columns=columns)

    @cached_property
    def frame(self) -> pd.DataFrame:
        levels = [pd.Index(list(names), name=level) for level, names in self.index.items()]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        return pd.DataFrame(dict(self.columns), index).astype(dict.fromkeys(self.whole, "Int64"))

    def nested(self) -> dict[str, Any]:
        """The rows as dictionaries, one inside another for each level of the index."""
        rows = records(self.columns, self.whole) or [{} for _ in next(iter(self.index.values()))]
        *outer, inner = self.index.values()
        if not outer:
            return dict(zip(inner, rows, strict=True))
        tree: dict[str, Any] = {}
        for branch, name, row in zip(outer[0], inner, rows, strict=True):
            tree.setdefault(branch, {})[name] = row
        return tree


def records(table: Any, whole: Collection[str] = ()) -> list[dict[str, Any]]:
    """The rows of named columns or of a DataFrame, as plain Python values with None for NaN."""
    keys = list(table)
    columns = [_plain(np.asarray(table[key]), key in whole) for key in keys]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def nested(table: pd.DataFrame) -> dict[str, Any]:
    return Figures.of(table).nested()


def _plain(column: Array, is_whole: bool) -> list[Any]:
    if column.dtype.kind in "iub":
        return column.tolist()
    if column.dtype.kind != "f":
        values = (value.item() if isinstance(value, np.generic) else value for value in column)
        return [None if pd.isna(value) else value for value in values]
    if is_whole:
        return [int(value) if value == value else None for value in column.tolist()]
    return [value if value == value else None for value in column.tolist()]


# The columns of a table of intervals: a method's own, and its difference from the first method.
OWN = ["value", "low", "high"]
DIFFERENCE = ["difference", "difference_low", "difference_high"]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One mode's metrics for one method.

    An undefined value is None in `overall` and NaN in the tables, which have a column per metric.

    Attributes:
        overall: Each metric by its key, as docs/metrics.md lists them.
        classes: A row for each class.
        sequences: A row for each video, or each file of still images.
        intervals: A row for each resampled metric, with its 95% interval.
        groups: Under the setting `by`, the scores of each group.
    """

    overall: dict[str, Any]
    class_figures: Figures = field(default_factory=Figures, repr=False)
    sequence_figures: Figures = field(default_factory=lambda: Figures({"sequence": []}), repr=False)
    notes: list[str] = field(default_factory=list)
    groups: dict[str, Scores] = field(default_factory=dict, repr=False)  # by value of `--by`
    metrics: Metrics = field(default_factory=Metrics, repr=False)  # what each key means
    totals: Sums = field(default_factory=dict, repr=False)  # by class, and then over them all
    sample: Sample | None = field(default=None, repr=False)
    # 95% intervals, which need five sequences or still images: by metric, and by class and metric.
    interval_figures: Figures | None = field(default=None, repr=False)
    class_interval_figures: Figures | None = field(default=None, repr=False)
    # By each other method's name: the paired difference from it, by metric.
    differences: dict[str, Figures] = field(default_factory=dict, repr=False)
    # If a stock scorer ran: its name with its version, and by class the keys that it computed.
    stock_scorer: str = ""
    stock_keys: dict[str, list[str]] = field(default_factory=dict, repr=False)
    stock_input: Any = field(default=None, repr=False)  # for `verify`: its tally and context

    @property
    def classes(self) -> pd.DataFrame:
        return self.class_figures.frame

    @property
    def sequences(self) -> pd.DataFrame:
        return self.sequence_figures.frame

    @property
    def intervals(self) -> pd.DataFrame | None:
        return self.interval_figures.frame if self.interval_figures else None

    @property
    def class_intervals(self) -> pd.DataFrame | None:
        return self.class_interval_figures.frame if self.class_interval_figures else None

    @property
    def class_sizes(self) -> dict[str, float]:
        """How many of each class the truth has."""
        return dict(
            zip(self.class_figures.index["class"], self.totals.get("truth", ()), strict=False)
        )

    def with_values(self, values: Mapping[str, Mapping[str, Any]]) -> Self:
        """These scores with some values replaced, which are by class or "(all)" and then by key."""
        columns = {key: column.copy() for key, column in self.class_figures.columns.items()}
        for row, name in enumerate(self.class_figures.index["class"]):
            for key, value in values.get(name, {}).items():
                columns[key][row] = np.nan if value is None else value
        overall = self.overall | dict(values.get(EVERYTHING, {}))
        return replace(
            self, overall=overall, class_figures=self.class_figures.with_columns(columns)
        )

    def with_groups(self, groups: Mapping[str, Any]) -> Self:
        return replace(self, groups=dict(groups))

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        content = {"overall": self.overall, "classes": self.class_figures.nested()}
        if by_sequence:
            content["sequences"] = self.sequence_figures.nested()
        if self.interval_figures:
            content["intervals"] = self.interval_figures.nested()
        if self.class_interval_figures:
            content["class_intervals"] = self.class_interval_figures.nested()
        if self.groups:
            content["groups"] = {name: group.to_dict(False) for name, group in self.groups.items()}
        return content

    def _repr_html_(self) -> str:
        overall = pd.Series(self.overall, dtype=object).to_frame("overall")
        return _html({"": overall, "By class": self.classes, "95% intervals": self.intervals})


@dataclass(frozen=True)
class Listing:
    """The rows of `matches.csv` or `switches.csv`, in the order of their sequences."""

    rows: pa.Table
    sequences: list[str]
    fps: Floats  # of each; NaN if it is not known
    in_fractions: Mask  # whether each one's boxes are fractions of its images
    row_counts: Ints
    notes: Sequence[str] = ()

    def rows_of(self, sequence: int) -> pa.Table:
        return self.rows.slice(self.row_counts[:sequence].sum(), self.row_counts[sequence])


@dataclass(frozen=True)
class Cut:
    """Which computed boxes some scores are of. Every label that says so is worded from this."""

    threshold: float | None = None
    filter: str | None = None  # the name of DIVE's configuration; "" if it is no file
    chosen_for: str = ""  # if we chose the threshold, what it is best for
    is_moot: bool = False  # every box has one score, so there was nothing to choose

    @classmethod
    def of(cls, settings: Settings) -> Cut:
        name = Path(settings.filter).name if is_path(settings.filter) else ""
        return cls(settings.threshold, None if settings.filter is None else name)

    @property
    def keeps_every_box(self) -> bool:
        return self.is_moot or (self.threshold is None and self.filter is None)


@dataclass(frozen=True)
class Best:
    """A metric at the threshold that is best for it."""

    mode: str  # as a result key
    key: str
    value: float
    threshold: float


@dataclass(frozen=True)
class Method:
    """One model's results, with an attribute for each mode that ran, such as `method.mot`.

    Attributes:
        name: Of its file or folder.
        operating_point: After `all`, the same method at the threshold that was given or chosen.
        inputs: For "truth" and "computed", the account of what was read, scored and left out.
    """

    name: str
    scores: dict[str, Scores]
    frames_paired_by: str = ""
    listings: dict[str, Listing] = field(default_factory=dict, repr=False)  # "matches", "switches"
    group_of: dict[str, str] = field(default_factory=dict, repr=False)  # by sequence, under `--by`
    survey: Survey = "video"
    cut: Cut = Cut()
    sequence_count: int = 0
    has_tracks: bool = False  # on both sides, so that tracking means something
    inputs: Mapping[str, Account] = field(default_factory=dict, repr=False)  # by side
    # After `all`: the same method as DIVE shows it, with one set of boxes for every mode.
    operating_point: Method | None = None
    # By class and "(all)": the hits and the boxes that each score adds, as the threshold falls.
    # An operating point has them below its own threshold too.
    steps: Mapping[str, Any] = field(default_factory=dict, repr=False)
    found_below: int = 0  # of an operating point's misses, those that a box below its cut is on
    # Makes the rows of `suspects.csv`. They are of the truth, so all methods share them.
    find_suspects: Callable[[], pd.DataFrame] | None = field(default=None, repr=False)
    best: Best | None = None  # where a threshold was given: how it does at its own best one

    @property
    def threshold(self) -> float | None:
        return self.cut.threshold

    @property
    def detection(self) -> DetectionScores:
        return self._of_mode("detection")

    @property
    def roc(self) -> RocScores:
        return self._of_mode("roc")

    @property
    def mot(self) -> Scores:
        return self._of_mode("mot")

    @property
    def kwant(self) -> KwantScores:
        return self._of_mode("kwant")

    @property
    def hota(self) -> Scores:
        return self._of_mode("hota")

    @property
    def counts(self) -> CountScores:
        return self._of_mode("counts")

    @property
    def sweep(self) -> SweepScores:
        return self._of_mode("sweep")

    @property
    def estimate(self) -> EstimateScores:
        return self._of_mode("estimate")

    @property
    def clearmot(self) -> Scores:
        return self._of_mode("clearmot")

    def _of_mode(self, key: str) -> Any:
        if key not in self.scores:
            raise AttributeError(
                f"These results have no {key}; they have {', '.join(self.scores)}."
            )
        return self.scores[key]

    def __getitem__(self, key: str) -> Scores:
        """A mode's scores by its name or key. Its attribute, such as `counts`, has a finer type."""
        return self.scores[MODES[key].key if key in MODES else key]

    def of_kind[Kind: Scores](self, kind: type[Kind]) -> Kind:
        """The scores of a mode that has a class of its own, and no attribute here."""
        return next(scores for scores in self.scores.values() if type(scores) is kind)

    def to_dict(self) -> dict[str, Any]:
        """This method as `results.json` holds it."""
        scores = {key: value.to_dict() for key, value in self.scores.items()}
        about = {"name": self.name, "frames_paired_by": self.frames_paired_by}
        content = about | {"survey": self.survey, "inputs": self._accounts()} | scores
        if point := self.operating_point:
            there = {
                key: scores[key] if value is self.scores[key] else value.to_dict()
                for key, value in point.scores.items()
            }
            content["operating_point"] = {
                "threshold": point.threshold,
                "inputs": point._accounts(),
                **there,
            }
        return content

    def _accounts(self) -> dict[str, Any]:
        return {side: account.to_dict() for side, account in self.inputs.items()}

    def listing(self, name: str) -> pd.DataFrame:
        """The errors one by one.

        Args:
            name: "matches" for each box's outcome, "switches" for each change of id, or "suspects"
                for the tracks that the truth most likely lacks or misnames.
        """
        if name == "suspects" and self.find_suspects:
            return self.find_suspects()
        if name not in self.listings:
            raise InputError(
                f"These results have no listing {quoted(name)}. The modes prc and all give "
                "'matches' and 'suspects', and mot and all give 'switches', unless review is False."
            )
        rows = self.listings[name].rows
        table = rows.to_pandas(use_threads=False).astype({"sequence": str})
        if "partner" in table:  # as floats, which gaps would make them, large ids lose digits
            table["partner"] = pd.Int64Dtype().__from_arrow__(rows["partner"])
        return table

    def _repr_html_(self) -> str:
        return _side_by_side([self])


@dataclass(frozen=True)
class Results:
    """What `score` gives. Index it by a method's name: `results["new"].detection.overall`.

    Attributes:
        methods: Each model's results, in the order given.
        notes: What may have been meant otherwise in the input.
        signature: The settings on one line, to quote beside any figure.
    """

    methods: list[Method]
    notes: list[str]
    signature: str
    settings: Settings
    paths_read: list[Path]  # every file that was read, and every folder that was given
    given: dict[str, str] = field(default_factory=dict)  # what each input was, by its role
    options: Mapping[str, Any] | None = field(default=None, repr=False)  # for settings.toml
    filter_thresholds: Mapping[str, float] = field(default_factory=dict, repr=False)  # by class
    is_overview: bool = False  # `all` was asked for
    has_truth: bool = True  # if not, they are a season's counts
    is_of_itself: bool = False  # one file or folder was given on both sides
    is_for_review: bool = False  # its listings are to be written, and not only kept

    def __getitem__(self, name: str) -> Method:
        return {method.name: method for method in self.methods}[name]

    @property
    def keys(self) -> list[str]:
        """The result keys that each method has."""
        return list(self.methods[0].scores)

    @property
    def has_operating_point(self) -> bool:
        return self.methods[0].operating_point is not None

    def at_operating_point(self) -> Results:
        """Each method at its own operating point; or these results, if they have none."""
        return replace(self, methods=[method.operating_point or method for method in self.methods])

    @property
    def keeps_every_box(self) -> bool:
        return all(method.cut.keeps_every_box for method in self.methods)

    @property
    def is_of_stills(self) -> bool:
        return self.methods[0].survey == "stills"

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        return {
            "version": __version__,
            "signature": self.signature,
            "notes": self.notes,
            "methods": [method.to_dict() for method in self.methods],
        }

    def flat(self) -> dict[str, float]:
        """Every number, overall and by true class, in one dictionary for a logger.

        Keys are like `detection/map`, `detection/cod/ap` and `operating_point/detection/recall`,
        after the method if there are several. They do not depend on what a model finds, so an
        undefined value is NaN.
        """
        rows: dict[str, dict[str, Any]] = {}
        for method in self.methods:
            start = f"{method.name}/" if len(self.methods) > 1 else ""
            parts = {start: method}
            if point := method.operating_point:
                parts[f"{start}operating_point/"] = point
                rows[f"{start}operating_point"] = {"threshold": point.threshold}
            for path, part in parts.items():
                for key, scores in part.scores.items():
                    rows[path + key], sizes = scores.overall, scores.class_sizes
                    for name, row in scores.class_figures.nested().items():
                        if sizes.get(name, 1) or not self.has_truth or key in ("sweep", "estimate"):
                            rows[f"{path}{key}/{name}"] = row
        return {
            f"{path}/{key}": np.nan if value is None else value
            for path, row in rows.items()
            for key, value in row.items()
            if isinstance(value, int | float | None)
        }

    def _repr_html_(self) -> str:
        lines = (f"<p>{escape(line)}</p>" for line in (*self.notes, self.signature))
        return _side_by_side(self.methods) + "".join(lines)


def _side_by_side(methods: list[Method]) -> str:
    """For a notebook: each mode's overall metrics, with a column for each method."""
    return _html(
        {
            key: pd.DataFrame({m.name: m[key].overall for m in methods}, dtype=object)
            for key in methods[0].scores
        }
    )


def _html(tables: dict[str, pd.DataFrame | None]) -> str:
    def shown(value: Any) -> str:
        if pd.isna(value):
            return "n/a"
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    return "".join(
        f"<h4>{title}</h4>{table.map(shown).to_html()}"
        for title, table in tables.items()
        if table is not None and len(table)
    )
