"""What a file states is used, or stops the run."""

import json
import math

import pytest

from tests.helpers import assert_includes, outcome, refusal, results, row, scores, write
from viame_score import Settings, score


def coco(name, images, annotations):
    common = {"category_id": 1, "bbox": [0, 0, 10, 10]}
    listed = [{"id": i, **common, **entry} for i, entry in enumerate(annotations, 1)]
    content = {"images": images, "annotations": listed, "categories": [{"id": 1, "name": "cod"}]}
    return write(name, json.dumps(content))


def test_a_turned_box_is_its_upright_hull():
    turned = row(box=(0, 10, 30, 20), pairs=f"cod,1,(atr) rotation {math.pi / 2}")
    assert scores("mot", [row(box=(10, 0, 20, 30))], [turned]).overall["motp"] == pytest.approx(1)


def test_a_length_attribute_wins():
    computed = [row(pairs="cod,1,(atr) length 340", length=7)]
    assert scores("prc", computed, [row(length=300)]).overall["length_bias"] == 40


def test_ids_that_restart_on_each_image_are_no_tracks():
    places = [(0, 0, 0), (1, 0, 50), (0, 1, 100), (0, 2, 200), (1, 2, 300)]
    rows = [row(track, frame, x, image=f"{frame}.png") for track, frame, x in places]
    assert scores("mot", rows, rows).overall["num_unique_objects"] == 5


@pytest.mark.parametrize("track", [{"instance_id": 4}, {"attributes": {"track_id": 4}}])
def test_coco_track_ids(track):
    images = [{"id": 1, "frame_id": 7}, {"id": 2, "frame_id": 8}]
    truth = coco("t.json", images, [{"image_id": 1, **track}, {"image_id": 2, **track}])
    found = score(write("c.csv", [row(1, 7), row(1, 8)]), truth, "mot")
    assert found.methods[0]["mot"].overall["idf1"] == 1


def test_two_sizes_for_one_image():
    files = [
        coco(f"{side}.json", [{"id": 1, "file_name": "a.png", "width": side, "height": 50}], [])
        for side in (640, 1920)
    ]
    message = refusal(score, *files, "prc")
    assert "640 x 50" in message
    assert "1920 x 50" in message


@pytest.mark.parametrize("in_folders", [False, True])
def test_each_video_in_a_file_is_a_sequence(in_folders):
    rows = [row(1, image=f"{video}.mp4") for video in "abc"]
    files = write("c/all.csv", rows), write("t/all.csv", rows)
    found = score(*(["c", "t"] if in_folders else files), "counts").methods[0]["counts"]
    assert found.sequences["truth_maxn"].to_dict() == {(video, "cod"): 1 for video in "abc"}


def test_truth_on_every_sixth_frame():
    computed, truth = [row(1, f) for f in range(19)], [row(1, f) for f in range(0, 19, 6)]
    assert "--truth-frames-only" in refusal(outcome, computed, truth)
    assert outcome(computed, truth, truth_frames_only=True) == (4, 0, 0)
    assert outcome(computed, truth, all_frames=True) == (4, 15, 0)
    assert outcome(truth, truth) == (4, 0, 0)


def test_clocks_at_other_rates():
    def at(fps):
        return [row(1, f, 20 * f / fps, image=f"00:00:{f / fps:09.6f}") for f in range(6 * fps)]

    assert "--align time" in refusal(outcome, at(10), at(5))
    assert outcome(at(10), at(5), align="time") == (30, 0, 0)


def test_garbled_fractions_of_a_second_are_not_trusted():
    truth = [row(1, f, image=f"00:00:{f / 5:06.3f}") for f in range(30)]
    computed = [row(1, f, image=f"00:00:{f // 5:02}.{20 * f:03}") for f in range(30)]
    assert outcome(computed, truth) == (30, 0, 0)


def test_a_track_takes_its_deepest_passing_class():
    config = {"confidenceFilters": {"default": 0.5}, "typeHierarchy": {"cod": "fish"}}
    computed = [row(1, pairs="fish,0.9,cod,0.6"), row(2, x=50, pairs="fish,0.9,cod,0.4")]
    found = scores("prc", computed, [], filter=write("f.json", json.dumps(config)))
    assert_includes(found.classes["fp"], {"cod": 1, "fish": 1})


def test_a_truth_threshold():
    truth = [row(1), row(2, x=50, pairs="cod,0.05")]
    assert outcome([row()], truth, truth_threshold=0.1) == (1, 0, 0)
    assert "truth-threshold:0.1" in Settings(truth_threshold=0.1).signature({})


@pytest.mark.parametrize(
    ("computed", "truth", "settings", "advice"),
    [
        ([row()], [row(pairs="cod,0.05")], {}, "--truth-threshold"),
        ([row(f, f) for f in range(9)], [row()], {}, "--windows"),
        ([row()], [row(box=(0, 0, 30, 30))], {}, "--match cover"),
        ([row(), row(1, 1), row(1, 2, pairs="cod,0.1")], [], {"threshold": 0.5}, "last frame"),
    ],
)
def test_a_suspicion_gets_a_note(computed, truth, settings, advice):
    assert advice in " ".join(results("mot", computed, truth, **settings).notes)
    track = [row(), row(1, 1)]
    assert not results("mot", track, track, **settings).notes
