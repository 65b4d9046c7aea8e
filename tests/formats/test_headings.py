"""Columns take their roles by evidence. Where that is not enough, a stop says what settles it."""

import json

import openpyxl
import pytest
import xlwt

from tests.helpers import outcome, read, refusal, results, row, scores, write
from viame_score import Settings, score

BOX = "image,xmin,ymin,xmax,ymax"
TRUTH = f"{BOX},species\na.jpg,0,0,10,10,cod\n"


def scored(heading, hit="0.9", alarm="0.2"):
    return f"{BOX},species,{heading}\na.jpg,0,0,10,10,cod,{hit}\na.jpg,50,0,60,10,cod,{alarm}\n"


def in_two_places(heading, first, second):
    """Two tables whose boxes match only if the places are taken for one."""
    header = f"{heading},frame,xmin,ymin,xmax,ymax\n"
    rows = "{},5,0,0,10,10\n{},5,50,0,60,10\n"
    return header + rows.format(first, second), header + rows.format(second, first)


POINTS = "image,x,y,width,height\na.jpg,5,5,640,480\na.jpg,55,5,640,480\n"


@pytest.mark.parametrize("heading", ["det_conf", "class_prob", "classificationProbability"])
def test_a_word_in_its_heading_makes_a_score(heading):
    assert outcome(scored(heading), TRUTH, threshold=0.5) == (1, 0, 0)


@pytest.mark.parametrize(
    "tables",
    [
        in_two_places("chapter_path", "bay/one.mp4", "bay/two.mp4"),
        in_two_places("anything", "one.MOV", "two.MOV"),
        in_two_places("media", 11, 12),
        in_two_places("camera_id", "left", "right"),
        in_two_places("OpCode", "A1", "A2"),
        in_two_places("Flight", "A", "B"),
    ],
)
def test_a_column_that_tells_videos_apart_is_the_video(tables):
    assert outcome(*tables) == (0, 2, 2)


def test_a_folder_column_is_part_of_the_image():
    header = "File,RelativePath,xmin,ymin,xmax,ymax\n"
    computed, truth = (
        f"{header}a.jpg,{one},0,0,9,9\na.jpg,{two},,,,\n" for one, two in ("xy", "yx")
    )
    assert outcome(computed, truth) == (0, 1, 1)


def test_two_columns_that_could_be_the_score_stop_the_run():
    computed = scored("det_conf,cls_conf", "0.9,0.1", "0.2,0.8")
    assert "--columns score=" in refusal(outcome, computed, TRUTH)
    assert outcome(computed, TRUTH, threshold=0.5, columns="score=det_conf") == (1, 0, 0)


def test_an_animal_without_a_place_is_scored_by_its_image():
    truth = f"{BOX},species\na.jpg,,,,,cod\n"
    assert "--match frame" in refusal(outcome, TRUTH, truth)
    assert outcome(TRUTH, truth, match="frame") == (1, 0, 0)


def test_a_box_of_zeros_is_an_empty_image():
    assert outcome(TRUTH, TRUTH + "b.jpg,0,0,0,0,cod\n") == (1, 0, 0)


def test_a_missing_score_stops_only_a_model():
    assert "line 3" in refusal(outcome, scored("score", alarm="NA"), TRUTH)
    assert outcome(TRUTH, scored("score", alarm="NA")) == (1, 0, 1)


def test_a_heading_that_no_table_has_stops_the_run():
    assert "confidense" in refusal(outcome, scored("score"), TRUTH, columns="score=confidense")


def test_an_ordinary_extra_column_is_left_to_the_account():
    found = results("prc", scored("score"), f"{BOX},species,observer\na.jpg,0,0,10,10,cod,p1\n")
    assert (found.notes, found.methods[0].inputs["truth"].unused) == ([], {"observer"})


@pytest.mark.parametrize(("true", "expected"), [("1", "1"), ("kob", "kob")])
def test_a_name_wins_over_an_id_unless_the_other_side_has_only_ids(true, expected):
    computed = f"{BOX},labels,species\na.jpg,0,0,10,10,1.0,kob\n"
    found = scores("prc", computed, TRUTH.replace("cod", true))
    assert found.classes["tp"].to_dict() == {expected: 1}


