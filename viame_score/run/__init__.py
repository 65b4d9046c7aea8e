"""Score whole inputs: each sequence in a worker, and then their tallies together."""
