#!/bin/sh
# Precision-recall curves and a confusion matrix for each class. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -det-prc-conf output_prc_and_conf_mat_per_class --per-class "$@"
