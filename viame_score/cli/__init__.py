"""The options, and the commands that they belong to. NumPy is imported only once one runs."""
