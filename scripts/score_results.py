#!/usr/bin/env python3
"""Run viame-score with the flags of VIAME's script of this name. See docs/from-viame.md."""

from viame_score.compat.score_results import main

if __name__ == "__main__":
    main()
