@echo off
rem MOT statistics for all classes together. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -trk-mot-stats output_mot_stats.txt -threshold 0.10 %*
