import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viame_score.formats.text.strings import numerals, to_floats, to_strings


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)))
def test_numbers_are_read_and_written_exactly(values):
    assert to_floats(to_strings(map(repr, values))).tolist() == values
    assert list(map(float, numerals(np.array(values, float)).to_pylist())) == values


@pytest.mark.parametrize(
    ("cell", "value"), [("+4", 4), ("\u22123,5", -3.5), ("\uff19", 9), (".5", 0.5), ("1E-2", 0.01)]
)
def test_other_spellings(cell, value):
    assert to_floats(to_strings([cell, "x"]))[0] == value


@pytest.mark.parametrize("cell", ["1.5.", "3,", "0x10", "1_0", "1 0", "1,5,5"])
def test_what_is_no_number(cell):
    assert np.isnan(to_floats(to_strings([cell, "1"]))[0])
