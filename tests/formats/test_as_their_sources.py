"""Readers follow the rules of the programs that write each format. The files are synthetic."""

import json

import pytest
from PIL import Image

from tests.helpers import assert_includes, read, refusal, row, write
from viame_score import Settings, inspect, score
from viame_score.formats.media import image_size

MOT_ROWS = "1,1,10,10,20,20,1,1,1\n2,1,10,10,20,20,1,1,1\n"


def overall(computed, truth, mode="prc", **settings):
    return score(computed, truth, mode, Settings(**settings)).methods[0][mode].overall


@pytest.mark.parametrize(
    ("name", "whole", "cut"),
    [
        ("a.csv", row(pairs="cod,0.9"), "2,,1,50,0,60,10,0.1,-1,ha"),
        ("a.csv", row(pairs="cod,0.9"), "2,,1,50,0,60,10,0.1,-1,hake,"),
        ("a.txt", "1,1,10,10,20,20,0.9,-1,-1,-1\n", "2,1,10,10,20,2"),
        ("a.kw18", "1 " * 18 + "0.9\n", "2 " * 18),
        ("a.csv", "image,x,y,class,score\na.png,1,1,cod,0.9\n", "b.png,1,1,co"),
        ("labels/a.txt", "0 0.5 0.5 0.2 0.2 0.9\n", "0 0.1 0.1 0.1 0.1"),
    ],
)
def test_a_row_that_is_cut_short_stops_the_run(name, whole, cut):
    path = write(name, whole + cut)
    said = refusal(score, path.parent if "/" in name else path, write("t.csv", ""), "prc")
    assert f"line {whole.count(chr(10)) + 1}: the score is missing" in said


def test_a_long_table_of_tabs_is_not_split_at_spaces():
    lines = [f"a.png\t{1000 + n}\t193\tsand\trelief 3 of 5\tok\n" for n in range(900)]
    assert len(read("t.txt", ["image\tx\ty\tclass\tremark\tstate\n", *lines])) == 900


def test_ultralytics_counts_classes_from_1_against_coco_ids_from_0():
    box = {"bbox": [0, 0, 9, 9]}
    truth = {
        "images": [{"id": 0, "file_name": "a.jpg"}],
        "categories": [{"id": n, "name": name} for n, name in enumerate(["cod", "ray"])],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 0, **box}],
    }
    found = {"file_name": "a.jpg", "score": 0.8, **box}
    assert overall([found | {"image_id": "a", "category_id": 1}], truth)["map"] == 1
    assert overall([found | {"image_id": 0, "category_id": 0}], truth)["map"] == 1


def test_only_a_whole_outline_repeats():
    outlines = ["0 0.1 0.2 0.2 0.1 0.9 0.8 0.8 0.9\n", "0 0.8 0.1 0.9 0.2 0.2 0.9 0.1 0.8\n"]
    write("set/labels/train/a.txt", [*outlines, outlines[0]])
    assert len(read("set/data.yaml", "train: images/train\nnames: [eel]\n", is_truth=True)) == 2


@pytest.mark.parametrize(("ends", "tracks"), [("01", [0, 1]), ("11", [-1, -1])])
def test_a_sixth_value_of_0_or_1_is_an_id_unless_it_repeats(ends, tracks):
    write("labels/a.txt", [f"0 0.{n + 3} 0.5 0.1 0.1 {end}\n" for n, end in enumerate(ends)])
    assert read("labels/list.txt", "a.png\n", is_truth=True).rows.track.tolist() == tracks


def test_a_list_whose_lines_start_at_the_projects_root():
    write("project/set/labels/site/a.txt", "0 0.5 0.5 0.2 0.2\n")
    assert len(read("project/set/val.txt", "set/images/site/a.jpg\n")) == 1


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_an_image_is_turned_by_its_exif(name, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(name, exif=exif)
    assert image_size(tmp_path / name) == (20, 40)


def test_cvats_points_on_an_image_are_an_animal_each():
    points = '<points label="seal" points="10,10;50,50;90,20" frame="0"/>'
    holders = [f'<image id="0" name="a.jpg">{points}</image>', f'<track id="0">{points}</track>']
    assert [len(read("a.xml", f"<annotations>{h}</annotations>")) for h in holders] == [3, 1]


def test_biigles_labels_of_one_name_stay_apart():
    labels = ["Flat,Sponges > Flat", "Flat,Corals > Flat", "Cod,Fish > Cod"]
    lines = [f'{label},a.jpg,Point,"[1,1]"\n' for label in labels]
    file = read("r.csv", ["label_name,label_hierarchy,filename,shape_name,points\n", *lines])
    assert file.pairs.name.tolist() == ["Sponges > Flat", "Corals > Flat", "Cod"]


def test_eventmeasures_3d_points_are_sent_to_its_points():
    table = "OpCode\tFrameLeft\tX\tY\tZ\tSpecies\tNumber\ns1\t10\t-70.1\t8.2\t-17.5\tcod\t1\n"
    assert "_Points.txt" in refusal(score, write("s1.csv", row()), write("t.txt", table), "counts")


def test_what_trackeval_does_not_read_is_passed_over():
    write("gt/s/gt/gt.txt", MOT_ROWS), write("gt/s/gt/gt_train_half.txt", MOT_ROWS)
    write("tracker/data/s.txt", MOT_ROWS)
    write("tracker/pedestrian_summary.txt", "A B C D E F G H I J\n" + "100 100 100 2 0 0 2 2 1 1")
    assert_includes(overall("tracker", "gt", "mot"), {"idf1": 1, "num_unique_objects": 1})


def test_a_sonars_clip_pairs_with_its_tracks():
    write("c/a_tracks.csv", row())
    assert overall("c", write("t.csv", "file,species,maxn\na.aris,cod,1\n"), "counts")["mae"] == 0


def test_a_list_of_results_is_described_with_its_truth_or_without():
    found = write("c.json", json.dumps([{"image_id": 1, "category_id": 7, "bbox": [0, 0, 9, 9]}]))
    truth = {"images": [{"id": 1}], "categories": [{"id": 7, "name": "cod"}], "annotations": []}
    assert inspect(found).classes == {"7": 1}
    assert inspect(found, truth=truth).classes == {"cod": 1}
