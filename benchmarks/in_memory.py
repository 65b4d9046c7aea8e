"""Time one call on synthetic COCO results that are in memory, as in a training loop.

python benchmarks/in_memory.py SCORER IMAGES SEED

Each image has 7 true boxes and 100 results. Imports and making the data are not timed.
"""

import sys
import time
from importlib import import_module

import numpy as np

TRUE, FOUND, CLASSES = 7, 100, 80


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


def main():
    name, images, seed = sys.argv[1:]
    library = import_module(name)
    if name == "viame_score":

        def mean_ap(results, truth):
            return library.score(results, truth, "prc", jobs=None).flat()["detection/map50_95"]
    else:

        def mean_ap(results, truth):
            index = library.COCO(truth)
            evaluator = getattr(library, "COCOeval_faster", None) or library.COCOeval
            run = evaluator(index, index.loadRes(results), "bbox")
            run.evaluate()
            run.accumulate()
            run.summarize()
            return run.stats[0]

    mean_ap(*validation_set(5, 0))  # so that every lazy import is done
    data = validation_set(int(images), int(seed))
    start = time.perf_counter()
    print(f"mAP {mean_ap(*data):.9f}\nseconds {time.perf_counter() - start}")


if __name__ == "__main__":
    main()
