@echo off
rem One ROC curve for all classes together. Takes [COMPUTED TRUTH] [options].
"%~dp0launch.bat" -det-roc output_roc_classless.png %*
