"""Do the two sides fit? Each is a witness to how the other should be read.

`check.py` is the step. It tries *rival readings* on a sample, and knows no format and no heading.
"""
