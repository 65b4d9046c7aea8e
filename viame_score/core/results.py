"""What scoring returns: dataclasses of DataFrames, and their JSON form."""

from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from viame_score.core.arrays import texts
from viame_score.core.metrics import Metrics
from viame_score.core.modes import MODES
from viame_score.core.places import is_path
from viame_score.core.sample import Sample
from viame_score.core.settings import Settings, Survey
from viame_score.core.sums import Sums
from viame_score.core.version import __version__

# The columns of a table of intervals: a method's own, and its difference from the first method.
OWN = ["value", "low", "high"]
DIFFERENCE = ["difference", "difference_low", "difference_high"]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """One mode's metrics for one method.

    An undefined value is None in `overall` and NaN in the tables, which have a column per metric.
    """

    overall: dict[str, Any]
    classes: pd.DataFrame
    sequences: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    intervals: pd.DataFrame | None = None  # 95%, by metric; needs five sequences or still images
    class_intervals: pd.DataFrame | None = None  # likewise, by class and metric
    # By each other method's name: the paired difference from it, by metric.
    differences: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    groups: dict[str, "Scores"] = field(default_factory=dict, repr=False)  # by value of `--by`
    metrics: Metrics = field(repr=False)  # what each key means
    sums: Sums | None = field(default=None, repr=False)  # by sequence
    sample: Sample | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        content = {
            "overall": self.overall,
            "classes": nested(self.classes),
            "sequences": nested(self.sequences),
        }
        if self.intervals is not None:
            content["intervals"] = nested(self.intervals)
        if self.class_intervals is not None:
            content["class_intervals"] = nested(self.class_intervals)
        if self.groups:
            content["groups"] = {name: group.to_dict() for name, group in self.groups.items()}
            for group_content in content["groups"].values():
                del group_content["sequences"]
        return content

    def _repr_html_(self) -> str:
        overall = pd.Series(self.overall, dtype=object).to_frame("overall")
        return _html({"": overall, "By class": self.classes, "95% intervals": self.intervals})


@dataclass(frozen=True)
class Listing:
    """One sequence's rows of `matches.csv` or `switches.csv`."""

    rows: pa.Table
    fps: float | None = None
    has_truths_numbers: bool = True


@dataclass(frozen=True)
class Cut:
    """Which computed boxes some scores are of. Every label that says so is worded from this."""

    threshold: float | None = None
    filter: str | None = None  # the name of DIVE's configuration; "" if it is no file
    chosen_for: str = ""  # if we chose the threshold, what it is best for
    is_moot: bool = False  # every box has one score, so there was nothing to choose

    @classmethod
    def of(cls, settings: Settings) -> "Cut":
        name = Path(settings.filter).name if is_path(settings.filter) else ""
        return cls(settings.threshold, None if settings.filter is None else name)

    @property
    def keeps_every_box(self) -> bool:
        return self.is_moot or (self.threshold is None and self.filter is None)


@dataclass(frozen=True)
class Method:
    """One model's results. Index it by result key or by mode: `method["mot"]`."""

    name: str
    scores: dict[str, Scores]
    frames_paired_by: str = ""
    # "matches" and "switches", by sequence, if they were asked for
    listings: dict[str, dict[str, Listing]] = field(default_factory=dict, repr=False)
    # By sequence. `run.summary.summarize` turns any of them into the scores of those alone.
    tallies: dict[str, Any] = field(default_factory=dict, repr=False)
    survey: Survey = "video"
    cut: Cut = Cut()
    has_tracks: bool = False  # on both sides, so that tracking means something
    # After `all`: the same method as DIVE shows it, with one set of boxes for every mode.
    operating_point: "Method | None" = None
    # By class and "(all)": the hits and the boxes that each score adds, as the threshold falls.
    # An operating point has them below its own threshold too.
    steps: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def threshold(self) -> float | None:
        return self.cut.threshold

    def __getitem__(self, key: str) -> Any:
        return self.scores[MODES[key].key if key in MODES else key]

    def to_dict(self) -> dict[str, Any]:
        """This method as `results.json` holds it."""
        scores = {key: value.to_dict() for key, value in self.scores.items()}
        about = {"name": self.name, "frames_paired_by": self.frames_paired_by}
        content = about | {"survey": self.survey} | scores
        if point := self.operating_point:
            there = {key: value.to_dict() for key, value in point.scores.items()}
            content["operating_point"] = {"threshold": point.threshold, **there}
        return content

    def listing(self, name: str) -> pd.DataFrame:
        """The rows of `matches.csv` or `switches.csv`, for the `name` "matches" or "switches"."""
        parts = self.listings[name]
        rows = pa.concat_tables(part.rows for part in parts.values())
        table = rows.to_pandas(use_threads=False)
        if "partner" in table:  # as floats, which gaps would make them, large ids lose digits
            table["partner"] = pd.Int64Dtype().__from_arrow__(rows["partner"])
        sizes = [len(part.rows) for part in parts.values()]
        table.insert(0, "sequence", np.repeat(texts(parts), sizes))
        return table

    def _repr_html_(self) -> str:
        return _side_by_side([self])


@dataclass(frozen=True)
class Results:
    methods: list[Method]
    notes: list[str]
    signature: str
    settings: Settings
    inputs: list[Path]  # every file that was read
    given: dict[str, str] = field(default_factory=dict)  # what each input was, by its role
    is_overview: bool = False  # `all` was asked for

    @property
    def keys(self) -> list[str]:
        """The result keys that each method has."""
        return list(self.methods[0].scores)

    @property
    def has_operating_point(self) -> bool:
        return self.methods[0].operating_point is not None

    def at_operating_point(self) -> "Results":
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
        """Every defined number, overall and by class, in one dictionary for a logger.

        Keys are like `detection/map` and `detection/cod/ap`, after the method if there are several.
        """
        numbers: dict[str, float] = {}
        for method in self.methods:
            for key, scores in method.scores.items():
                start = f"{method.name}/{key}" if len(self.methods) > 1 else key
                rows = {f"{start}/{name}": row for name, row in nested(scores.classes).items()}
                for path, row in {start: scores.overall, **rows}.items():
                    numbers |= {
                        f"{path}/{k}": v for k, v in row.items() if isinstance(v, int | float)
                    }
        return numbers

    def _repr_html_(self) -> str:
        lines = (f"<p>{escape(line)}</p>" for line in (*self.notes, self.signature))
        return _side_by_side(self.methods) + "".join(lines)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a `table` as plain Python values, with None for NaN."""
    cells, keys = table.to_numpy(object, copy=True), table.columns.tolist()
    cells[pd.isna(cells)] = None
    for column in np.flatnonzero(table.dtypes.map(pd.api.types.is_object_dtype)):
        cells[:, column] = texts(map(_plain, cells[:, column]))
    return [dict(zip(keys, row, strict=True)) for row in cells.tolist()]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def nested(table: pd.DataFrame) -> dict[str, Any]:
    """A `table` as dictionaries, one inside another for each level of its index."""
    tree: dict[str, Any] = {}
    for key, row in zip(table.index.tolist(), records(table), strict=True):
        *outer, inner = key if isinstance(key, tuple) else (key,)
        branch = tree
        for name in outer:
            branch = branch.setdefault(name, {})
        branch[inner] = row
    return tree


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
