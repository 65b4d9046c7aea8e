"""A small synthetic file in each format, and the boxes that it holds, worked out by hand."""

import json

DIVE = {
    "version": 2,
    "fps": 5,
    "groups": {},
    "tracks": {
        "99": {
            "id": 4,
            "confidencePairs": [["hake", 0.2], ["cod", 0.9]],
            "attributes": {"sex": "f"},
            "features": [
                {"frame": 2, "bounds": [40, 0, 50, 10], "fishLength": 31},
                {"frame": 0, "bounds": [0, 0, 10, 10], "interpolate": True, "head": [1, 2]},
                {"frame": 5, "bounds": [0, 0, 8, 8], "interpolate": True},
            ],
        }
    },
}
COCO = {
    "images": [{"id": 9, "file_name": "img10.png"}, {"id": 12, "file_name": "img2.png"}],
    "categories": [{"id": 7, "name": "cod", "keypoints": ["head"]}, {"id": 3, "name": "hake"}],
    "annotations": [
        {"id": 0, "image_id": 9, "category_id": 3, "bbox": [5, 5, 10, 20], "track_id": 1},
        {"id": 1, "image_id": 12, "category_id": 7, "bbox": [0, 0, 4, 4], "prob": [0.7, 0.2],
         "segmentation": [[0, 0, 4, 0, 0, 4]], "keypoints": [1, 1, 2], "score": 0.5},
    ],
}  # fmt: skip
CVAT = """<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version><meta><task><name>t</name></task></meta>
<image id="3" name="a.png">
  <box label="cod" xtl="1" ytl="2" xbr="3.5" ybr="4"><attribute name="score">0.5</attribute></box>
  <polygon label="ray" points="5,5;9,6;7,8"/>
</image>
<track id="2" label="hake">
  <box frame="0" outside="0" xtl="0" ytl="0" xbr="9" ybr="9"/>
  <box frame="1" outside="1" xtl="0" ytl="0" xbr="9" ybr="9"/>
</track>
</annotations>
"""
HABCAM = '''Image,code,name,geometry
b.png 467 201501
a.png 185 201501 line 100 100 130 140
"a.png" 188 "boundingBox" 10 20 50 60
c.png,185,live sea scallop,"""point"": [60, 70]"
'''
VOC = """<annotation><filename>a.jpg</filename><source><annotation>x</annotation></source>
<size><width>200</width><height>100</height></size>
<object><name>cod</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3.5</xmax><ymax>4</ymax></bndbox>
<part><name>head</name></part></object></annotation>
"""
MEGADETECTOR = {
    "detection_categories": {"1": "animal"},
    "classification_categories": {"7": "otter"},
    "images": [
        {"file": "b.jpg", "width": 200, "height": 100, "detections": [
            {"category": "1", "conf": 0.5, "bbox": [0, 0.5, 0.25, 0.5]},
            {"category": "1", "conf": 0.5, "bbox": [0.5, 0, 0.5, 1],
             "classifications": [["7", 0.5]]},
        ]},
        {"file": "a.jpg", "detections": []},
    ],
}  # fmt: skip
OCEANEYES = """filename,a,b,c,species,e,fish_conf,species_conf,h,i,is_head_tail,line
a.jpg,x,x,x,no fish,x,0,0,x,x,no,,,,
b.jpg,x,x,x,cod,x,0.5,0.75,x,x,yes,"(100, 200)","(190, 200)"
"""
TABLE = """Label,File name,W,H,x_min,y_min,x_max,y_max,Confidence
cod,b10.png,640,480,1,2,3.5,4,0.5
,b9.png,640,480,,,,,
"""
BIIGLE = """label_name,filename,shape_name,points,attributes,annotation_id
cod,a.jpg,Circle,"[10,20,5]","{""width"":640,""height"":480}",7
ray,b.jpg,Rectangle,"[1,2,3.5,2,3.5,4,1,4]","{""width"":640,""height"":480}",8
"""
_TRACK = {"hake": 0.2, "cod": 0.9}

