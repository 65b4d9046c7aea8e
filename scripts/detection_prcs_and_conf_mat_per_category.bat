@echo off
rem Precision-recall curves and a confusion matrix for each class. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -det-prc-conf output_prc_and_conf_mat_per_class --per-class %*
