"""Seeded synthetic scenes, crowded enough that most matches are contested."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

SPECIES = ["cod", "hake", "ling", "ray", "sole", "tope"]


class Box(NamedTuple):
    track: int
    frame: int
    corners: tuple
    scores: dict

    @property
    def top(self):
        return max(self.scores, key=self.scores.get)

    @property
    def score(self):
        return self.scores[self.top]


class Survey(NamedTuple):
    computed: list
    truth: list


def as_csv(boxes):
    return [
        f"{b.track},,{b.frame},{','.join(map(repr, b.corners))},{b.score!r},-1,"
        + ",".join(f"{name},{score!r}" for name, score in b.scores.items())
        + "\n"
        for b in boxes
    ]


def make_survey(seed, animals, frames, room, species=3, row_scores=False, ties=False):
    """Animals drift in a `room` pixels wide. The tracker breaks, swaps, doubles and invents.

    With `ties`, boxes and scores lie on coarse grids, so that many are exactly equal.
    """
    rng = np.random.default_rng(seed)
    names = SPECIES[:species]

    def box(centre, noise):
        corners = np.concatenate([centre - 10, centre + 10]) + rng.normal(0, noise, 4).clip(-7, 7)
        return tuple((np.round(corners / 4) * 4 if ties else corners).tolist())

    def class_scores():
        named = rng.permutation(names)[: rng.integers(1, species + 1)].tolist()
        values = rng.integers(1, 6, species) / 5 if ties else rng.random(species)
        return dict(zip(named, values.tolist(), strict=False))

    truth, computed, track_scores = [], {}, {}
    for animal in range(animals):
        centre, label = rng.uniform(0, room, 2), str(rng.choice(names))
        first, last = sorted(rng.integers(0, frames, 2).tolist())
        followers = rng.integers(0, 3 * animals, rng.integers(0, 4)).tolist()
        is_real = rng.random() < 0.85
        for frame in range(first, last + 1):
            centre = centre + rng.normal(0, 1, 2)
            if is_real and rng.random() < 0.95:
                truth.append(Box(animal, frame, box(centre, 0.3), {label: 1.0}))
            followers = [
                t if rng.random() < 0.9 else int(rng.integers(3 * animals)) for t in followers
            ]
            for track in followers:
                if rng.random() < 0.85:
                    own = track_scores.setdefault(track, class_scores())
                    scores = class_scores() if row_scores else own
                    computed[track, frame] = Box(track, frame, box(centre, 1.8), scores)
    return Survey(list(computed.values()), truth)


def surveys(**fixed):
    drawn = {
        "seed": st.integers(0, 2**32),
        "animals": st.sampled_from([8, 14, 3, 1]),
        "frames": st.sampled_from([20, 8, 1]),
        "room": st.sampled_from([15, 5, 60]),
    }
    given = {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fixed.items()}
    return st.builds(make_survey, **(drawn | given)).filter(_has_a_class_in_common)


def _has_a_class_in_common(survey):
    """Or else the run rightly stops, to ask how their names pair."""
    named = {name for box in survey.computed for name in box.scores}
    return not (named and survey.truth) or not named.isdisjoint(true_classes(survey))


def one_class(survey, name, top_only=False):
    """A class as `--per-class` selects it."""
    computed = [
        box._replace(scores={name: box.scores[name]})
        for box in survey.computed
        if name in box.scores and (box.top == name or not top_only)
    ]
    return Survey(computed, [box for box in survey.truth if box.top == name])


def true_classes(*parts):
    return sorted({box.top for survey in parts for box in survey.truth})
