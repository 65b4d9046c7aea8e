import json

import pytest

from tests.formats.samples import DIVE
from tests.helpers import boxes, read, refusal, tags


def track(features, **more):
    return {"id": 1, "confidencePairs": [["cod", 1]], "features": features, **more}


def test_version_1_goes_by_the_id_inside():
    old = {"999": {"trackId": 0, "features": [{"frame": 3, "bounds": [0, 0, 1, 1]}]}}
    assert boxes(read("a.json", json.dumps(old))) == [(0, 3, (0, 0, 1, 1), {})]


def test_rate_length_and_tags():
    file = read("a.json", json.dumps(DIVE))
    assert (file.fps, file.rows.length[file.rows.frame == 2][0]) == (5, 31)
    assert {"(kp) head 1 2", "(trk-atr) sex f"} == set(tags(file))


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        (
            {"1": track([{"frame": 0, "bounds": [0, 0, 1]}])},
            "length 4, got 3 - at 'features[0].bounds'",
        ),
        ({"1": track([]), "2": track([])}, "another track has the id 1"),
        (
            {
                "1": track(
                    [{"frame": f, "bounds": [0] * 4, "interpolate": True} for f in (0, 10**11)]
                )
            },
            "limit",
        ),
    ],
)
def test_bad_tracks(tracks, cause):
    assert cause in refusal(read, "a.json", json.dumps({"version": 2, "tracks": tracks}))


def test_a_configuration_is_not_an_empty_file():
    assert "not in a format" in refusal(read, "a.json", '{"version": 1, "confidenceFilters": {}}')
