"""The libraries that solve assignments. They are slow to import, so import this only on need."""

from motmetrics import MOTAccumulator
from motmetrics.lap import linear_sum_assignment as cheapest_assignment
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

__all__ = [
    "MOTAccumulator",
    "cheapest_assignment",
    "connected_components",
    "coo_array",
    "csr_matrix",
    "linear_sum_assignment",
    "min_weight_full_bipartite_matching",
]
