"""Plots of results. Each takes an optional matplotlib `ax`, and returns the axes it drew on."""

from .counts import count_scatter
from .detection import confusion_matrix, pr_curves
from .roc import roc_curves
from .sweep import sweep_curves

__all__ = ["confusion_matrix", "count_scatter", "pr_curves", "roc_curves", "sweep_curves"]
