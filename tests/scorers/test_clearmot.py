from datetime import datetime, timedelta

import motmetrics
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from stonesoup.measures import Euclidean
from stonesoup.metricgenerator.clearmotmetrics import ClearMotMetrics
from stonesoup.metricgenerator.manager import MultiManager
from stonesoup.types.association import AssociationSet, TimeRangeAssociation
from stonesoup.types.groundtruth import GroundTruthPath, GroundTruthState
from stonesoup.types.state import State
from stonesoup.types.time import TimeRange
from stonesoup.types.track import Track

from tests.helpers import assert_includes, refusal, run, write
from tests.surveys import surveys
from viame_score import clearmot

START = datetime(2026, 5, 1)
AXES = ["x", "y", "z"]


def overall(computed, truth, **options):
    return clearmot(computed, truth, **options).methods[0]["clearmot"].overall


def as_points(boxes):
    rows = [(b.track, START + timedelta(seconds=b.frame), *b.corners[:3]) for b in boxes]
    return pd.DataFrame(rows, columns=["id", "time", *AXES])


def accumulate(computed, truth, most, measure="euclidean"):
    """Plain motmetrics: its accumulator, and the pairs that it made."""
    accumulator, times = motmetrics.MOTAccumulator(), sorted({*truth["time"], *computed["time"]})
    for number, time in enumerate(times):
        true, found = (side[side["time"] == time].sort_values("id") for side in (truth, computed))
        apart = cdist(true[AXES].to_numpy(float), found[AXES].to_numpy(float), measure)
        ids = (side["id"].tolist() for side in (true, found))
        accumulator.update(*ids, np.where(apart <= most, apart, np.nan), frameid=number)
    made = accumulator.events.query("Type in ['MATCH', 'SWITCH']")
    pairs = [(times[i], int(e.OId), int(e.HId)) for (i, _), e in made.iterrows()]
    return accumulator, pd.DataFrame(pairs, columns=["time", "truth", "track"])


@given(surveys(), st.sampled_from(["euclidean", "sqeuclidean"]))
def test_equal_to_motmetrics(survey, measure):
    assume(survey.truth)
    computed, truth = map(as_points, survey)
    names = ["mota", "motp", "num_misses", "num_false_positives", "num_switches"]
    accumulator = accumulate(computed, truth, 6, measure)[0]
    expected = motmetrics.metrics.create().compute(accumulator, metrics=names).iloc[0].to_dict()
    assert_includes(overall(computed, truth, max_distance=6, measure=measure), expected)


@given(surveys())
def test_adjacent_switches_equal_stone_soups(survey):
    computed, truth = map(as_points, survey)
    pairs = accumulate(computed, truth, 6)[1]
    assume(len(pairs) and truth["time"].nunique() > 1)  # Stone Soup needs both

    def paths(table, path, state):
        return {
            name: path(
                [state(list(p[3:]), timestamp=p.time.to_pydatetime()) for p in own.itertuples()],
                id=name,
            )
            for name, own in table.sort_values("time").groupby("id")
        }

    truths, tracks = paths(truth, GroundTruthPath, GroundTruthState), paths(computed, Track, State)
    generator = ClearMotMetrics(distance_measure=Euclidean())
    manager, blink = MultiManager([generator]), timedelta(seconds=0.1)
    manager.add_data({"groundtruth_paths": set(truths.values()), "tracks": set(tracks.values())})
    manager.association_set = AssociationSet(
        {
            TimeRangeAssociation({truths[a], tracks[b]}, TimeRange(time - blink, time + blink))
            for time, a, b in pairs.itertuples(index=False)
        }
    )
    motp, mota = generator.compute_metric(manager)
    for how in ({"associations": pairs}, {"max_distance": 6}):
        ours = overall(computed, truth, switches="adjacent", **how)
        assert_includes(ours, {"mota": mota.value, "motp": motp.value})
        span = mota.time_range
        assert (ours["start"], ours["end"]) == (span.start.isoformat(), span.end.isoformat())


@pytest.mark.parametrize(
    ("measure", "apart"), [("Euclidean", 5), ("cityblock", 7), ("chebyshev", 4)]
)
def test_the_gate_is_inclusive(measure, apart):
    truth = pd.DataFrame({"id": "a", "time": [0, 1], "x": 0, "y": 0})
    computed = truth.assign(x=3, y=[4, 4.001])
    found = overall(computed, truth, max_distance=apart, measure=measure)
    assert (found["motp"], found["num_misses"]) == (apart, 1)


