"""How many of the first suspects are errors that were planted in a synthetic truth?

Run `python -m benchmarks.suspects` to print the figures in docs/report.md.
"""

import numpy as np
import pandas as pd

from viame_score import score

ANIMALS, SPECIES, PLANTED, FIRST = 2000, 5, 0.05, 50


def table(animals, species, scores, frames):
    """Each animal has a place of its own, so its left edge names it."""
    rows = pd.DataFrame(
        {"track": animals, "class": [f"species {n}" for n in species], "score": scores}
    )
    rows = rows.loc[rows.index.repeat(frames)]
    return rows.assign(
        frame=rows["track"] % 50 * 20 + rows.groupby(level=0).cumcount(),
        left=rows["track"] * 20,
        right=rows["track"] * 20 + 10,
        top=0,
        bottom=10,
    )


def model(rng, species, frames, is_rash):
    """It finds 90%. A rash one is nearly as sure of its ghosts and wrong names as of the rest."""
    found = np.flatnonzero(rng.random(ANIMALS) < 0.9)
    is_misnamed = rng.random(len(found)) < 0.04
    scores = np.where(
        is_misnamed, rng.beta(4 if is_rash else 3, 3, len(found)), rng.beta(6, 2, len(found))
    )
    ghosts = ANIMALS + rng.permutation(ANIMALS)[:150]
    real = table(found, (species[found] + is_misnamed) % SPECIES, scores, frames)
    false = table(
        ghosts,
        ghosts % SPECIES,
        rng.beta(3, 3 if is_rash else 5, len(ghosts)),
        rng.integers(1, frames + 1, len(ghosts)),
    )
    return pd.concat([real, false])


def trial(seed, frames, models=1, is_rash=False):
    """The share of the first suspects that were planted, and the model's own precision."""
    rng = np.random.default_rng(seed)
    species, planted = (
        rng.integers(SPECIES, size=ANIMALS),
        rng.permutation(ANIMALS)[: int(PLANTED * ANIMALS)],
    )
    deleted, renamed = np.array_split(planted, 2)
    slipped = species.copy()
    slipped[renamed] = (species[renamed] + rng.integers(1, SPECIES, len(renamed))) % SPECIES
    kept = np.setdiff1d(range(ANIMALS), deleted)
    outputs = [model(rng, species, frames, is_rash) for _ in range(models)]

    results = score(outputs, table(kept, slipped[kept], 1, frames))
    first = results.methods[0].listing("suspects")[:FIRST]
    clean = (
        score(outputs[0], table(np.arange(ANIMALS), species, 1, frames)).methods[0].operating_point
    )
    named = clean["detection"].classes[["tp", "fp"]].sum()
    return np.isin(first["left"] // 20, planted).mean(), named["tp"] / named.sum()


if __name__ == "__main__":
    print("| Truth | Models | Precision | Planted, of the first 50 | In the worst of 10 seeds |")
    print("|---" * 5 + "|")
    for name, frames in (("Tracks of 8 boxes", 8), ("Single boxes", 1)):
        for words, *case in (("One", 1, False), ("One, rash", 1, True), ("Two, rash", 2, True)):
            planted, precision = np.array([trial(seed, frames, *case) for seed in range(10)]).T
            shares = (f"{share:.0%}" for share in (precision.mean(), planted.mean(), planted.min()))
            print(f"| {name} | {words} | {' | '.join(shares)} |")
