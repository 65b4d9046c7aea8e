"""`verify`: score whole scenes with the unmodified scorers, and compare."""
