#!/bin/sh
# MOT statistics for all classes together. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -trk-mot-stats output_mot_stats.txt -threshold 0.10 "$@"
