#!/bin/sh
# One ROC curve for all classes together. Takes [COMPUTED TRUTH] [options].
exec sh "$(dirname "$0")/launch.sh" -det-roc output_roc_classless.png "$@"
