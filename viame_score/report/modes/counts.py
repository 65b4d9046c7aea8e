"""The tables and files of `counts`."""

from functools import partial
from pathlib import Path

from ...results import Results
from ...settings import Settings
from .. import terminal
from ..files import Files
from ..spreadsheet import to_csv
from ..tables import Table, by_class, by_method, every_row, side_by_side, summary

KEY = "counts"
METRICS = (
    "exact", "within_one", "bias", "mae", "rmse", "acv", "presence_tp", "presence_fp",
    "presence_fn", "frame_bias", "frame_mae",
)  # fmt: skip
ADVICE = (
    "Every box is counted, however unsure. To choose thresholds by their counts, run "
    "sweep --filter-estimator count, and give its dive.config.json to --filter."
)


def tables(results: Results) -> list[Table | str]:
    settings = results.settings
    metrics = METRICS[:-2] if settings.truth_is_counts else METRICS
    advice = [] if settings.filter or settings.threshold is not None else [ADVICE]
    return [
        summary(results, KEY, f"Counted: MaxN by sequence and class, {kept(settings)}", metrics),
        *map(terminal.paragraph, advice),
        *by_class(results, KEY, metrics),
        *_by_sequence(results),
    ]


def files(results: Results) -> Files:
    table = by_method(results, KEY, lambda scores: scores.sequences)
    yield Path("counts.csv"), to_csv(table.reset_index())
    yield Path("count_errors.csv"), to_csv(every_row(results, KEY, lambda s: s.by_sequence))
    yield Path("counts.png"), _picture(results)


def _picture(results: Results) -> bytes:
    from ..plots import counts, style

    panels = style.in_panels(counts.class_sizes(results), len(results.methods))
    draws = [partial(counts.count_scatter, results, classes=names) for names in panels]
    return style.png(*draws)


def kept(settings: Settings) -> str:
    """The threshold, in words."""
    parts = [f"at threshold {settings.threshold:g}"] if settings.threshold is not None else []
    parts += [f"under the filter {Path(settings.filter).name}"] if settings.filter else []
    return " and ".join(parts) or "with no threshold"


def _by_sequence(results: Results) -> list[Table]:
    values = side_by_side(results, KEY, lambda scores: scores.sequences).dropna(axis=1, how="all")
    if values.empty:
        return []
    values.insert(0, "maxn_error", values["computed_maxn"] - values["truth_maxn"])
    return [Table("By sequence, worst first", values).worst_first()]
