import sys
from pathlib import Path

import pytest

from tests.helpers import row, run, write
from tests.run.workers.season import write_season
from viame_score import Settings, score
from viame_score.core.modes import IN_ALL
from viame_score.inputs.rules import Rules
from viame_score.run.sequence import Task
from viame_score.run.summary import summarize


def test_kept_tallies_give_the_scores_of_any_sequences():
    [season] = score(*write_season(4)).methods
    some = {name: season.tallies[name] for name in ("dive1", "dive3")}
    from_tallies, _ = summarize(
        "c", some, [Task.of(m.name, Settings()) for m in IN_ALL], Rules.load(Settings())
    )
    for path in Path().glob("?/dive[02].csv"):
        path.unlink()
    expected = score("c", "t").methods[0].to_dict()
    del expected["operating_point"]  # it needs a second pass over the files
    assert from_tallies.to_dict() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8():
    for folder in ("c\udce9", "t"):
        write(f"{folder}/r\udce9cif.csv", row())
    assert run("all", "c\udce9", "t", "-o", "out").exit_code == 0
    assert r"c\udce9,r\udce9cif" in Path("out/matches.csv").read_text()
