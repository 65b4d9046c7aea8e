"""A sound scene never stops, and one that a rival has changed does. The scenes are synthetic."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import outcome, refusal, results, row, run, scores, write
from viame_score import Settings, score
from viame_score.run import batches

NAMES, EDGES = ["cod", "hake", "ray", "sole"], ["left", "top", "right", "bottom"]
SEEDS = st.integers(0, 2**32)


def animals(rng, count=90, frames=40, length=1):
    """So many true tracks of one length, which drift across an image of 1,600 by 900."""
    track = np.repeat(np.arange(count), length)
    age = np.tile(np.arange(length), count)
    near = rng.uniform(200, [1400, 700], (count, 2))[track] + age[:, None] * 0.5
    far = near + rng.uniform(40, 120, (count, 2))[track]
    return pd.DataFrame(np.hstack([near, far]), columns=EDGES).assign(
        track=track + 5,
        frame=rng.integers(frames - length + 1, size=count)[track] + age,
        name=rng.choice(NAMES, count)[track],
        score=1.0,
    )


def found_in(rng, truth, recall=0.9, slip=2.0):
    kept = truth[rng.random(len(truth)) < recall].copy()
    kept[EDGES] += rng.normal(0, slip, (len(kept), 4))
    return kept.assign(score=rng.uniform(0.5, 1, truth["track"].max() + 1)[kept["track"]])


def false_alarms(rng, count, frames=40, surest=0.4):
    boxes = animals(rng, count, frames)
    return boxes.assign(track=boxes["track"] + 9_000, score=rng.uniform(0.01, surest, count))


def moved(boxes, **formulas):
    return boxes.assign(**{key: boxes.eval(formula) for key, formula in formulas.items()})


def table(boxes):
    return boxes.rename(columns={"name": "species"}).to_csv(index=False)


def scored(computed, truth, mode="prc", **options):
    return results(mode, table(computed), table(truth.drop(columns="score")), **options)


HALF_BACK = {"left": "1.5 * left - right / 2", "top": "1.5 * top - bottom / 2"}
HALF_BACK |= {"right": "(left + right) / 2", "bottom": "(top + bottom) / 2"}
CHANGES = {
    "centre": lambda boxes: moved(boxes, **HALF_BACK),
    "width and height where": lambda b: moved(b, right="right - left", bottom="bottom - top"),
    "far corner where": lambda b: moved(b, right="right + left", bottom="bottom + top"),
    "swapped": lambda b: moved(b, left="top", top="left", right="bottom", bottom="right"),
    "scaled": lambda b: moved(
        b, left="left / 3", right="right / 3", top="top / 2 + 90", bottom="bottom / 2 + 90"
    ),
    "flipped": lambda boxes: moved(boxes, top="900 - bottom", bottom="900 - top"),
    "--frame-offset": lambda boxes: moved(boxes, frame="frame + 1"),
    "frame rate is 3 times": lambda boxes: moved(boxes, frame="frame * 3"),
    "renamed": lambda boxes: boxes.replace(dict(zip(NAMES, np.roll(NAMES, 1), strict=True))),
    "--labels": lambda boxes: boxes.assign(name="Atlantic " + boxes["name"]),
    "--ignore-classes": lambda boxes: boxes.assign(name="fish"),
}


@settings(max_examples=60)
@given(SEEDS, st.sampled_from(list(CHANGES)), st.booleans())
def test_a_scene_that_a_rival_has_changed_stops(seed, cause, is_of_truth):
    rng = np.random.default_rng(seed)
    truth = animals(rng)
    sides = [found_in(rng, truth), truth]
    sides[is_of_truth] = CHANGES[cause](sides[is_of_truth])
    said = refusal(scored, *sides)
    assert cause in said
    [note, *_] = scored(*sides, as_given=True).notes
    assert said.startswith(note)


MODELS = {
    "good": found_in,
    "loose": lambda rng, truth: found_in(rng, truth, slip=18),
    "finds a tenth": lambda rng, truth: found_in(rng, truth, recall=0.1),
    "finds nothing": lambda rng, truth: truth[:0],
    "untrained": lambda rng, truth: false_alarms(rng, 900),
    "raw": lambda rng, truth: pd.concat([found_in(rng, truth), false_alarms(rng, 1500)]),
    "rash": lambda rng, t: pd.concat([found_in(rng, t), false_alarms(rng, 900, surest=1)]),
    "guesses names": lambda rng, t: found_in(rng, t.assign(name=rng.choice(NAMES, len(t)))),
    "blind to cod": lambda rng, truth: found_in(rng, truth[truth["name"] != "cod"]),
    "takes cod for ray": lambda rng, truth: found_in(rng, truth.replace("cod", "ray")),
}


@settings(max_examples=100)
@given(SEEDS, st.sampled_from(list(MODELS)), st.sampled_from([(90, 1), (12, 1), (9, 15), (1, 30)]))
def test_a_sound_scene_never_stops(seed, model, shape):
    rng = np.random.default_rng(seed)
    truth = animals(rng, shape[0], length=shape[1])
    computed = MODELS[model](rng, truth)
    harmless = truth.assign(source=rng.choice(["drawn", "corrected"], len(truth)), depth=7.5)
    found = scored(computed, harmless.sort_values("source"), all_frames=shape[0] == 1)
    assert found.methods[0].inputs["computed"].scored == len(computed)


@pytest.fixture
def scene():
    rng = np.random.default_rng(1)
    truth = animals(rng)
    return rng, found_in(rng, truth, recall=1), truth


def followed(said):
    """The settings that a stop advises."""
    option, value = re.search(r"[Aa]dd --([\w-]+) ([^ ;]+?)[.;]? ", said).groups()
    return {option.replace("-", "_"): int(value) if option == "frame-offset" else value}


def test_the_option_that_a_stop_names_gives_the_figure_that_it_promises(scene):
    _, computed, truth = scene
    centres = moved(
        computed, x="(left + right) / 2", y="(top + bottom) / 2", w="right - left", h="bottom - top"
    )
    for misread in (centres.drop(columns=EDGES), moved(computed, frame="frame + 1")):
        said = refusal(scored, misread, truth)
        assert re.match(r"Only \d of 90 true boxes match as read, but 90 do", said)
        assert scored(misread, truth, **followed(said)).flat()["detection/tp"] == 90


@pytest.mark.parametrize(("boxes", "code"), [(9, 0), (10, 2)])
def test_a_stop_takes_ten_more_boxes_and_fewer_are_a_note(boxes, code):
    write("c.csv", [row(n, 2 * n + 1, 100 * n) for n in range(boxes)])
    write("t.csv", [row(n, 2 * n, 100 * n) for n in range(boxes)])
    done = run("prc", "c.csv", "t.csv")
    assert (done.exit_code, "--frame-offset -1" in done.stderr) == (code, True)
    assert run("score", "-c", "c.csv", "-t", "t.csv").exit_code == 0


def test_one_misfit_among_good_files_is_found_however_they_are_dealt(monkeypatch):
    rng = np.random.default_rng(2)
    for video in range(8):
        truth = animals(rng, 30)
        computed = found_in(rng, truth)
        write(f"t/{video}.csv", table(truth))
        write(f"c/{video}.csv", table(CHANGES["swapped"](computed) if video == 5 else computed))
    said = refusal(score, "c", "t", "prc")
    assert "true boxes in 5 match" in said
    monkeypatch.setattr(batches, "BATCH_BYTES", 9_000)
    assert refusal(score, "c", "t", "prc").partition(" if ")[0] == said.partition(" if ")[0]


def test_a_mode_is_not_stopped_for_what_it_does_not_use(scene):
    _, computed, truth = scene
    assert scored(CHANGES["swapped"](computed), truth, "counts").flat()["counts/mae"] == 0
    assert scored(CHANGES["renamed"](computed), truth, "mot").flat()["mot/recall"] == 1


def test_frames_that_only_one_side_saw():
    rng = np.random.default_rng(3)
    film = animals(rng, 30, frames=400, length=100)
    computed, thin = found_in(rng, film), film[film["frame"] % 10 == 0].assign(track=-1)
    assert "--truth-frames-only" in refusal(scored, computed, thin)
    assert scored(computed, thin, truth_frames_only=True).flat()["detection/precision"] == 1
    assert "one frame in every 2" in refusal(scored, computed[computed["frame"] % 2 == 0], film)


@pytest.mark.parametrize("surest", [0.4, 1])
def test_false_alarms_that_are_faint_or_everywhere_are_no_sign_of_unread_frames(surest):
    rng = np.random.default_rng(4)
    rare = animals(rng, 4, frames=2000, length=30)
    computed = pd.concat([found_in(rng, rare), false_alarms(rng, 3000, 2000, surest)])
    assert "never mentions" not in " ".join(scored(computed, rare).notes)


def test_unused_columns(scene):
    rng, computed, truth = scene
    raw = pd.concat([computed, false_alarms(rng, 80)])
    second = found_in(rng, truth, 1).assign(who="b", track=-1)
    unseen = false_alarms(rng, 300).assign(keep="no")
    cases = {
        "--columns class=guess": (computed.rename(columns={"name": "guess"}), truth),
        "--columns score=p": (raw.rename(columns={"score": "p"}), truth),
        "'who'": (computed, pd.concat([truth.assign(who="a"), second])),
        "'rejected'": (computed, truth.assign(status=["rejected", *["fine"] * 89])),
        "keep is 'no'": (computed, pd.concat([truth.assign(keep="yes"), unseen])),
        "dictionaries": (computed.rename(columns={"name": "a"}).assign(a="{'k': 1}"), truth),
        "--columns video=card": tuple(
            pd.concat(
                [
                    side[:45].assign(card="A"),
                    side[45:].assign(card="B", frame=side["frame"][:45].array),
                ]
            )
            for side in (computed, truth)
        ),
    }
    for cause, sides in cases.items():
        assert cause in refusal(scored, *sides)
    glare = raw.drop(columns="score").assign(glare=rng.random(len(raw)))
    assert scored(glare, truth).flat()["detection/tp"] == 90
    assert "--threshold has nothing to act on" in refusal(scored, glare, truth, threshold=0.5)


def test_a_column_of_times_is_checked_against_the_other_sides_rate():
    rows = [f"{frame},{frame / 25},0,0,10,10,cod\n" for frame in range(0, 500, 5)]
    computed = ["frame,time,xmin,ymin,xmax,ymax,species\n", *rows]
    truth = ["# metadata,fps: 5\n", *(row(1, frame) for frame in range(100))]
    assert "with --align time, 100 of 100" in refusal(outcome, computed, truth)


@pytest.mark.parametrize(("depth", "code"), [(19, 0), (20, 2)])
def test_a_wide_tables_columns_that_are_no_class_of_the_model(depth, code):
    write("c/a.csv", row())
    assert run("counts", "c", write("t.csv", f"video,ice,cod\na,{depth},1\n")).exit_code == code
    assert run("counts", "c", "t.csv", "--drop-class", "ice").exit_code == 0


def test_a_heading_that_is_a_class_of_the_model_is_a_class():
    for computed, truth in [
        ("zone", "video,zone,ray\nc,1,0\n"),
        ("seal", "video,number,seal\nc,7,1\n"),
    ]:
        assert scores("counts", row(pairs=f"{computed},1"), truth).overall["mae"] == 0


def test_plain_cases_need_no_option():
    assert scores("prc", row(pairs="SEA_LION,1"), row(pairs="Sea lion,1")).overall["map"] == 1
    assert scores("prc", row(pairs=""), [row(), row(2, x=50, pairs="ray,1")]).overall["map"] > 0.5
    assert outcome([row(), row(2, 1, pairs="empty,1")], row()) == (1, 0, 0)
    point = results("prc", row(), row(box=(5, 5, 5, 5)))
    assert (point.flat()["detection/tp"], point.signature[:11]) == (1, "match:cover")
    assert outcome(row(), row(box=(5, 5, 5, 5)), match="iou") == (0, 1, 1)
    assert "at 5 pixels, 1 of 1" in refusal(outcome, row(box=(2, 2, 2, 2)), row(box=(5, 5, 5, 5)))


def test_ids_that_repeat_on_a_frame_stop_only_what_needs_tracks():
    computed = [row(1, f, x, name) for f in (0, 1) for x, name in ((0, "cod,1"), (50, "ray,1"))]
    truth = [row(1), row(2, x=50, pairs="ray,1")]
    assert results("all", computed, truth).methods[0]["counts"].overall["mae"] == 0
    assert "two boxes on frame 0" in refusal(scores, "mot", computed, truth)


@pytest.mark.parametrize(
    ("alone", "linked", "survey"),
    [(90, 10, "stills"), (89, 10, None), (10, 90, "video"), (12, 2, "stills")],
)
def test_stills_or_video(alone, linked, survey):
    ids = [*range(100, 100 + alone), *[7] * linked]
    truth = write("t.csv", [row(track, n, image=f"{n}.png") for n, track in enumerate(ids)])
    done = run("counts", write("c.csv", row(image="0.png")), truth, "--json")
    assert (
        json.loads(done.stdout)["methods"][0]["survey"] == survey
        if survey
        else "--survey" in done.stderr
    )


def test_a_slip_in_an_option_stops_and_an_absent_class_does_not():
    boxes = [row(pairs="kelp,0.5"), row(2, x=50, pairs="red snapper,0.7")]
    assert "nearest is 'kelp'" in refusal(outcome, boxes, boxes, drop_class="kelpp")
    assert "'red snaper'" in refusal(outcome, boxes, boxes, filter={"red snaper": 0.5})
    assert outcome(boxes, boxes, drop_class="shark", filter={"tuna": 0.9, "kelp": 0.2}) == (2, 0, 0)


def test_the_same_file_on_both_sides_is_said_in_the_answer():
    assert "same files" in " ".join(run("all", write("a.csv", row()), "a.csv").stdout.split())


def test_python_values_are_checked_too(scene):
    _, computed, truth = scene
    assert "swapped" in refusal(score, CHANGES["swapped"](computed), truth, "prc", Settings())


def test_inspect_shows_what_was_tried(scene):
    _, computed, truth = scene
    done = run(
        "inspect", write("c.csv", table(CHANGES["swapped"](computed))), write("t.csv", table(truth))
    )
    assert done.exit_code == 0
    assert "     90 if x and y are swapped in c.csv" in done.stdout
    assert "A run stops" in done.stdout


def test_a_file_of_stills_beside_a_video_is_not_counted_by_maxn():
    for side in "ct":
        write(f"{side}/stills.csv", [row(n, n, image=f"{n}.jpg") for n in range(20)])
        write(f"{side}/video.csv", [row(1, n) for n in range(20)])
    assert "--survey stills" in refusal(score, "c", "t", "counts")
