"""How often do corrected totals' 95% intervals hold the true total, in synthetic surveys?

Run `python -m benchmarks.coverage` to print the table in docs/metrics.md.
"""

from typing import NamedTuple

import numpy as np

from viame_score.scorers.estimate import Read, chances, corrected, draw, effective_sample_size


class Population(NamedTuple):
    units: int
    occupied: float  # the share of units that may hold animals
    mean: float  # animals in those
    shape: float  # of the negative binomial; lower is more clumped
    sight: float  # the chance that the model sees a lone animal
    crowding: float  # each other animal in view takes away this share of that
    ghosts: float  # false alarms in a unit

    def counts(self, rng):
        """The true count and the model's, in each unit."""
        density = rng.gamma(self.shape, self.mean / self.shape, self.units)
        true = rng.poisson(density * (rng.random(self.units) < self.occupied))
        seen = rng.binomial(true, self.sight / (1 + self.crowding * true))
        return true, seen + rng.poisson(self.ghosts, self.units)


POPULATIONS = {
    "Dense": Population(20_000, 0.6, 5, 1.5, 0.85, 0, 0.1),
    "Sparse": Population(20_000, 0.07, 3, 2, 0.9, 0, 0.06),
    "Schooling": Population(2_000, 0.7, 8, 0.35, 0.92, 0.004, 0.1),
}


class Trial(NamedTuple):
    raw_error: float  # of the model's own total, as a share of the true one
    coverage: float  # among the samples that have an interval
    with_interval: float
    bias: float  # as a share of the true total
    spread: float  # the standard deviation of one sample's total, likewise
    worth: float  # of each unit read: the median


def trial(population, evenly, repeats, size=200, seed=0):
    """Draw `size` units of a `population` so many times, `evenly` or as `sample` does."""
    rng = np.random.default_rng(seed)
    true, model = population.counts(rng)
    probability = chances(np.zeros(len(model)) if evenly else model, size)
    rows = []
    for _ in range(repeats):
        drawn = draw(probability, rng)
        read = Read(true[drawn], model[drawn], probability[drawn])
        total = corrected(read, len(true), model.sum())
        rows.append(
            [
                total.value,
                total.low,
                total.high,
                effective_sample_size(read, len(true), total) / size,
            ]
        )
    value, low, high, gain = np.array(rows).T
    error, has_interval = value / true.sum() - 1, ~np.isnan(low)
    return Trial(
        raw_error=model.sum() / true.sum() - 1,
        coverage=((low <= true.sum()) & (true.sum() <= high))[has_interval].mean(),
        with_interval=has_interval.mean(),
        bias=error.mean(),
        spread=error.std(),
        worth=np.nanmedian(gain),
    )


if __name__ == "__main__":
    print("| Survey | Model's error | Drawn | Had an interval | Held | Spread | Bias | Worth |")
    print("|---" * 8 + "|")
    for name, population in POPULATIONS.items():
        for evenly in (False, True):
            found = trial(population, evenly, repeats=2000)
            print(
                f"| {name} | {found.raw_error:+.0%} | {'Evenly' if evenly else 'By `sample`'} "
                f"| {found.with_interval:.0%} | {found.coverage:.1%} "
                f"| {found.spread:.1%} | {found.bias:+.1%} | {found.worth:.0f} |"
            )
