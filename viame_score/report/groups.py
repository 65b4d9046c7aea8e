"""The tables, file and picture of `--by`, for every mode."""

from functools import partial
from pathlib import Path

import pandas as pd

from viame_score.core.files import Files
from viame_score.core.metrics import FACT
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.results import Results, Scores, nested
from viame_score.report.presenter import Picture, headline_of, shown_keys
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.wording import threshold_words, with_interval

MOST_CLASSES_DRAWN = 6


def tables(results: Results) -> list[Table]:
    """For each mode of the `results`, its headline in each group, with any intervals."""
    found = []
    for key in _keys(results):
        values = side_by_side(results, key, partial(_headlines, keys=headline_of(results, key)))
        title = f"{MODE_OF_KEY[key].title} by {results.settings.by}"
        if key == "sweep":
            title += ", each tuned alone. To see the one filter's effect on each, use --filter"
        elif MODE_OF_KEY[key].scores_boxes:
            title += f", {threshold_words(results.settings)}"
        found.append(Table(title, values, glossary_of(results, key), is_ordered=True))
    return found


def files(results: Results) -> Files:
    """`groups.csv`: a row for each method, mode, group, class and metric of the `results`."""
    parts = {
        (method.name, key, name): _long(group)
        for method in results.methods
        for key, scores in method.scores.items()
        for name, group in scores.groups.items()
    }
    if parts:
        table = pd.concat(parts, names=["method", "mode", "group"])
        yield Path("groups.csv"), to_csv(table.reset_index())


def pictures(results: Results) -> list[Picture]:
    """The headline of the `results` against the group, and the count bias of the common classes."""
    if not _keys(results):
        return []
    from viame_score.report.plots import counts, groups, images

    draws = []
    for key in _keys(results):
        keys = headline_of(results, key)
        judged = [name for name in keys if glossary_of(results, key)[name].better != FACT]
        draws += [partial(groups.by_group, results, key, name) for name in judged[:3] or keys]
    if "counts" in results.keys and not results.settings.line:
        bias = "frame_bias" if results.is_of_stills else "bias"
        common = counts.class_sizes(results).nlargest(MOST_CLASSES_DRAWN).index
        draws += [partial(groups.by_group, results, "counts", bias, only=n) for n in common]
    caption = f"Results by {results.settings.by}. A bar is a 95% interval."
    return [Picture("groups.png", caption, images.panels(draws, results.signature, wide=True))]


def _keys(results: Results) -> list[str]:
    return [key for key in shown_keys(results) if any(m[key].groups for m in results.methods)]


def _headlines(scores: Scores, keys: list[str]) -> pd.DataFrame:
    rows = {}
    for name, group in scores.groups.items():
        row = rows[name] = {key: group.overall.get(key) for key in keys}
        if group.intervals is not None:
            for key in group.intervals.index.intersection(keys):
                span = group.intervals.loc[key, ["value", "low", "high"]]
                row[key] = with_interval(group.metrics[key], span) or row[key]
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="group"), keys, object)


def _long(scores: Scores) -> pd.DataFrame:
    by_class = {"(all)": scores.overall, **nested(scores.classes)}
    values = {(name, key): value for name, row in by_class.items() for key, value in row.items()}
    table = pd.Series(values, dtype=object).rename_axis(["class", "metric"]).to_frame("value")
    spans = pd.DataFrame(columns=["low", "high"]) if scores.intervals is None else scores.intervals
    ends = pd.concat({"(all)": spans[["low", "high"]].astype(float)}, names=["class", "metric"])
    return table.assign(**ends.reindex(table.index))
