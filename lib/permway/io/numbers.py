"""Numbers as people write them: with a decimal point or comma, and with or without thousands."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from permway.arrays import Bools, Floats
from permway.io.faults import Faults

EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
YES = {"yes", "y", "true", "x"}
NO = {"no", "n", "false"}
ENOUGH_CELLS = 5000
"""Of a column's distinct cells, to show the decimal mark."""
_THOUSANDS = {".": ", '\u2019\u00a0\u202f", ",": ". '\u2019\u00a0\u202f"}
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
"""The digits and signs of Chinese and Japanese keyboards."""


def is_empty(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(EMPTY)


def is_ascii(cells: pd.Series | pd.Index) -> bool:
    """pandas' own test takes the cells one by one in Python."""
    each = compute.string_is_ascii(pa.array(cells, pa.large_string()))
    return compute.all(each, min_count=0).as_py()


def read_as(cells: pd.Series, decimal: str) -> pd.Series:
    """The numbers under one decimal mark; NaN for a cell that is not one."""
    numbers = _plain(cells, decimal)
    if numbers is None:
        groups, mark = f"[{_THOUSANDS[decimal]}]", re.escape(decimal)
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}})+)"
        pattern = rf"[-+−]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
        codes, unique = pd.factorize(cells)
        if not is_ascii(unique):
            unique = unique.str.translate(_FULL_WIDTH)
        bare = unique.where(unique.str.fullmatch(pattern)).str.replace(groups, "", regex=True)
        bare = bare.str.replace(decimal, ".").str.replace("−", "-")
        numbers = np.asarray(pa.array(bare).cast(pa.float64()))[codes]
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan), cells.index)


def _plain(cells: pd.Series, decimal: str) -> Floats | None:
    """The whole column at once, if it holds only what any program would take for numbers."""
    text = pa.array(cells)
    if decimal == ",":
        text = compute.replace_substring(compute.replace_substring(text, ".", "!"), ",", ".")
    with suppress(pa.ArrowInvalid):
        filled = compute.if_else(compute.equal(text, ""), None, text)
        filled[:100].cast(pa.float64())  # a failing cast reads on to the end
        return np.asarray(filled.cast(pa.float64()))
    return None


def decimal_mark(columns: Sequence[pd.Series], separator: str | None) -> str | None:
    """The mark that more cells of a file need. None if nothing settles it, as for 1,234 alone."""
    if separator is None:
        return "."
    if separator != ";" and not any(c.str.contains(",", regex=False).any() for c in columns):
        return "."
    cells = pd.concat([c.drop_duplicates().head(ENOUGH_CELLS) for c in columns]).drop_duplicates()
    point, comma = read_as(cells, "."), read_as(cells, ",")
    if point.count() != comma.count():
        return "." if point.count() > comma.count() else ","
    unsure = cells[point.notna() & comma.notna() & (point != comma)]
    has_comma = unsure.str.contains(",").any()
    if unsure.empty or (separator != ";" and not has_comma):
        return "."
    # Spreadsheets that separate with semicolons do so because the comma is their decimal mark.
    return "," if separator == ";" and has_comma and not unsure.str.contains(r"\.").any() else None


def parse_numbers(cells: pd.Series, decimal: str | None, faults: Faults) -> pd.Series:
    """A column of numbers, with NaN for empty cells."""
    numbers = read_as(cells, decimal or ".")
    if decimal is None:
        unsure = numbers.notna() & (numbers != read_as(cells, ","))
        faults.rows(cells, unsure, "could be a decimal or thousands; give --decimal point or comma")
    if decimal == "." and _words(cells, numbers).any() and not cells.str.contains(r"\.").any():
        # A column that was typed in keeps the mark that was typed.
        numbers = max(numbers, read_as(cells, ","), key=pd.Series.count)
    faults.rows(cells, _words(cells, numbers), "is not a number")
    return numbers


def _words(cells: pd.Series, numbers: pd.Series) -> Bools:
    """The cells that are neither numbers nor empty."""
    unread = np.isnan(numbers.to_numpy())
    if unread.any():
        unread[unread] = ~is_empty(cells[unread])
    return unread


def parse_typed(cells: pd.Series, decimal: str | None, faults: Faults) -> pd.Series:
    """A workbook's column. Its true numbers come with a point; text keeps the mark as typed."""
    typed = cells.str.contains(",", regex=False)
    numbers = parse_numbers(cells.mask(typed, ""), ".", faults)
    if typed.any():
        mark = decimal or decimal_mark([cells[typed]], "\t")
        numbers[typed] = parse_numbers(cells[typed], mark, faults)
    return numbers


def parse_flags(cells: pd.Series, decimal: str | None, faults: Faults) -> pd.Series:
    """A column of yes and no. A count above zero is yes, and an empty cell is no."""
    words, numbers = cells.str.lower(), read_as(cells, decimal or ".")
    faults.rows(cells, ~words.isin(YES | NO | EMPTY) & ~(numbers >= 0), "is not yes, no, 1 or 0")
    return words.isin(YES) | (numbers > 0)
