import datetime
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings

from tests.helpers import boxes, figures, read, refusal, row, scores, write
from tests.surveys import as_csv, surveys
from viame_score import InputError, Settings, score
from viame_score.core import limits


def as_frame(side):
    rows = [[b.frame, b.track, *b.corners, b.top, b.score] for b in side]
    columns = ["frame", "track", "left", "top", "right", "bottom", "class", "score"]
    return pd.DataFrame(rows, columns=columns)


@settings(max_examples=10)
@given(surveys(ties=True))
def test_one_scene_gives_one_result_in_every_form(survey):
    sides = [[box._replace(scores={box.top: box.score}) for box in side] for side in survey]
    frames = list(map(as_frame, sides))
    for name, side, frame in zip(("computed", "truth"), sides, frames, strict=True):
        write(f"viame/{name}.csv", as_csv(side))
        frame.to_csv(f"{name}.csv")
        frame.to_excel(f"{name}.xlsx", index=False, startrow=2, startcol=1)
    forms = [
        [form.format(name) for name in ("computed", "truth")]
        for form in ("viame/{}.csv", "{}.csv", "{}.xlsx")
    ]
    found = [
        score(*form, "all", Settings(all_frames=True)).methods[0].to_dict()
        for form in [*forms, frames]
    ]
    found = list(map(figures, found))
    assert found[1:] == found[:-1]


@pytest.mark.parametrize(
    "text",
    [
        "category,image,bbox_x,bbox_y,bbox_w,bbox_h,width\ncod,a,10,20,30,40,640\n",
        "file_name,x0,y0,x1,y1,species\na.png,10,20,40,60,cod\n",
        "img,x1,y1,x2,y2,class,name\na.png,10,20,40,60,3,cod\n",
        "My survey\n\nPhoto;CX;CY;W;H;Taxon\n;;\na;25,0;40;30;40;cod\n",
        "img_id,bbox_id,x_min,x_max,y_min,y_max,label_l1\na,1,10,40,20,60,cod\n",
        '"","image","left","top","width","height","class","score"\n"1","a",10,20,30,40,"cod",NA\n',
        "image,xmin,ymin,xmax,ymax,label,image_width,image_height\na,.1,.1,.4,.3,cod,100,200\n",
    ],
)
def test_the_usual_spellings(text):
    assert boxes(read("a.csv", text)) == [(-1, 0, (10, 20, 40, 60), {"cod": 1})]


def test_videos_tracks_and_a_name_in_two_columns():
    header = "video_path,frame,xmin,ymin,xmax,ymax,w,h,genus,species,track_id\n"
    rows = [
        f"{video}.mp4,{frame},0,0,10,10,640,480,Gadus,morhua,f1\n"
        for video in "ab"
        for frame in (4, 5)
    ]
    write("t/a.csv", [row(1, 4, pairs="Gadus morhua,1"), row(1, 5, pairs="Gadus morhua,1")])
    write("t/b.csv", row(1, 4, pairs="Gadus morhua,1"))
    found = score(write("c.csv", [header, *rows]), "t", "mot", Settings(per_class=True))
    assert found.methods[0]["mot"].classes["idf1"].to_dict() == {"Gadus morhua": 6 / 7}


def test_columns_names_what_the_usual_spellings_miss():
    table = "pic,E,N,what\na,5,5,cod\n"
    assert "--columns" in refusal(scores, "prc", table, table)
    options = {"columns": "image=pic,x=E,y=N,class=what", "match": "cover"}
    assert scores("prc", table, row(image="a.png"), **options).classes.loc["cod", "tp"] == 1


def test_a_header_does_not_change_a_format_of_fixed_order():
    header = "id,image,frame,left,top,right,bottom,confidence,length,class,score\n"
    assert boxes(read("a.csv", [header, row(pairs="cod,0.5,ray,0.2")]))[0][3] == {
        "cod": 0.5,
        "ray": 0.2,
    }
    mot = "frame,id,x,y,w,h,conf,a,b,c\n1,4,0,0,9,9,1,-1,-1,-1\n"
    assert boxes(read("a.txt", mot))[0][:2] == (4, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,x,y\na,1,\n", "line 2: a coordinate is empty"),
        ("image,x,y\na,1,two\n", "line 2"),
        ("x,y,class\n1,2,cod\n", "image or frame"),
        ("image,cx,cy,w,h,angle\na,5,5,2,2,30\n", "turns"),
    ],
)
def test_a_bad_table(text, cause):
    assert cause in refusal(read, "a.csv", text)


def test_a_workbook_serves_for_counts_windows_and_labels():
    def workbook(name, text):
        pd.read_csv(io.StringIO(text)).to_excel(name, index=False)
        return name

    times = {"video": [7], "start": [datetime.time(0, 0, 1)], "end": [datetime.time(0, 1)]}
    book = openpyxl.Workbook()
    for line in (list(times), [values[0] for values in times.values()]):
        book.active.append(line)
    book.save("w.xlsx")
    options = {"labels": workbook("l.xlsx", "gadus,cod\n"), "windows": "w.xlsx", "fps": 5}
    computed = write("c.csv", [row(1, 4), row(2, 4, 50), row(3, 5)])
    found = score(
        computed,
        workbook("t.xlsx", "video,gadus\n7,1\n"),
        "counts",
        Settings(truth_format="counts", **options),
    )
    assert found.methods[0]["counts"].overall["exact"] == 1


def test_a_broken_or_vast_workbook():
    assert "workbook cannot be read" in refusal(read, "a.xlsx", "image,x,y\n")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save("a.xlsx")
    assert f"{limits.WORKBOOK_CELLS:,} cells" in refusal(score, "a.xlsx", "a.xlsx")


def test_a_row_of_totals_is_not_scored_as_a_box():
    table = "image,xmin,ymin,xmax,ymax,label\na.jpg,1,1,5,5,cod\nTotal,1,1,5,5,\n"
    with pytest.raises(InputError, match="line 3: a row of totals"):
        score(write("c.csv", table), write("t.csv", row()))


def test_a_taxon_without_a_genus_keeps_its_family():
    taxa = ["Labridae,,spp", "Monacanthidae,,spp", "Gadidae,Gadus,morhua", "Gadidae,,Gadus morhua"]
    file = read("a.csv", ["image,x,y,family,genus,species\n", *(f"a,1,1,{t}\n" for t in taxa)])
    assert list(file.pairs.name) == ["Labridae spp", "Monacanthidae spp", *["Gadus morhua"] * 2]
