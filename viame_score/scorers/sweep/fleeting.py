"""The sweep where no track has a past or a future, as on still images.

There, CLEAR and IDF1 both just match as many boxes as they can, and nothing can switch. One
assignment then answers for every threshold, however many animals crowd an image.
"""

import numpy as np

from viame_score.core.arrays import Ints, Mask, count_of, marked, scatter
from viame_score.matching.assignment import heaviest_matching
from viame_score.matching.links import Links


def without_history(links: Links) -> Mask:
    """The `links` in clumps whose tracks have links on no other frame.

    >>> without_history(Links.between((0, 0, 7), (0, 1, 8), (1, 1, 9)))
    array([ True, False, False])
    """
    clump, _ = links.clumps()
    lasts = np.zeros(len(links), bool)
    for track in (links.truth_track, links.computed_track):
        lasts |= links.frame != scatter(track, links.frame)[track]
        lasts |= marked(track[lasts], count_of(track))[track]
    return ~marked(clump[lasts], count_of(clump))[clump]


def replay(links: Links, cut: Ints) -> Ints:
    """The matches that each cut adds, when `links[i]` is added at `cut[i]`.

    Adding a box may move earlier boxes to other animals, but never leaves one unmatched. So the
    boxes that gain a match are those of the matching that most favours the early cuts. Here box 8
    takes animal 0 by moving box 7 on to animal 1, and box 9 gains nothing:

    >>> replay(Links.between((0, 0, 7), (0, 1, 7), (0, 0, 8), (0, 0, 9)), np.array([0, 0, 1, 2]))
    array([1, 1])
    """
    earliness = count_of(cut) - cut
    return np.bincount(cut[heaviest_matching(links.truth, links.computed, earliness)])
