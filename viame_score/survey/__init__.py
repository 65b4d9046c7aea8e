"""Counts, as a survey uses them.

A *statistic* turns boxes into a table of unit by class, where a unit is a video or an image. A
reader's table is one already. All else is a function of such tables. In the order of reading:

    statistics   MaxN, individuals, MeanCount, passage, and the count by image
    readers      a reader's table, laid on the model's frames and classes
    tally        both sides' tables, reduced to sums over the units
    errors       bias, error, ratio and the like, from those sums
    ratios       the interval of the ratio, and whether it drifts between groups
    sampling     which units to read
    estimates    the survey's total, corrected by the units that were read
"""