def test_a_table_of_a_coco_truths_ids():
    truth = {
        "images": [{"id": 4, "file_name": "f.png"}],
        "categories": [{"id": 7, "name": "crab"}],
        "annotations": [{"id": 1, "image_id": 4, "category_id": 7, "bbox": [0, 0, 9, 9]}],
    }
    table = write(
        "c.csv", "image_id,category_id,bbox_x,bbox_y,bbox_width,bbox_height\n4,7,0,0,9,9\n"
    )
    found = score(table, write("t.json", json.dumps(truth)), "prc")
    assert found.methods[0]["prc"].classes["tp"].to_dict() == {"crab": 1}


def test_dashes_and_exponents_leave_a_column_of_counts():
    for name in "ab":
        write(f"c/{name}.csv", row())
    found = score("c", write("t.csv", "video,cod,hake\na,1.2E+03,-\nb,1,4\n"), "counts")
    assert found.methods[0]["counts"].overall["truth_maxn_total"] == 1205


def test_the_key_of_metadata_may_stand_anywhere():
    boxes = write("t.csv", [row(image="a.jpg"), row(2, 1, image="b.jpg")])
    metadata = write("g.csv", "depth,site,image\n10,north,a.jpg\n12,south,b.jpg\n")
    found = score(boxes, boxes, "prc", Settings(metadata=metadata, by="site"))
    assert list(found.methods[0]["prc"].groups) == ["north", "south"]


