@echo off
rem An ROC curve for each class. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -det-roc output_roc_per_class.png --per-class %*
