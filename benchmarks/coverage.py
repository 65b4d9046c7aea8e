"""How often do corrected totals' 95% intervals hold the true total, in synthetic surveys?

Run `python -m benchmarks.coverage` to print the table in docs/metrics.md.
"""

from typing import NamedTuple

import numpy as np

from viame_score.survey.estimates import Read, Total, corrected, effective_sample_size
from viame_score.survey.sampling import allocate, chances, draw


class Population(NamedTuple):
    units: int
    occupied: float  # the share of units that may hold animals
    mean: float  # animals in those
    shape: float  # of the negative binomial; lower is more clumped
    sight: float  # the chance that the model sees a lone animal
    crowding: float  # each other animal in view takes away this share of that
    ghosts: float  # false alarms in a unit

    def counts(self, rng):
        """The true count, the model's, and the stratum of each unit."""
        density = rng.gamma(self.shape, self.mean / self.shape, self.units)
        true = rng.poisson(density * (rng.random(self.units) < self.occupied))
        seen = rng.binomial(true, self.sight / (1 + self.crowding * true))
        return true, seen + rng.poisson(self.ghosts, self.units), np.zeros(self.units, int)


class Transects(NamedTuple):
    """Each has its own density and its own recall, and is read whole."""

    units: int
    images: int  # in each
    shape: float  # of the transects' densities; lower is more uneven

    def counts(self, rng):
        density = rng.gamma(self.shape, 1 / self.shape, (self.units, 1))
        true = rng.poisson(density * rng.gamma(0.5, 2, (self.units, self.images)))
        seen = rng.binomial(true, rng.uniform(0.5, 0.95, (self.units, 1)))
        model = seen + rng.poisson(0.1, true.shape)
        return true.sum(axis=1), model.sum(axis=1), np.zeros(self.units, int)


class Strata(NamedTuple):
    parts: list[Population]

    def counts(self, rng):
        true, model, _ = np.hstack([part.counts(rng) for part in self.parts])
        return true, model, np.repeat(range(len(self.parts)), [part.units for part in self.parts])


POPULATIONS = {
    "Dense": Population(20_000, 0.6, 5, 1.5, 0.85, 0, 0.1),
    "Sparse": Population(20_000, 0.07, 3, 2, 0.9, 0, 0.06),
    "Schooling": Population(2_000, 0.7, 8, 0.35, 0.92, 0.004, 0.1),
    "Transects": Transects(60, 50, 2),
    "Patchy transects": Transects(60, 50, 0.7),
    "Uneven strata": Strata(
        [
            Population(15_000, 0.1, 2, 2, 0.9, 0, 0.05),
            Population(2_000, 0.6, 5, 1.5, 0.7, 0, 0.1),
            Population(300, 0.9, 20, 1, 0.5, 0.004, 0.1),
        ]
    ),
}


class Trial(NamedTuple):
    raw_error: float  # of the model's own total, as a share of the true one
    coverage: float  # among the samples that have an interval
    with_interval: float
    width: float  # of the interval, each way, as a share of the true total: the median
    bias: float  # as a share of the true total
    spread: float  # the standard deviation of one sample's total, likewise
    worth: float  # of each unit read: the median


def trial(population, evenly, repeats, seed=0):
    """Draw 200 units or 15 transects so many times: `evenly`, or as `sample` does."""
    rng, size = np.random.default_rng(seed), 15 if isinstance(population, Transects) else 200
    true, model, stratum = population.counts(rng)
    weighed = np.zeros(len(model)) if evenly else model
    sizes = allocate(np.bincount(stratum, chances(weighed, size)), np.bincount(stratum), size)
    strata = [np.flatnonzero(stratum == number) for number in range(len(sizes))]
    chance = [chances(weighed[units], own) for units, own in zip(strata, sizes, strict=True)]
    rows = []
    for _ in range(repeats):
        reads, totals = [], []
        for units, probability in zip(strata, chance, strict=True):
            drawn = draw(probability, rng)
            reads.append(Read(true[units[drawn]], model[units[drawn]], probability[drawn]))
            totals.append(corrected(reads[-1], len(units), model[units].sum()))
        total = Total.of_strata(totals)
        worth = effective_sample_size(Read.join(reads), len(true), total) / size
        rows.append([total.value, total.low, total.high, worth])
    value, low, high, gain = np.array(rows).T
    error, has_interval = value / true.sum() - 1, ~np.isnan(low)
    return Trial(
        raw_error=model.sum() / true.sum() - 1,
        coverage=((low <= true.sum()) & (true.sum() <= high))[has_interval].mean(),
        with_interval=has_interval.mean(),
        width=np.nanmedian(high - low) / 2 / true.sum(),
        bias=error.mean(),
        spread=error.std(),
        worth=np.nanmedian(gain),
    )


if __name__ == "__main__":
    print(
        "| Survey | Model's error | Drawn | Had an interval | Held | Width | Spread | Bias | "
        "Worth |"
    )
    print("|---" * 9 + "|")
    for name, population in POPULATIONS.items():
        for evenly in (False, True):
            found = trial(population, evenly, repeats=2000)
            print(
                f"| {name} | {found.raw_error:+.0%} | {'Evenly' if evenly else 'By `sample`'} "
                f"| {found.with_interval:.0%} | {found.coverage:.1%} "
                f"| ±{found.width:.1%} | {found.spread:.1%} | {found.bias:+.1%} | "
                f"{found.worth:.0f} |"
            )
