"""From two files to a scene: align their frames, select classes, and find overlaps."""
