#!/bin/sh
# Runs score_results.py for the other scripts, with the project's own Python if it has one.
here=$(dirname "$0")
python="$(cd "$here/.." && pwd)/.venv/bin/python"  # Python warns of ".." in its own path
[ -x "$python" ] || python=python3
exec "$python" "$here/score_results.py" --examples "$here/../fixtures" "$@"
