"""Stand-ins for VIAME's own scorers: `viame score` and `score_results.py`, with their files."""
