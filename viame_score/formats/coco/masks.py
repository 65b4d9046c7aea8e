"""COCO's run-length masks, checked before pycocotools sees them.

A mask is the lengths of its runs of 0s and 1s, down each column of the image in turn. pycocotools
trusts those to fill the image, and may crash or hang where they do not.
"""

from typing import Any

import numpy as np
import pandas as pd
from pycocotools import mask as coco_mask

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, Texts, first_true, marked, rank_in_run, run_ends
from viame_score.core.errors import InputError
from viame_score.core.tags import Masks
from viame_score.formats.text.strings import all_bytes, lengths_in_bytes, to_strings

Rle = dict[str, Any]  # as pycocotools takes it


def checked_rles(file: Annotations, masks: Masks) -> list[Rle]:
    """Convert masks to pycocotools' form, and stop at a broken one."""
    is_text = np.array([isinstance(counts, str) for counts in masks.counts], bool)
    height, width = masks.size.astype(float).T
    total = np.zeros(len(masks))
    total[is_text] = _compressed_totals(masks.counts[is_text])
    total[~is_text] = [sum(runs) if min(runs) >= 0 else -1 for runs in masks.counts[~is_text]]
    is_broken = (
        (total != height * width) | (total > limits.MASK_PIXELS) | (height <= 0) | (total <= 0)
    )
    if is_broken.any():
        mask = first_true(is_broken)
        raise InputError(
            f"{file.where(masks.row[mask])}: this mask's runs do not fill its "
            f"{width[mask]:.0f} x {height[mask]:.0f} image, or that is over the limit of "
            f"{limits.MASK_PIXELS:,} pixels."
        )
    rles = []
    for size, counts in zip(masks.size.tolist(), masks.counts, strict=True):
        rle = {"size": size, "counts": counts}
        rles.append(rle if isinstance(counts, str) else coco_mask.frPyObjects(rle, *size))
    return rles


def mask_corners(rles: list[Rle]) -> Floats:
    if not rles:
        return np.zeros((0, 4))
    xywh = np.array([coco_mask.toBbox(rle) for rle in rles])
    return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


def _compressed_totals(compressed: Texts) -> Floats:
    """How many pixels the runs of each text add up to; -1 if it is broken.

    Each character, less 48, holds five bits of a number and a flag that more follow. A number's
    last bit is its sign. From the fourth on, a number is a run less the run two before it.

    >>> _compressed_totals(np.array(["2120", "0`"], object))  # runs 2, 1, 2, 1; and one cut short
    array([ 6., -1.])
    """
    if not len(compressed):
        return np.zeros(0)
    strings = to_strings(compressed)
    lengths = lengths_in_bytes(strings).astype(np.int64)
    code = np.frombuffer(all_bytes(strings), np.uint8).astype(np.int16) - 48
    text_of_code = np.repeat(np.arange(len(lengths)), lengths)

    ends_number = (code & 0x20 == 0) | run_ends(text_of_code)
    number = np.cumsum(ends_number) - ends_number
    digit = rank_in_run(number).clip(max=8)
    bits = np.where(ends_number & (code & 0x10 > 0), (code & 0x1F) - 32, code & 0x1F)
    value = np.bincount(number, bits * 32.0**digit)
    is_bad_code = (code < 0) | (code > 63) | (digit > 6) | (ends_number & (code & 0x20 > 0))

    # Add the differences up along each chain: a text's odd places, and its even ones after 0.
    text = text_of_code[ends_number]
    place = rank_in_run(text)
    chain_of_run = 3 * text + np.where(place == 0, 2, place % 2)
    runs = pd.Series(value).groupby(chain_of_run).cumsum().to_numpy()
    is_bad = marked(text_of_code[is_bad_code], len(lengths)) | marked(text[runs < 0], len(lengths))
    return np.where(is_bad, -1, np.bincount(text, runs, len(lengths)))
