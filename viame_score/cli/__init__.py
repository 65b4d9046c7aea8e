"""The `viame-score` command. Modules here import the scientific stack only once they run."""

from viame_score.cli.app import main

__all__ = ["main"]
