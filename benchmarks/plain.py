"""The baseline: pycocotools, motmetrics and TrackEval used plainly, with classes ignored.

python -m benchmarks.plain COMPUTED_FOLDER TRUTH_FOLDER
"""

import csv
import sys
from pathlib import Path

from tests import oracles
from tests.surveys import Box, Survey


def read(path: Path) -> list[Box]:
    with path.open() as lines:
        return [
            Box(
                int(row[0]),
                int(row[2]),
                tuple(map(float, row[3:7])),
                dict(zip(row[9::2], map(float, row[10::2]), strict=True)),
            )
            for row in csv.reader(lines)
            if not row[0].startswith("#")
        ]


def main(computed: Path, truth: Path) -> None:
    for path in sorted(truth.glob("*.csv")):
        survey = Survey(read(computed / path.name), read(path))
        print(oracles.average_precisions(survey, [0.5]), oracles.mot(survey), oracles.hota(survey))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
