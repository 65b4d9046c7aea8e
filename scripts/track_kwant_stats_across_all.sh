#!/bin/sh
# KWANT's track statistics for all classes together. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -trk-kwant-stats output_kwant_stats.txt -threshold 0.10 "$@"
