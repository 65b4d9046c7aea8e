"""Rival readings of a table headed only "count": its numbers may be individuals, or MeanCounts."""

from viame_score.core.steps import Steps
from viame_score.core.tally import Tally
from viame_score.fit.findings import LEAST_GAIN, Doubt
from viame_score.survey.statistics import ERROR, MAXN, OF_VIDEO


def doubt_in(tally: Tally) -> Doubt | None:
    """Each statistic is tried at its own best threshold, since faint boxes swell them unequally."""
    sums = tally["sums"]
    true = sums["a"][sums["label"] == tally.all_label].sum()
    errors = {}
    for name in OF_VIDEO:
        if (table := tally.tables.get(f"{name} steps")) and len(table["score"]):
            _, totals = Steps(table["score"], table["adds"]).running_totals()
            errors[name] = true + totals[:, ERROR].min()
    if MAXN.name not in errors:
        return None
    best, as_read = min(errors, key=errors.__getitem__), errors[MAXN.name]
    if as_read - errors[best] < 2 or 2 * errors[best] > min(as_read, true):
        return None
    return Doubt(
        f"The model miscounts {as_read:,.0f} of the table's {true:,.0f} animals if those are MaxN, "
        f"but only {errors[best]:,.0f} if they are {OF_VIDEO[best].label}.",
        f"Add --statistic {best}; or --statistic maxn if they are MaxN",
        is_stop=as_read >= max(3 * errors[best], errors[best] + LEAST_GAIN),
    )
