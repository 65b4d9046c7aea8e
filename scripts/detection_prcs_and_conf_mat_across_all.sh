#!/bin/sh
# Precision-recall curves and the confusion matrix. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -det-prc-conf output_prc_and_conf_mat "$@"
