@echo off
rem Precision-recall curves and the confusion matrix. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -det-prc-conf output_prc_and_conf_mat %*