def workbook(*sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"day {number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for cells in rows:
            sheet.append(cells)
    book.active = len(sheets) - 1
    book.save("t.xlsx")
    return "t.xlsx"


def true_total(truth):
    found = score(write("a.csv", row()), truth, "counts")
    return found.methods[0]["counts"].overall["truth_maxn_total"]


@pytest.mark.parametrize("cell", ["#REF!", "#N/A", "=1+2"])
@pytest.mark.parametrize("below", [1, None])
def test_a_cell_without_a_value_is_no_zero(cell, below):
    table = [["video", "cod", "ray"], ["a", 1, cell], ["b", 1, below]]
    assert "line 2" in refusal(true_total, workbook(table))


def test_an_error_saved_as_text_is_no_remark():
    assert "#REF!" in refusal(true_total, write("t.csv", "video,cod,ray\na,1,#REF!\n"))


@pytest.mark.parametrize("is_broken", [False, True])
def test_the_oldest_kind_of_workbook(is_broken):
    book = xlwt.Workbook()
    sheet = book.add_sheet("counts")
    for line, cells in enumerate([["video", "cod", "ray"], ["a", 2]]):
        for column, cell in enumerate(cells):
            sheet.write(line, column, cell)
    if is_broken:
        sheet.row(1).set_cell_error(2, "#DIV/0!")
    book.save("t.xls")
    if is_broken:
        assert "C2 is the error #DIV/0!" in refusal(true_total, "t.xls")
    else:
        assert true_total("t.xls") == 2


def test_a_kind_whose_errors_cannot_be_seen_is_refused():
    assert "Save it as .xlsx" in refusal(true_total, write("t.ods", b"PK"))


@pytest.mark.parametrize(
    "notes", [[], [["Read me"]], [["Reef survey", None], ["About", "Counts by one reader, in May"]]]
)
def test_a_first_sheet_of_notes_is_passed_over(notes):
    assert true_total(workbook(notes, [["video", "cod"], ["a", 2]])) == 2


def test_the_first_visible_sheet_is_read_and_its_twin_stops_the_run():
    sheets = [[["video", "cod"], ["a", count]] for count in (9, 2)]
    assert true_total(workbook(*sheets, hidden=[0])) == 2
    assert "day 1" in refusal(true_total, workbook(*sheets))


def test_x_and_y_that_may_be_centres():
    computed = "image,x,y,width,height,class\na.jpg,5,5,10,10,cod\n"
    assert "--columns cx=x,cy=y" in " ".join(results("prc", computed, TRUTH).notes)
    assert outcome(computed, TRUTH, columns="cx=x,cy=y") == (1, 0, 0)


@pytest.mark.parametrize("species", [4, 8, 9])
def test_a_wide_table_of_numbered_videos_is_not_one_of_boxes(species):
    header = ",".join(["Reference", "cod", *(f"ray {n}" for n in range(species))])
    write("c/101.csv", row())
    found = score("c", write("t.csv", f"{header}\n101,3{',1' * species}\n"), "counts")
    assert found.methods[0]["counts"].overall["truth_maxn_total"] == 3 + species


def test_a_table_of_one_opcode_pairs_with_its_share_of_the_truth():
    computed, truth = in_two_places("OpCode", "A", "A")[0], in_two_places("OpCode", "A", "B")[0]
    assert outcome(computed, truth, unpaired="empty") == (1, 1, 1)


def test_points_beside_their_images_size():
    advice = "image_width=width,image_height=height"
    assert advice in refusal(outcome, TRUTH, POINTS, match="cover")
    assert outcome(TRUTH, POINTS, match="cover", columns=advice) == (1, 0, 1)
    assert len(read("small.csv", POINTS.replace("640,480", "640,399"))) == 2


@pytest.mark.parametrize(
    "truth",
    ["image,species,count,X,Y\na.jpg,cod,3,3450,620\n", "image,cod,x,y\na.jpg,3,3450,620\n"],
)
def test_counts_with_places_on_a_map_are_not_points(truth):
    assert "--truth-format counts" in refusal(scores, "counts", TRUTH, truth)
    assert scores("counts", TRUTH, truth, truth_format="counts").overall["truth_total"] == 3


def test_a_vague_heading_does_not_win_the_count():
    truth = write("t.csv", "video,species,Max,n\na,cod,2,8\n")
    assert "--columns count=" in refusal(true_total, truth)
    found = score("a.csv", truth, "counts", Settings(columns="count=Max"))
    assert found.methods[0]["counts"].overall["truth_maxn_total"] == 2


@pytest.mark.parametrize("table", ["video,cod,All\na,2,2\n", "video,cod\na,2\nAll,2\n"])
def test_the_margins_of_pandas_are_sums(table):
    assert "'All' is a sum" in refusal(true_total, write("t.csv", table))


def test_a_sheet_with_one_more_column_is_a_twin_and_one_of_sites_is_not():
    counts = [["video", "cod"], ["a", 2]]
    assert "day 1" in refusal(true_total, workbook(counts, [["video", "cod", "notes"], ["b", 1]]))
    assert true_total(workbook(counts, [["video", "site"], ["a", "north"]])) == 2


def test_headings_in_pixels_and_fractions_that_overhang():
    pixels = "image,X min (px),Y min (px),X max (px),Y max (px)\na.jpg,80,0,112,10\n"
    assert outcome(f"{BOX}\na.jpg,0.8,0,1.12,0.1\n", pixels, image_size="100x100") == (1, 0, 0)


def test_a_year_that_pandas_wrote_is_one_group():
    write("c/a.csv", row()), write("c/b.csv", row())
    options = Settings(metadata=write("m.csv", "video,year\na,2025.0\nb,2025\n"), by="year")
    assert list(score("c", "c", "prc", options).methods[0]["detection"].groups) == ["2025"]


def test_when_no_video_pairs_another_column_may_name_them():
    write("c/a.csv", row()), write("t.csv", "Filename,species,MaxN,Sample\na,cod,2,1\n")
    assert "--columns video=Filename, 1 would pair" in refusal(score, "c", "t.csv", "counts")
    found = score("c", "t.csv", "counts", Settings(columns="video=Filename"))
    assert found.methods[0]["counts"].overall["mae"] == 1


def test_points_that_stand_for_several_animals_and_points_that_are_numbered():
    points = "image,x,y,number,angle\na.jpg,5,5,{},30\na.jpg,55,5,2,30\n"
    assert "'number' holds counts" in refusal(outcome, TRUTH, points.format(2), match="cover")
    assert outcome(TRUTH, points.format(1), match="cover") == (1, 0, 1)


def test_a_blank_template_is_no_twin():
    assert true_total(workbook([["video", "cod"], ["a", 2]], [["video", "cod"]])) == 2


def test_like_boxes_in_two_videos_are_not_two_readers():
    header = "video,frame,xmin,ymin,xmax,ymax,species,observer\n"
    rows = [f"{v},{f},0,0,9,9,cod,{who}\n" for f in range(4) for v, who in ("ap", "bq")]
    table = write("t.csv", [header, *rows])
    assert score(write("c.csv", [header, *rows]), table, "prc").flat()["detection/tp"] == 8
