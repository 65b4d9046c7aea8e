#!/bin/sh
# Runs score_results.py for the other scripts, with the project's own Python if it has one.
here=$(dirname "$0")
python="$here/../.venv/bin/python"
[ -x "$python" ] || python=python3
exec "$python" "$here/score_results.py" --examples "$here/../fixtures" "$@"
