"""Plots of results. Each takes an optional matplotlib `ax`, and returns the axes it drew on."""

from viame_score.report.plots.counts import count_scatter
from viame_score.report.plots.detection import confusion_matrix, pr_curves
from viame_score.report.plots.roc import roc_curves
from viame_score.report.plots.sweep import sweep_curves

__all__ = ["confusion_matrix", "count_scatter", "pr_curves", "roc_curves", "sweep_curves"]
