@echo off
rem KWANT's track statistics for each class. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -trk-kwant-stats output_kwant_stats.txt -threshold 0.10 --per-class %*
