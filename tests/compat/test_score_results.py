import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.helpers import PROJECT, row, run, write
from viame_score.compat.score_results import main

SCRIPTS = PROJECT / "scripts"
FLAGS = "-computed c.csv -truth t.csv"


@pytest.fixture(autouse=True)
def inputs():
    write(
        "c.csv", [row(1, pairs="cod,0.8"), row(2, x=50, pairs="cod,0.05"), row(3, 1, pairs="ray,1")]
    )
    write("t.csv", [row(1), row(2, 1, pairs="ray,1")])


def launch(words):
    return CliRunner().invoke(main, words.split(), catch_exceptions=False)


def test_every_output_at_once():
    done = launch(
        f"{FLAGS} -threshold 0.1 -iou-thresh 0.5 -defaultlabel x -input-ext .csv --use-cache "
        "-det-prc-conf prc -det-roc roc.pdf -logx --autoscale -rangex 1:9 -xlabel x -ylabel y "
        "-lw 2 -key mine -keyloc best --nokey -trk-kwant-stats k.txt -trk-hota-stats h.txt "
        "-trk-mot-stats m.txt --sweep-thresholds -sweep-interval 10"
    )
    assert done.exit_code == 0
    assert Path("prc/metrics.csv").exists()
    assert Path("roc.pdf").read_bytes().startswith(b"%PDF")
    assert "Detection-FA: 0" in Path("k.txt").read_text()
    assert re.search(r"HOTA +1.000", Path("h.txt").read_text())
    assert re.search(r"IDF1 threshold +0.425", Path("m.txt").read_text())


def test_a_folder_per_class_keeps_the_users_files():
    notes = write("mot/notes.txt", "mine")
    launch(f"{FLAGS} -trk-mot-stats mot -trk-kwant-stats k.txt --per-class --sweep-thresholds")
    assert notes.read_text() == "mine"
    assert re.search(r"MOTA +0.000", Path("mot/cod.txt").read_text())
    assert Path("k.ray.txt").exists()
    assert Path("mot/class_metrics.csv").read_text().splitlines()[:2] == [
        "# class,idf1,idf1_thresh,mota,mota_thresh",
        "cod,1.0,0.425,1.0,0.425",
    ]
    assert json.loads(Path("mot/dive.config.json").read_text())["confidenceFilters"]["cod"] == 0.425


def test_the_modes_take_the_same_spellings():
    done = run("mot", "-computed", "c.csv,t.csv", "-truth", "t.csv", "-threshold", "0.1", "--json")
    methods = json.loads(done.stdout)["methods"]
    assert [(m["name"], m["mot"]["overall"]["mota"]) for m in methods] == [("c", 1), ("t", 1)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (FLAGS, "at least one output"),
        ("-computed c.csv,c.csv -trk-mot-stats m.txt", "TRUTH"),
        (f"{FLAGS} -trk-mot-stats t.csv", "overwritten"),
        (f"{FLAGS} -trk-mot-stats m.txt -trk-hota-stats m.txt", "two outputs"),
    ],
)
def test_mistakes(words, cause):
    done = launch(words)
    assert done.exit_code == 2
    assert cause in done.stderr
    assert sorted(os.listdir()) == ["c.csv", "t.csv"]


def test_each_bat_is_in_step_with_its_sh():
    def flags(suffix, pattern):
        paths = (path for path in SCRIPTS.glob(f"*{suffix}") if path.stem != "launch")
        return {path.stem: re.search(pattern, path.read_text())[1] for path in paths}

    from_sh = flags(".sh", r'launch\.sh" (.*) "\$@"')
    assert len(from_sh) == 8
    assert flags(".bat", r'launch\.bat" (.*) %\*') == from_sh


@pytest.mark.skipif(os.name == "nt", reason="runs a .sh script")
def test_a_script_works_from_any_folder_with_spaces(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(SCRIPTS, "my tools/scripts")
    computed = shutil.copy("c.csv", "my model.csv")
    script = "my tools/scripts/track_kwant_stats_across_all.sh"
    subprocess.run([script, computed, "t.csv", "-threshold", "0"], check=True, capture_output=True)
    assert "Detection-FA: 1" in Path("output_kwant_stats.txt").read_text()
