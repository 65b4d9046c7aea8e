import csv

from hypothesis import given
from hypothesis import strategies as st

from viame_score.formats.text.sheet import split_lines
from viame_score.formats.text.strings import to_strings


@given(st.lists(st.text('a",; ', min_size=1, max_size=12).filter(str.strip), max_size=6))
def test_lines_split_as_pythons_csv_splits_them(lines):
    cells, width, is_unclosed = split_lines(to_strings(lines), ",")
    remaining = iter(cells.to_pylist())
    for line, count, unclosed in zip(lines, width, is_unclosed, strict=True):
        ours = [next(remaining).lstrip() for _ in range(count)]
        [expected] = csv.reader([line + "\n"], skipinitialspace=True)
        assert unclosed == expected[-1].endswith("\n")
        assert unclosed or ours == [cell.lstrip() for cell in expected]
