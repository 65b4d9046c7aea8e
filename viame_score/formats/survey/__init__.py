"""The files that hold no boxes: counts, labels, filters, lists, metadata, windows and points."""
