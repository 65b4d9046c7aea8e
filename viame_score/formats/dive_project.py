"""DIVE's folders, as its web version downloads them and its desktop version keeps them.

NAME/annotations.viame.csv      NAME_xxxxxxxxxx/result_TIME.json
NAME/annotations.dive.json      NAME_xxxxxxxxxx/dataset.json
NAME/config.json                NAME_xxxxxxxxxx/auxiliary/   (stale results)
"""

from pathlib import Path
from typing import Any

from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text

_DESCRIPTIONS = ("dataset.json", "config.json", "meta.json")


def is_no_sequence(file: Path) -> bool:
    """Whether a file is one of DIVE's own, which hold no live annotations."""
    name = file.name.lower()
    if name in (*_DESCRIPTIONS, "multicam.json") or name.endswith((".config.json", ".meta.json")):
        return file.stat().st_size < 5_000_000 and not _has_boxes(file)
    if name.startswith("result_") and _is_of_cameras(file.parent):
        return True
    if "auxiliary" not in file.parts and "metadata" not in file.parts:
        return False
    folders = list(file.parents)[:3]
    return any(f.name in ("auxiliary", "metadata") and _description(f.parent) for f in folders)


def holds_annotations(file: Path) -> bool:
    """Whether a file is the annotations of the dataset that is its folder."""
    if file.name.lower().startswith(("annotations.viame.", "annotations.dive.")):
        return True
    is_result = file.name.startswith("result_") and file.suffix == ".json"
    return is_result and bool(_description(file.parent))


def dataset_name(folder: Path) -> str:
    """A desktop folder cuts its dataset's name short, and adds letters to it."""
    described = _description(folder)
    is_desktop = described.get("id") == folder.name or (folder / "dataset.json").is_file()
    is_camera = (folder.parent / "multiCam.json").is_file() or _is_of_cameras(folder.parent)
    name = described.get("name")
    return name if is_desktop and not is_camera and isinstance(name, str) and name else folder.name


def frame_rate(folder: Path) -> float:
    """The frame rate of the dataset in a folder, if it is a video; otherwise 0."""
    described = _description(folder)
    fps = described.get("fps")
    return fps if described.get("type") == "video" and isinstance(fps, int | float) else 0


def _description(folder: Path) -> dict[str, Any]:
    for file in filter(Path.is_file, (folder / name for name in _DESCRIPTIONS)):
        content = json_text.parse(read_text(file), file)
        return content if isinstance(content, dict) else {}
    return {}


def _is_of_cameras(folder: Path) -> bool:
    """Such a dataset has a folder for each camera, and annotation files that it does not use."""
    return _description(folder).get("type") == "multi"


def _has_boxes(file: Path) -> bool:
    """`dataset.json` is also a usual name for COCO."""
    content = json_text.parse(read_text(file), file)
    return isinstance(content, dict) and ("annotations" in content or "tracks" in content)
