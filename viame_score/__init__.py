"""Score detectors and trackers against annotated truth. Start with `score`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .settings import Settings

if TYPE_CHECKING:
    from .conversion import convert
    from .evaluate import score
    from .evaluate_points import clearmot
    from .results import Method, Results, Scores

__version__ = "0.1.0"
__all__ = ["InputError", "Method", "Results", "Scores", "Settings", "clearmot", "convert", "score"]

# Imported on first use, so that `viame-score --help` does not wait for the scientific stack.
_HOMES = {
    "clearmot": "evaluate_points",
    "convert": "conversion",
    "score": "evaluate",
    "Method": "results",
    "Results": "results",
    "Scores": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
