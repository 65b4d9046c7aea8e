"""CSV that a spreadsheet shows as it was meant."""

from typing import Any

import numpy as np
import pandas as pd

# Excel needs it to read UTF-8, and other programs are better off without.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def to_csv(table: pd.DataFrame, *, missing: str = "n/a") -> str:
    text = rows_as_csv(table, missing=missing)
    return text if text.isascii() else BYTE_ORDER_MARK + text


def rows_as_csv(table: pd.DataFrame, *, missing: str, header: bool = True) -> str:
    columns = [table.iloc[:, index] for index in range(table.shape[1])]
    safe = pd.DataFrame(dict(enumerate(map(_inert_column, columns))))
    names = [inert(name) for name in table.columns] if header else False
    return safe.to_csv(index=False, header=names, na_rep=missing, lineterminator="\n")


def inert(value: Any) -> Any:
    """A leading apostrophe keeps a name such as `=1+1` from running as a formula."""
    if not isinstance(value, str):
        return value
    value = value.replace("\r", "\n")  # a bare return would end the row without being quoted
    return "'" + value if value.lstrip(" \n").startswith(_FORMULA_STARTS) else value


def _inert_column(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.array
    values = column.tolist()
    safe = {value: inert(value) for value in set(values) if isinstance(value, str)}
    return np.array([safe.get(value, value) for value in values], object)
