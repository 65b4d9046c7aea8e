#!/bin/sh
# An ROC curve for each class. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -det-roc output_roc_per_class.png --per-class "$@"
