"""The files that hold no boxes: labels, filters, lists, windows, counts and points."""
