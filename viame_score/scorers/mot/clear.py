"""The adapter to motmetrics, whose accumulator decides every contested CLEAR match."""

from dataclasses import dataclass

import numpy as np
from motmetrics import MOTAccumulator

from ... import limits
from ...columns import Columns, Ints, Mask, count_of, dense, lookup, rank_in_run, run_starts
from ..graph import batches, components
from .links import Links

# An update's time is a fixed cost plus the square of its boxes; this size balances them.
LINKS_PER_UPDATE = 100
_ADVICE = "Raise --iou-thresh or --threshold, or split the files."


@dataclass(frozen=True)
class Changes(Columns):
    """What each match changed, in motmetrics' terms."""

    previous: Ints  # the truth track's match before this one; -1 if none
    switch: Mask  # the animal changed id
    ascend: Mask  # ... to an id never matched before
    transfer: Mask  # the id changed animal
    migrate: Mask  # ... to an animal never matched before


def match(links: Links, place: str) -> Mask:
    """Which links CLEAR takes. A link without a rival always matches."""
    clump, rivalled = links.clumps()
    if not rivalled.any():
        return ~rivalled
    origin = links.first_of_run(clump)
    fresh = np.flatnonzero(origin == np.arange(len(links)))
    # The accumulator must also see the match that each animal had going into a contest.
    by_track = fresh[np.argsort(links.truth_track[fresh], kind="stable")]
    leads_in = np.roll(rivalled[by_track] & ~run_starts(links.truth_track[by_track]), -1)
    given = np.sort(by_track[rivalled[by_track] | leads_in])
    limits.enforce(len(given), limits.CONTESTED_PAIRS, "contested pairs", place, _ADVICE)

    matched = ~rivalled
    matched[given] = _accumulate(links[given], clump[given], place)
    return matched[origin]


def changes(matches: Links) -> Changes:
    true, found = matches.truth_track, matches.computed_track
    previous = _previous(true)
    is_first = previous < 0
    switch = ~is_first & (found[previous] != found)
    # motmetrics notes an id's animal only when a pair is made, not while it is carried forward.
    made = np.flatnonzero(is_first | switch)
    before = _previous(found[made])
    is_new_id = lookup(made, before < 0, len(matches))
    transfer = lookup(made, (before >= 0) & (true[made][before] != true[made]), len(matches))
    return Changes(previous, switch, switch & is_new_id, transfer, transfer & is_first)


def _previous(track: Ints) -> Ints:
    order = np.argsort(track, kind="stable")
    return lookup(order, np.where(rank_in_run(track[order]) > 0, np.roll(order, 1), -1))


def _accumulate(links: Links, clump: Ints, place: str) -> Mask:
    # Tracks that never meet are independent, so their nth frames can share an update.
    family = components(links.truth_track, links.computed_track)
    moment = dense(family, links.frame)
    stage = rank_in_run(lookup(moment, family))[moment]

    accumulator = MOTAccumulator()
    update = np.zeros(len(links), np.int64)
    for number, batch in enumerate(batches(clump, LINKS_PER_UPDATE, stage)):
        objects, row = np.unique(links.truth_track[batch], return_inverse=True)
        hypotheses, column = np.unique(links.computed_track[batch], return_inverse=True)
        cells = len(objects) * len(hypotheses)
        limits.enforce(cells, limits.CLUMP_CELLS, "possible pairs in one clump", place, _ADVICE)
        distances = np.full((len(objects), len(hypotheses)), np.nan)
        distances[row, column] = links.cost[batch]
        accumulator.update(objects, hypotheses, distances, frameid=number)
        update[batch] = number

    events = accumulator.events
    events = events[events["Type"].isin(["MATCH", "SWITCH"])]
    size = count_of(links.truth_track)
    keys = events.index.get_level_values("FrameId").to_numpy() * size + events["OId"].to_numpy(int)
    code = dense(np.concatenate([keys, update * size + links.truth_track]))
    partner = lookup(code[: len(keys)], events["HId"].to_numpy(int), count_of(code), fill=-1)
    return partner[code[len(keys) :]] == links.computed_track
