#!/bin/sh
# MOT statistics and the best thresholds for each class. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -trk-mot-stats output_mot_stats -threshold 0.10 --per-class --sweep-thresholds -filter-estimator avg_minus_1p "$@"
