"""The docs' examples run and print what they show, and the recipes for extending it work."""

import json
import os
import re
import runpy
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.formats.samples import COCO
from tests.helpers import PROJECT, row, run, run_python, write
from viame_score import inspect
from viame_score.compat import score_results
from viame_score.core.formats import FORMATS

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
RECIPES = PROJECT / "docs" / "architecture.md"


def examples(page):
    """Each as its language and its text."""
    return re.findall(r"^```(sh|python|text)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def paragraphs(text):
    return text.strip("\n").split("\n\n")


def write_what_the_examples_name():
    shutil.copytree(PROJECT / "fixtures", "fixtures", ignore=shutil.ignore_patterns("kwant"))
    boxes = [row(1, 1600, image="a.png", pairs="cod,0.9"), row(2, 1900, image="b.png")]
    for name in ("old/dive1", "new/dive1", "truth/dive1"):
        write(f"{name}.csv", boxes)
    for name in ("classified", "labelled"):
        write(f"{name}.csv", boxes)

    write("dataset/data.yaml", "val: images/val\nnames: [cod]\n")
    write("dataset/labels/val/a.txt", "0 0.5 0.5 1 1\n")
    write("dataset/images/val/a.pgm", "P2 9 9 1 ")
    write("instances_val.json", json.dumps(COCO))
    for name, image, label in (("runs/predictions", "a", 0), ("results", 9, 3)):
        found = {"image_id": image, "category_id": label, "bbox": [0, 0, 9, 9], "score": 0.5}
        write(f"{name}.json", json.dumps([found]))
    for name in ("tracks", "tags"):
        write(f"{name}.csv", "id,time,x\nseal4,0,1\n")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p != RECIPES], ids=lambda page: page.stem
)
def test_the_examples_run(page, capsys):
    write_what_the_examples_name()
    variables = {}
    for language, text in examples(page):
        if language == "python":
            exec(text, variables)
            printed = capsys.readouterr().out.splitlines()
            assert set(re.findall(r"^print\(.*\)  # (.*)$", text, re.M)) <= set(printed)
            continue
        if language == "text":  # whole paragraphs of what the last command printed
            assert set(paragraphs(text)) <= set(paragraphs(printed))
            continue
        for program, *words in map(shlex.split, text.replace("\\\n", "").splitlines()):
            if program == "viame-score":
                done = run(*words)
            else:
                assert [program, words[0]] == ["python", "scripts/score_results.py"]
                done = CliRunner().invoke(score_results.main, words[1:])
            assert done.exit_code == 0, done.stderr
            printed = done.stdout.replace(os.sep, "/")
            if page.parent.name == "guides" and program == "viame-score":
                assert_its_settings_repeat_it(words, printed)


def assert_its_settings_repeat_it(words, printed):
    if "-o" in words and (folder := Path(words[words.index("-o") + 1])).is_dir():
        inputs = takewhile(lambda word: not word.startswith("-"), words)
        again = run(*inputs, "--settings", folder / "settings.toml")
        assert again.stdout.replace(os.sep, "/") == printed


def test_the_python_examples_pass_a_type_check():
    api = pytest.importorskip("mypy.api")
    code = [text for language, text in examples(PROJECT / "docs" / "python.md")]
    code.append('reveal_type(results["detections"].detection.overall)')
    write("mypy.ini", f"[mypy]\nmypy_path = {PROJECT}\nignore_missing_imports = true\n")
    printed, _, status = api.run(["--follow-imports=silent", str(write("examples.py", code))])
    assert status == 0, printed
    assert re.search(r'Revealed type is ".*dict\[.*str, Any\]"', printed)


def test_the_guides_show_their_fixtures_settings():
    guides = "".join(page.read_text("utf-8") for page in PAGES if page.parent.name == "guides")
    shown = re.findall(r"^```toml\n(.*?)^```", guides, re.S | re.M)
    files = (PROJECT / "fixtures").glob("*/survey.toml")
    assert sorted(shown) == sorted(file.read_text("utf-8") for file in files)


def test_the_tutorial_quotes_only_figures_that_its_step_shows():
    steps = (PROJECT / "docs" / "tutorial.md").read_text("utf-8").split("\n## ")
    quoted = [(figure, step) for step in steps for figure in re.findall(r"\*\*(.+?)\*\*", step)]
    assert quoted
    for figure, step in quoted:
        shown = re.search(r"```text\n(.*?)```", step, re.S)[1]
        assert figure in [word.rstrip(".,") for word in shown.split()]


def test_the_reference_of_options_is_current():
    made = runpy.run_path(PROJECT / "docs" / "make_options.py")
    assert made["PAGE"].read_text("utf-8") == made["page"](), "Run `make docs`."


def test_links_lead_to_a_page_and_a_heading():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"


def test_the_recipes_add_a_format_a_rival_a_metric_and_a_mode():
    """A recipe's first line names its file, and perhaps the line that it goes after or before."""
    shutil.copytree(PROJECT / "viame_score", "viame_score")
    for _, text in examples(RECIPES):
        name, side, line = re.match(r"# (\S+?)(?:, (after|before): (.*))?\n", text).groups()
        if line:
            old = Path(name).read_text("utf-8")
            assert old.count(line) == 1
            text = old.replace(line, f"{line}\n{text}" if side == "after" else f"{text}\n{line}")
        write(name, text)
    write("c.dots", "0 5 5 cod\n0 55 5 cod\n0 95 5 cod\n")
    write("t.csv", [row(1), row(2, box=(50, 0, 60, 20))])

    words = "-m viame_score all c.dots t.csv --match cover -o out --all-files"
    done = run_python(*words.split())
    assert done.returncode == 0, done.stderr
    [method] = json.loads(Path("out/results.json").read_text())["methods"]
    assert method["mot"]["overall"]["boxes_per_true_box"] == 3 / 2
    assert method["sizes"]["overall"] == {"true_area": 150}
    page = Path("out/report.html").read_text("utf-8")
    assert "Box ratio" in run_python("-m", "viame_score", "mot", "c.dots", "t.csv").stdout
    assert "True area" in page
    assert Path("out/sizes.csv").exists()
    assert "How large" in run_python("-m", "viame_score", "sizes", "--help").stdout
    write("wide.csv", [row(1, box=(-10, -10, 20, 20)), row(2, box=(40, -20, 70, 40))])
    assert "have a margin" in run_python("-m", "viame_score", "prc", "wide.csv", "t.csv").stderr


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_has_a_sample_that_is_read_as_it(name):
    page = (PROJECT / "docs" / "formats.md").read_text(encoding="utf-8")
    extension, text = re.search(rf"\(`{name}`\)\n\n```(\w+)\n(.*?)```", page, re.DOTALL).groups()
    account = inspect(write(f"labels/a.{extension}", text).parent).account
    assert (account.formats, account.read > 0) == ({name}, True)
