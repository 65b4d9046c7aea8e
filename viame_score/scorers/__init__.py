"""A module or package for each mode, named by its result key and holding its `SCORER`."""