def test_a_function_as_the_measure():
    truth = pd.DataFrame({"id": [1], "time": [0.5], "bearing": [359]})
    found = overall(
        truth.assign(bearing=2),
        truth,
        max_distance=5,
        measure=lambda true, computed: (computed[0] - true[0]) % 360,
    )
    assert_includes(found, {"mota": 1, "motp": 3, "start": 0.5})


def test_untidy_files_and_the_last_row_stands():
    truth = write(
        "t.csv",
        "Tag study\nID;Time;X;Y\n#7;2026-05-01 12:00:00+02:00;9;9\n#7;2026-05-01T10:00:00Z;0,5;0\n",
    )
    computed = write("c.csv", "time,y,x,id\n2026-05-01T10:00:00.000Z,4,3.5,1.0\n")
    found = overall(computed, truth, max_distance=5)
    assert (found["mota"], found["motp"], found["end"]) == (1, 5, "2026-05-01T10:00:00+00:00")


def test_notes_tell_what_may_be_a_mistake():
    truth = pd.DataFrame({"id": 1, "time": [0, 0], "lat": 0})
    notes = " ".join(
        clearmot(pd.DataFrame({"id": [1], "time": 1, "x": 0}), truth, max_distance=1).notes
    )
    for words in ("left out 1 row", "x with lat", "share no time"):
        assert words in notes


def test_folders_add_up():
    for name, x in {"t/a": 0, "t/b": 0, "t/c": 0, "c/a": 1, "c/b": 3}.items():
        write(f"{name}.csv", f"id,time,x\n1,0,{x}\n")
    assert_includes(overall("c", "t", max_distance=5, unpaired="empty"), {"mota": 2 / 3, "motp": 2})


@pytest.mark.parametrize(
    ("computed", "words", "cause"),
    [
        ("id,time,x\np,1,0\n", "", "--max-distance"),
        ("id,time,x\np,1,0\n", "--max-distance 1 --associations a.csv", "either"),
        ("id,time,x\np,1,0\n", "--max-distance 1 --measure crow", "'crow'"),
        ("id,time,x\np,1,0\n", "--max-distance 1 --measure mahalanobis", "covariance"),
        ("id,time,x\np,1,0\n", "--max-distance 1 --measure cosine", "gives nan"),
        ("id,time,x\np,1,1e200\n", "--max-distance 1", "limit"),
        ("p,1,0\n", "--max-distance 1", "no header"),
        ("id,time,x,y\np,1,0,0\n", "--max-distance 1", "coordinates"),
        ("id,time,x\np,1,0\np,2,\n", "--max-distance 1", "line 3"),
        ("id,time,x\np,1,0\np,2,0,5\n", "--max-distance 1", "line 3"),
        ("id,time,x\np,01/05/2026,0\n", "--max-distance 1", "ISO 8601"),
        ("id,time,x\np,2026-05-01,0\n", "--max-distance 1", "cannot be compared"),
        ("id,time,x\np,2026-05-01T10:00,0\np,2026-05-01T11:00Z,0\n", "--max-distance 1", "zone"),
        ("id,time,x\np,1,0\n", "--associations a.csv", "line 3: at time 1, the track 'q' has no"),
        (
            "id,time,x\np,1,0\nq,1,0\n",
            "--associations a.csv",
            "time 1, the truth 'seal' is in more",
        ),
    ],
)
def test_bad_input_is_named(computed, words, cause):
    write("a.csv", "time,truth,track\n1,seal,p\n1,seal,q\n")
    files = write("c.csv", computed), write("t.csv", "id,time,x\nseal,1,0\n")
    done = run("clearmot", *files, *words.split())
    assert done.exit_code == 2
    assert cause in done.stderr


def test_empty_tables_are_scored_and_written():
    empty = write("empty.csv", "id,time,x\n")
    assert run("clearmot", empty, empty, "--max-distance", 1, "-o", "out").exit_code == 0
    assert_includes(overall(empty, empty, max_distance=1), {"mota": None, "start": None})
    assert "either" in refusal(clearmot, empty, empty)


def test_near_times_geographic_names_and_other_columns():
    truth = pd.DataFrame({"id": [1], "time": [0.3], "lon": [10.0], "lat": [50.0], "sex": ["f"]})
    computed = {"id": [1], "time": [0.1 * 3], "latitude": [50.0], "longitude": [10.0], "score": [9]}
    found = clearmot(pd.DataFrame(computed), truth, max_distance=1)
    assert found.methods[0]["clearmot"].overall["mota"] == 1
