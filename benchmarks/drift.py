"""How often does the ratio's interval hold, and the test for drift cry wolf, in synthetic surveys?

Run `python -m benchmarks.drift` to print the table in docs/metrics.md.
"""

import numpy as np

from viame_score.survey.ratios import drift, ratios

# Each year's mean count in a video, and the share of the animals that the model counts.
YEARS = {
    "Nothing changes": [(5, 0.7), (5, 0.7)],
    "Abundance triples": [(5, 0.7), (15, 0.7)],
    "A scarce species triples": [(1, 0.7), (3, 0.7)],
    "The ratio falls from 0.9 to 0.55": [(5, 0.9), (5, 0.55)],
}
CLUMPING = 2  # the shape of the negative binomial
STEADINESS = 20  # of the share from one video to the next: the sum of a beta's two parameters


def year(rng, videos, mean, share):
    true = rng.poisson(rng.gamma(CLUMPING, mean / CLUMPING, videos))
    seen = rng.binomial(true, rng.beta(STEADINESS * share, STEADINESS * (1 - share), videos))
    return ratios(np.arange(videos), np.zeros(videos, int), true, seen, ["fish"])


def trial(years, videos, draws=4_000):
    """The shares of surveys that were tested and that showed drift, and of intervals that held."""
    rng, p_values, held = np.random.default_rng(0), [], []
    for _ in range(draws):
        found = [year(rng, videos, *own) for own in years]
        p_values += drift(found).values()
        for own, (_, share) in zip(found, years, strict=True):
            held += [low <= share <= high for low, high in (r.interval for r in own.values())]
    return (
        len(p_values) / draws,
        np.mean(np.array(p_values) < 0.05),
        np.mean(held),
    )


if __name__ == "__main__":
    print("| Between two years | Videos a year | Tested | Drift found | Intervals held |")
    print("|---|--:|--:|--:|--:|")
    for name, years in YEARS.items():
        for videos in (8, 30):
            print(
                f"| {name} | {videos} |", " | ".join(f"{x:.0%}" for x in trial(years, videos)), "|"
            )
