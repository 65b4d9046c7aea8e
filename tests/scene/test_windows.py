import pytest

from tests.helpers import outcome, refusal, row, write

EDGES = [row(frame, frame) for frame in (2999, 3000, 9000, 9001)]


@pytest.mark.parametrize(
    "text",
    [
        "ReferenceID,StartTime,EndTime\nt,0:10:00,0:30:00\n",
        "t,12:10:00 AM,12:30:00 AM\n",
        "t,10:00.0,30:00.0\n",
        "video,StartSec,EndSec\nt,600,1800\n",
        "video;start (min);end (min)\nt;10,0;30\n",
        "video,t0_s,t1_s\nt,600,1800\n",
        "video,start_time,end_time,start_frame,end_frame\nt,1,2,3000,9000\n",
    ],
)
def test_ten_to_thirty_minutes_at_five_frames_a_second(text):
    windows = write("w.csv", text)
    assert outcome(EDGES, [], windows=windows, fps=5) == (0, 2, 0)
    assert outcome(["# metadata,fps: 5\n", *EDGES], [], windows=windows) == (0, 2, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,0:10:00,0:30:00\n", "--fps"),
        ("t,10:00,30:00\n", "H:MM:SS"),
        ("video,StartTime,EndTime\nt,10,30\n", "without a unit"),
    ],
)
def test_a_time_that_could_mean_several_frames(text, cause):
    assert cause in refusal(outcome, EDGES, [], windows=write("w.csv", text))
