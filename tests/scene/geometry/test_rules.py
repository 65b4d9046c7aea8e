"""Each matching rule, worked by hand. MOTP is the similarity of the one match."""

import math

import pytest
from hypothesis import given

from tests.helpers import outcome, refusal, results, row, scores
from tests.surveys import as_csv, surveys
from viame_score import Settings, report
from viame_score.core import limits

SQUARE = "(poly) 0 0 10 0 10 10 0 10"


def fit(computed, truth, **settings):
    return scores("mot", [computed], [truth], **settings).overall["motp"]


def outlined(*tags, **details):
    return row(pairs=",".join(["cod,1", *tags]), **details)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((3, 3, 7, 7), 1),
        ((8, 0, 12, 4), 0.5),
        ((-10, -10, 30, 7), 0.7),
        ((5, 5, 5, 5), 1),
        ((10, 10, 10, 10), 1),
        ((5, 5, 25, 5), 0.25),
        ((11, 5, 11, 5), None),
        ((10, 0, 20, 10), None),
    ],
)
def test_cover_is_the_share_of_the_smaller_box(box, expected):
    assert fit(row(), row(box=box), match="cover", iou_thresh=0) == expected
    assert fit(row(box=box), row(), match="cover", iou_thresh=0) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["(poly) 0 0 10 0 0 10"], 0.5),
        ([SQUARE, "(hole) 2 2 8 2 8 8 2 8"], 0.64),
        (["(poly) 0 0 10 10 10 0 0 10"], 0.5),  # a bow tie: two triangles of 25
        (["(poly) 0 0 2 0 2 10 0 10", "(poly) 1 0 3 0 3 10 1 10"], 0.3),
        (["(poly) 0 0 5 5 10 10"], 1),  # it encloses nothing, so the boxes decide
        ([], 1),
    ],
)
def test_polygon_is_the_overlap_of_outlines(tags, expected):
    found = fit(outlined(*tags), outlined(SQUARE), match="polygon", iou_thresh=0)
    assert found == pytest.approx(expected)


def test_an_outline_counts_beyond_its_box():
    assert fit(outlined(SQUARE, x=100), outlined(SQUARE), match="polygon") == 1


def test_a_region_goes_by_its_outline():
    region = [row(box=(0, 0, 100, 100), pairs="Suppressed,1,(poly) 0 0 100 0 0 100")]
    computed = [row(1), row(2, box=(80, 80, 90, 90)), row(3, box=(9, 9, 9, 9))]
    assert outcome(computed, region, match="polygon") == (0, 1, 0)
    assert outcome(computed, region) == (0, 1, 0)


def test_distance_is_between_centres_and_inclusive():
    near = row(box=(7, 8, 9, 10))  # 3 across and 4 down from (5, 5)
    assert fit(near, row(), match="distance", max_distance=5) == 5
    assert fit(near, row(), match="distance", max_distance=20) == 5
    assert fit(near, row(), match="distance", max_distance=4.99) is None


@given(surveys())
def test_distance_finds_every_near_pair(survey):
    def centre(box):
        return [(box.corners[i] + box.corners[i + 2]) / 2 for i in (0, 1)]

    def is_near(box):
        others = (true for true in survey.truth if true.frame == box.frame)
        return any(math.dist(centre(box), centre(true)) <= 2 for true in others)

    found = scores("roc", *map(as_csv, survey), match="distance", max_distance=2)
    assert found.overall["fa"] == sum(not is_near(box) for box in survey.computed)


def test_frame_matches_wherever_the_boxes_are():
    computed = [row(1, 0, 500), row(2, 1, 500), row(3, 1, 600), row(4, 2)]
    assert outcome(computed, [row(1, 0), row(2, 1), row(3, 3)], match="frame") == (2, 2, 1)


@pytest.mark.parametrize("rule", [{"match": "frame"}, {"match": "distance", "max_distance": 5}])
def test_what_is_defined_by_overlap_has_no_value(rule):
    [method] = results(["prc", "hota"], [row()], [row()], **rule).methods
    overall = method["detection"].overall
    assert (overall["map"], overall["map75"], overall["map50_95"]) == (1, None, None)
    assert set(method["hota"].overall.values()) == {None}


def test_the_table_says_that_motp_is_a_distance():
    found = results("mot", [row()], [row()], match="distance", max_distance=5)
    assert "mean distance" in report.to_text(found)


@pytest.mark.parametrize("rule", [{"match": "frame"}, {"match": "distance", "max_distance": 1e6}])
def test_too_many_pairs_are_refused(rule, monkeypatch):
    monkeypatch.setattr(limits, "OVERLAPPING_PAIRS", 99)
    crowd = [row(i, x=100 * i) for i in range(10)]
    assert "limit of 99" in refusal(outcome, crowd, crowd, **rule)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"match": "distance"}, "--max-distance"),
        ({"max_distance": 5}, "--match distance"),
        ({"match": "distance", "max_distance": -1}, "--max-distance"),
        ({"match": "frame", "iou_thresh": 0.3}, "--iou-thresh"),
        ({"drop_class": "Ray", "dont_care": "ray"}, "ray"),
        ({"truth_format": "counts", "truth_frames_only": True}, "--truth-frames-only"),
    ],
)
def test_a_missing_or_contradictory_option_is_named(settings, named):
    assert named in refusal(Settings, **settings)


def test_kwants_binaries_know_only_iou():
    assert "--match cover" in refusal(
        scores, "kwant", [row()], [row()], match="cover", engine="kwant"
    )


@pytest.mark.parametrize("match", ["cover", "frame"])
@pytest.mark.parametrize("ids", [(1, 2), (2, 1), (9, 2)])
def test_a_tie_goes_to_the_greater_iou(match, ids):
    # A small fish lies in a big one on frame 0, and has left it on frame 1.
    big, small = (0, 0, 100, 100), [(10, 10, 30, 30), (200, 10, 230, 30)]

    def fish(first, second):
        return [
            row(track, frame, pairs=name, box=box)
            for frame in (0, 1)
            for track, name, box in ((first, "shark,1", big), (second, "remora,1", small[frame]))
        ]

    [method] = results(["prc", "mot", "hota"], fish(*ids), fish(1, 2), match=match).methods
    assert method["prc"].overall["top1"] == 1
    assert method["hota"].overall["hota"] == (1 if match == "cover" else None)
    assert (method["mot"].overall["num_switches"], method["mot"].overall["motp"]) == (0, 1)
