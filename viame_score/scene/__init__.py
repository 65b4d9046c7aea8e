"""From files to scenes: pair files, align frames, select classes and find overlaps."""
