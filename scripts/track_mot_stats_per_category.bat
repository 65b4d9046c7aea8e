@echo off
rem MOT statistics and the best thresholds for each class. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -trk-mot-stats output_mot_stats -threshold 0.10 --per-class --sweep-thresholds -filter-estimator avg_minus_1p %*
