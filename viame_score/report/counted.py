"""What the plots of counts draw, in a file or on the page."""

import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.results import Method, Results
from viame_score.report.tables import by_method


def counted_thing(results: Results) -> str:
    """What a mark of the `results` stands for."""
    if results.settings.line:
        return "passages"
    return "count" if results.is_of_stills else "MaxN"


def count_pairs(results: Results, method: Method, name: str) -> Floats:
    """The true and computed counts of a `method` of the `results`, for the class with this
    `name`.
    """
    return method["counts"].pairs(name, ("right", "left") if results.settings.line else ("maxn",))


def class_sizes(results: Results) -> pd.Series:
    """How common each class of the `results` is: by its true total, or the videos that have it."""
    table = by_method(results, "counts", lambda scores: scores.classes)
    table = table[table["n"] > 0]
    true = table["truth_total"] if results.is_of_stills else table["n"] - table["presence_fp"]
    # Among equals, the one that the model reports more often.
    sizes = true.astype(float) + table["n"] / (table["n"].max() + 1)
    return sizes.groupby(level="class").max()
