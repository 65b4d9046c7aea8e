"""Folders as other programs leave them. In each, the model finds every animal."""

import json

import pytest

from tests.helpers import row, write
from viame_score import Settings, score

MOT = "1,1,10,10,20,20,1,1,1\n"
CVAT = (
    '<annotations><version>1.1</version><track id="0" label="cod">'
    '<box frame="0" outside="0" xtl="0" ytl="0" xbr="10" ybr="10"/></track></annotations>'
)
VOC = (
    "<annotation><filename>stale.jpg</filename><object><name>cod</name><bndbox>"
    "<xmin>0</xmin><ymin>0</ymin><xmax>10</xmax><ymax>10</ymax></bndbox></object></annotation>"
)
PICTURE = "P2\n100 100\n1\n"
LABEL = "0 0.2 0.2 0.2 0.2\n"
DATA_SET = {
    "t/data.yaml": "path: .\nval: images/val\ntest: images/test\nnames:\n  0: cod\n",
    "t/images/val/a.pgm": PICTURE,
    "t/images/val/empty/b.pgm": PICTURE,
    "t/labels/val/a.txt": LABEL * 2,
    "t/labels/val/deleted.txt": LABEL,
    "t/images/test/z.pgm": PICTURE,
    "t/labels/test/z.txt": LABEL,
}


def run_of(image, **shape):
    result = {"image_id": image, "file_name": f"{image}.pgm", "category_id": 1, "score": 0.9}
    shape = shape or {"bbox": [10, 10, 20, 20]}
    return DATA_SET | {"c/predictions.json": json.dumps([result | shape]), "c/curve.png": "x"}


LAYOUTS = {
    "TrackEval": {
        "t/s/gt/gt.txt": MOT,
        "c/data/s.txt": "1,1,10,10,20,20,0.9,-1,-1,-1\n",
        "c/pedestrian_detailed.csv": "seq,HOTA___5\ns,1.0\n",
    },
    "CVAT": {"t/weir/annotations.xml": CVAT, "c/weir_tracks.csv": row()},
    "VOC, renamed": {"t/a.xml": VOC, "c/all.csv": row(image="a.jpg")},
    "DIVE's download": {
        "t/reef/config.json": '{"name": "reef", "type": "video", "fps": 5}',
        "t/reef/annotations.viame.csv": row(),
        "t/reef/metadata/depths.csv": "frame,depth\n0,12\n",
        "c/reef.csv": row(),
    },
    "punctuation": {"t/Dive-12.csv": row(), "c/dive_12.csv": row()},
    "Ultralytics": run_of("a"),
    "Ultralytics' test set": run_of("z"),
    "Ultralytics, oriented": run_of("a", poly=[30, 30, 30, 10, 10, 10, 10, 30], rbox=[0] * 5),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_read_as_it_lies(layout):
    for name, text in LAYOUTS[layout].items():
        write(name, text)
    truth = "t/data.yaml" if "Ultralytics" in layout else "t"
    computed = "c/all.csv" if "VOC" in layout else "c"
    overall = score(computed, truth, "prc").methods[0]["prc"].overall
    assert (overall["tp"], overall["fp"], overall["fn"]) == (1, 0, 0)


@pytest.mark.parametrize("sizes", [{"images": "pictures"}, {"image_size": "100x100"}])
def test_sizes_come_from_an_option(sizes):
    write("pictures/a.pgm", PICTURE)
    write("labels/a.txt", "0 0.2 0.2 0.2 0.2 0.9\n")
    truth = write("t.csv", row(image="a.pgm", box=(10, 10, 30, 30), pairs="0,1"))
    assert score("labels", truth, "prc", Settings(**sizes)).methods[0]["prc"].overall["tp"] == 1
