"""A module for each mode, named by its result key and holding its `PRESENTER`."""
