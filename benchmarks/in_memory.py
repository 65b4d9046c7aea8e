"""Time one call on synthetic results that are in memory, as in a training loop.

python benchmarks/in_memory.py SCORER memory|masks TRUE_BOXES SEED

For `memory`, each image has 7 true boxes and 100 results. For `masks`, it has 20 masks of 640 x 640
on each side, as arrays, which the peer must encode too. Imports and making the data are not timed.
"""

import sys
import time
from importlib import import_module

import numpy as np

TRUE, FOUND, CLASSES = 7, 100, 80
MASKS, SIDE = 20, 640


def validation_set(images, seed):
    rng = np.random.default_rng(seed)

    def anywhere(count):
        shape = (images, count, 2)
        return np.dstack([rng.uniform(0, 480, shape), rng.uniform(8, 160, shape)])

    def entries(boxes, labels, **more):
        image = np.repeat(np.arange(1, images + 1), boxes.shape[1])
        columns = {"image_id": image, "category_id": labels.ravel(), "bbox": boxes.reshape(-1, 4)}
        columns |= {key: values.ravel() for key, values in more.items()}
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    boxes, labels = anywhere(TRUE), rng.integers(1, CLASSES + 1, (images, TRUE))
    near = rng.integers(TRUE, size=(images, FOUND))
    is_near, is_right = rng.random((2, images, FOUND)) < [[[0.3]], [[0.7]]]
    found = np.take_along_axis(boxes, near[..., None], 1)
    found = found + rng.normal(0, 0.08, found.shape) * np.tile(found[..., 2:], 2)
    found = np.where(is_near[..., None], found, anywhere(FOUND))
    guess = rng.integers(1, CLASSES + 1, near.shape)
    named = np.where(is_right, np.take_along_axis(labels, near, 1), guess)
    ids, area = np.arange(1, labels.size + 1), boxes[..., 2] * boxes[..., 3]
    truth = {
        "info": {},
        "images": [{"id": n, "file_name": f"{n:06}.jpg"} for n in range(1, images + 1)],
        "categories": [{"id": n, "name": f"class {n}"} for n in range(1, CLASSES + 1)],
        "annotations": entries(boxes, labels, id=ids, area=area, iscrowd=0 * ids),
    }
    return entries(found, named, score=rng.beta(1 + 2 * is_near, 3)), truth


def images_with_masks(images, seed):
    """For each image, a dictionary of the model's arrays and one of the truth's."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((100, 100))
    disc = (x - 50) ** 2 + (y - 50) ** 2 < 2400

    def side(corners, labels):
        masks = np.zeros((MASKS, SIDE, SIDE), bool)
        for mask, (left, top) in zip(masks, corners, strict=True):
            mask[top : top + 100, left : left + 100] = disc
        return {"boxes": np.hstack([corners, corners + 100]), "labels": labels, "masks": masks}

    for _ in range(images):
        corners, labels = rng.integers(10, SIDE - 110, (MASKS, 2)), rng.integers(1, 6, MASKS)
        found = side(corners + rng.integers(-9, 10, corners.shape), labels)
        yield found | {"scores": rng.random(MASKS)}, side(corners, labels)


def peers_map(library, results, truth, kind):
    index = library.COCO(truth)
    evaluator = getattr(library, "COCOeval_faster", None) or library.COCOeval
    run = evaluator(index, index.loadRes(results), kind)
    run.evaluate()
    run.accumulate()
    run.summarize()
    return run.stats[0]


class PeersEvaluator:
    """What a training loop must do to give its masks to a scorer of COCO's kind."""

    def __init__(self, library):
        self.library, self.results, self.images, self.truth = library, [], [], []

    def update(self, computed, truth):
        [found], [true] = computed, truth
        self.images.append({"id": len(self.images) + 1, "height": SIDE, "width": SIDE})
        for entry, score in zip(self.entries(found), found["scores"], strict=True):
            self.results.append(entry | {"score": score})
        for entry in self.entries(true):
            area = self.library.mask.area(entry["segmentation"])
            self.truth.append(entry | {"id": len(self.truth) + 1, "area": area, "iscrowd": 0})

    def entries(self, side):
        masks = np.asfortranarray(side["masks"].view(np.uint8).transpose(1, 2, 0))
        for rle, label in zip(self.library.mask.encode(masks), side["labels"], strict=True):
            yield {"image_id": len(self.images), "category_id": int(label), "segmentation": rle}

    def compute(self):
        categories = [{"id": n, "name": str(n)} for n in range(1, 6)]
        truth = {"images": self.images, "annotations": self.truth, "categories": categories}
        return peers_map(self.library, self.results, truth, "segm")


def time_boxes(library, true_boxes, seed):
    results, truth = validation_set(max(true_boxes // TRUE, 5), seed)
    start = time.perf_counter()
    if hasattr(library, "score"):
        mean_ap = library.score(results, truth, "prc", jobs=None).flat()["detection/map50_95"]
    else:
        mean_ap = peers_map(library, results, truth, "bbox")
    return mean_ap, time.perf_counter() - start


def time_masks(library, true_boxes, seed):
    is_ours, seconds = hasattr(library, "score"), 0
    if is_ours:
        evaluator = library.Evaluator("prc", library.Settings(match="polygon"))
    else:
        evaluator = PeersEvaluator(library)
    for found, true in images_with_masks(max(true_boxes // MASKS, 5), seed):
        start = time.perf_counter()
        evaluator.update([found], [true])
        seconds += time.perf_counter() - start
    start = time.perf_counter()
    mean_ap = evaluator.compute().flat()["detection/map50_95"] if is_ours else evaluator.compute()
    return mean_ap, seconds + time.perf_counter() - start


def main():
    name, kind, true_boxes, seed = sys.argv[1:]
    library, timed = import_module(name), time_masks if kind == "masks" else time_boxes
    timed(library, 0, 0)  # so that every lazy import is done
    print("mAP {:.9f}\nseconds {}".format(*timed(library, int(true_boxes), int(seed))))


if __name__ == "__main__":
    main()
