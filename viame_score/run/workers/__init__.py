"""Where the per-sequence work runs: in this process, in a pool of them, or on a Dask cluster.

Each gives the same tallies in the same order, and stops at the same first error.
"""
