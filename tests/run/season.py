"""A few synthetic videos, and work that misbehaves. Workers import it by name."""

import os
import threading
import time
from pathlib import Path

from tests.helpers import write
from tests.surveys import as_csv, make_survey


def write_season(videos=6):
    for video in range(videos):
        for folder, boxes in zip("ct", make_survey(video, 8, 20, 15), strict=True):
            write(f"{folder}/dive{video}.csv", as_csv(boxes))
    return "c", "t"


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def die_on_dive2(batch):
    if batch.sequences[0].name == "dive2":
        os._exit(1)
    return batch.sequences[0].name


def die_once_on_dive2(batch):
    mark = batch.files[0].with_suffix(".died")
    if batch.sequences[0].name == "dive2" and not mark.exists():
        mark.touch()
        os._exit(1)
    return batch.sequences[0].name


def hang(*_, **__):
    Path(f"{os.getpid()}-{threading.get_ident()}.started").touch()
    time.sleep(600)
