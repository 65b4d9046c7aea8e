"""The package's shape, and the names that users import from it."""

import ast

from tests.helpers import PROJECT, run_python
from viame_score.core.version import __version__


def test_the_documented_names_are_there_after_a_plain_import():
    code = """if True:
        import viame_score as v
        v.score, v.clearmot, v.convert, v.Settings, v.Results, v.Method, v.Scores, v.InputError
        v.report.to_text, v.report.to_json, v.report.write, v.report.RocStyle, v.__version__
        v.report.plots.pr_curves, v.report.plots.confusion_matrix, v.report.plots.roc_curves
        v.report.plots.count_scatter, v.report.plots.sweep_curves
    """
    done = run_python("-c", code)
    assert (done.returncode, done.stderr) == (0, "")


def test_no_init_file_holds_logic():
    for path in (PROJECT / "viame_score").rglob("__init__.py"):
        statements = {type(statement) for statement in ast.parse(path.read_text()).body}
        assert statements <= {ast.Expr, ast.Import, ast.ImportFrom, ast.Assign}, path


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {__version__}\n" in (PROJECT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {__version__}\n" in (PROJECT / "CHANGELOG.md").read_text("utf-8")
