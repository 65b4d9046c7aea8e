"""How often do corrected totals' 95% intervals hold the true total, in synthetic surveys?

Run `python -m benchmarks.coverage` to print the table in docs/metrics.md.
"""

from typing import NamedTuple

import numpy as np

from viame_score.survey import ground
from viame_score.survey.estimates import (
    Read,
    Total,
    corrected,
    effective_sample_size,
    on_the_ground,
)
from viame_score.survey.sampling import allocate, draw, inclusion_probabilities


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
    sizes = allocate(
        np.bincount(stratum, inclusion_probabilities(weighed, size)), np.bincount(stratum), size
    )
    strata = [np.flatnonzero(stratum == number) for number in range(len(sizes))]
    chance = [
        inclusion_probabilities(weighed[units], own)
        for units, own in zip(strata, sizes, strict=True)
    ]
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


def beds(rng):
    """Three beds of 16 transects of 40 images. Each bed's mean is known, and so its true total."""
    means, wholes = np.array([0.3, 1.5, 4]), np.array([4e6, 1e6, 2e5])
    transect = np.repeat(np.arange(48), 40)
    density = rng.gamma(2, np.repeat(means, 16) / 2)[transect] * rng.gamma(0.5, 2, len(transect))
    true = rng.poisson(density)
    model = rng.binomial(true, rng.uniform(0.5, 0.95, 48)[transect]) + rng.poisson(0.1, len(true))
    return true, model, transect, transect // 16, wholes, means @ wholes


def run_of_fish(rng):
    """Ten minutes of each hour, for three weeks. The true total is of all the minutes."""
    week = np.repeat(np.arange(3), 168)
    hourly = rng.gamma(1, np.array([2, 12, 5])[week])
    every = rng.poisson(hourly[:, None] * rng.gamma(3, 1 / 3, (len(week), 6)))
    true = every[:, 0]
    model = rng.binomial(true, 0.9 / (1 + 0.01 * true)) + rng.poisson(0.2, len(true))
    return true, model, np.arange(len(week)), week, np.full(3, 168 * 6), every.sum()


# Each survey, how many units are read, and whether those are whole transects.
ON_THE_GROUND = {
    "Beds, reading 200 images": (beds, 200, False),
    "Beds, reading 30 transects": (beds, 30, True),
    "A run, reading 100 clips": (run_of_fish, 100, False),
}


def ground_trial(survey, size, by_transect, repeats, seed=0):
    """The share of intervals that hold the true total on the ground, and their usual width."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(repeats):
        true, model, transect, stratum, wholes, truth = survey(rng)
        area, own_stratum = (
            np.bincount(transect),
            stratum[np.unique(transect, return_index=True)[1]],
        )
        if by_transect:
            true, model = np.bincount(transect, true), np.bincount(transect, model)
            transect, stratum = np.arange(len(area)), own_stratum
        sizes = allocate(
            np.bincount(stratum, inclusion_probabilities(model, size)), np.bincount(stratum), size
        )
        count, imaged = np.zeros(len(area)), []
        for number, own_size in enumerate(sizes):
            units = np.flatnonzero(stratum == number)
            probability = inclusion_probabilities(model[units], own_size)
            drawn = draw(probability, rng)
            read = Read(true[units[drawn]], model[units[drawn]], probability[drawn])
            imaged.append(corrected(read, len(units), model[units].sum()))
            count += ground.by_transect(
                transect[units], model[units], drawn, read.true, read.probability, len(area)
            )
        strata = [np.flatnonzero(own_stratum == number) for number in range(len(wholes))]
        total = on_the_ground(count, area, wholes[own_stratum], strata, Total.of_strata(imaged))
        rows.append([total.low <= truth <= total.high, total.margin / truth])
    held, width = np.array(rows).T
    return held.mean(), np.median(width)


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
    print("\n| On the ground | Held | Width |\n|---|---|---|")
    for name, design in ON_THE_GROUND.items():
        print("| {} | {:.1%} | ±{:.1%} |".format(name, *ground_trial(*design, repeats=2000)))