# Format: file name, text, and (track, frame, corners, class scores) for each box.
SAMPLES = {
    "viame_csv": (
        "a.csv",
        "1,a.png,0,0,0,10.5,10,0.9,-1,mérou,0.9,cod,0.25\n2,b.png,1,50,50,60,60,1,31.5,cod,1\n",
        [
            (1, 0, (0, 0, 10.5, 10), {"mérou": 0.9, "cod": 0.25}),
            (2, 1, (50, 50, 60, 60), {"cod": 1}),
        ],
    ),
    "dive": (
        "a.json",
        json.dumps(DIVE, indent=1),
        [
            (4, 0, (0, 0, 10, 10), _TRACK),
            (4, 1, (20, 0, 30, 10), _TRACK),
            (4, 2, (40, 0, 50, 10), _TRACK),
            (4, 5, (0, 0, 8, 8), _TRACK),
        ],
    ),
    "coco": (
        "a.json",
        json.dumps(COCO, indent=1),
        [(-1, 0, (0, 0, 4, 4), {"cod": 0.7, "hake": 0.2}), (1, 1, (5, 5, 15, 25), {"hake": 1})],
    ),
    "kw18": (
        "a.kw18",
        "3 2 7 0 0 0 0 0 0 1 2 3.5 4 0 0 0 0 7 0.5\n3 2 8 0 0 0 0 0 0 1 2 3 4 0 0 0 0 8 -1\n",
        [(3, 7, (1, 2, 3.5, 4), {}), (3, 8, (1, 2, 3, 4), {})],
    ),
    "mot": (
        "a.txt",
        "1,5,10,20,30.5,40,0.5,-1,-1,-1\n2,5,10,20,30,40,0,-1,-1,-1\n",
        [(5, 0, (10, 20, 40.5, 60), {}), (5, 1, (10, 20, 40, 60), {})],
    ),
    "scallop_tk": (
        "a.csv",
        "a.png,120,15.5,25,20,0,LIVE,0.9,1\na.png,120,15.5,25,20,0,DEAD,0.1,2\n",
        [(-1, 0, (0, 95, 40.5, 145), {"LIVE": 0.9})],
    ),
    "habcam": (
        "a.txt",
        HABCAM,
        [
            (-1, 1, (10, 20, 50, 60), {"188": 1}),
            (-1, 1, (90, 95, 140, 145), {"185": 1}),
            (-1, 2, (10, 20, 110, 120), {"185": 1}),
        ],
    ),
    "voc": ("a.xml", VOC, [(-1, 0, (1, 2, 3.5, 4), {"cod": 1})]),
    "megadetector": (
        "a.json",
        json.dumps(MEGADETECTOR, indent=1),
        [(-1, 1, (0, 50, 50, 100), {"animal": 0.5}), (-1, 1, (100, 0, 200, 100), {"otter": 0.25})],
    ),
    "oceaneyes": ("a.csv", OCEANEYES, [(-1, 1, (86.5, 174, 203.5, 226), {"cod": 0.75})]),
    "fishnet": ("a.csv", "boat,1,10,50.5,20,60,tuna\n", [(-1, 0, (10, 20, 50.5, 60), {"tuna": 1})]),
    "table": ("a.csv", TABLE, [(-1, 1, (1, 2, 3.5, 4), {"cod": 0.5})]),
    "biigle": (
        "a.csv",
        BIIGLE,
        [(-1, 0, (5, 15, 15, 25), {"cod": 1}), (-1, 1, (1, 2, 3.5, 4), {"ray": 1})],
    ),
    "cvat": (
        "a.xml",
        CVAT,
        [
            (-1, 3, (1, 2, 3.5, 4), {"cod": 0.5}),
            (-1, 3, (5, 5, 9, 8), {"ray": 1}),
            (2, 0, (0, 0, 9, 9), {"hake": 1}),
        ],
    ),
}
