"""Score detectors and trackers against annotated truth. Start with `score`."""

# These load on first use, so that `--help` does not wait for NumPy.
lazy from viame_score import report
lazy from viame_score.conversion import convert
lazy from viame_score.core.errors import InputError, InputWarning
lazy from viame_score.core.results import Method, Results, Scores
lazy from viame_score.core.settings import Settings
lazy from viame_score.core.version import __version__
lazy from viame_score.inspection import inspect
lazy from viame_score.run.evaluate import score
lazy from viame_score.run.evaluator import Evaluator
lazy from viame_score.run.points import clearmot
lazy from viame_score.run.totals import estimate, sample
lazy from viame_score.verification import verify

__all__ = [
    "Evaluator",
    "InputError",
    "InputWarning",
    "Method",
    "Results",
    "Scores",
    "Settings",
    "__version__",
    "clearmot",
    "convert",
    "estimate",
    "inspect",
    "report",
    "sample",
    "score",
    "verify",
]
