"""Numbers with a decimal comma or with thousands marks.

To take text for a number can make two cells equal (3,10 and 3,1), and so hide a fault. Hence a
column is read that way only on evidence, and refused where the evidence points both ways.
"""

from typing import Literal

import polars as pl

from graphs.analysis.cells import canonical, rewrite
from graphs.intake.errors import BadFile
from graphs.intake.tables.column import Column

Mark = Literal[".", ",", "text"]

_FIX = '"decimal": ".", "," or "text"'
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
LOCAL = rf"^\s*-?(?:[0-9]+[,{_SPACES}][0-9]|[1-9][0-9]{{0,2}}\.[0-9]{{3}}(?:[.,][0-9]|\s*$))"


def _number(mark: str) -> str:
    """Four groups or more between points would be a network address."""
    groups = r"(?:,[0-9]{3})+" if mark == "." else r"(?:\.[0-9]{3}){1,2}|(?:\.[0-9]{3})+,[0-9]+$"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{groups}|(?:[{_SPACES}][0-9]{{3}})+)"
    whole, fraction = "(?:0|[1-9][0-9]*)", rf"[{mark}][0-9]+"
    scientific = rf"{whole}{fraction}[eE][+-]?[0-9]{{1,3}}"
    return rf"^\s*-?(?:(?:{whole}|{grouped})(?:{fraction})?|{scientific})\s*$"


_WITH_POINT, _WITH_COMMA = _number("."), _number(",")
_MARKED = f"[,{_SPACES}]"
_EITHER = r"^\s*-?[1-9][0-9]{0,2}[.,][0-9]{3}\s*$"
_LIST = r"^\s*-?[0-9]+(?:[.,][0-9]+){2,}\s*$"
# Numbers that might as well be a pair, a version or a telephone number; and those that might not.
_LOOSE = rf"^\s*-?[0-9]+(?:,[0-9]+|(?:\.[0-9]+){{2}}|(?:[{_SPACES}][0-9]+)+)\s*$"
_EVIDENT = rf"[.{_SPACES}][0-9]+,|[,{_SPACES}][0-9]+\.|,[0-9]+[eE]"


def settle(column: Column, declared: Mark | None) -> Mark | None:
    if not column.text.str.contains(LOCAL).any():
        return None
    if declared == "text":
        return declared
    may_group_with_points = declared == "," or column.table.has_semicolons
    if not may_group_with_points and not column.text.str.contains(_MARKED).any():
        return "."
    cells = column.matching("[0-9]")
    is_number = cells.str.contains(f"{_WITH_POINT}|{_WITH_COMMA}")
    numbers, others = cells.filter(is_number), cells.filter(~is_number)
    if not column.is_numeric and (len(others) > len(numbers) or others.str.contains(_LIST).any()):
        return "text"

    is_either = numbers.str.contains(_EITHER)
    unclear, clear = numbers.filter(is_either), numbers.filter(~is_either)
    if declared:
        if declared == "," and len(unclear) and not clear.str.contains(_WITH_COMMA).all():
            raise _decimal_or_thousands(column, unclear[0])
        return declared
    mark = _guess(column, unclear, clear)
    if mark == "," and not column.is_numeric:
        _refuse_merging(column, numbers)
    return mark


def respell(cells: pl.Series, mark: str) -> pl.Series:
    def plain(numbers: pl.Series) -> pl.Series:
        return numbers.str.replace_all(f"[^0-9eE{mark}+-]", "").str.replace(",", ".")

    if mark == ",":
        return rewrite(cells, _WITH_COMMA, plain)
    return rewrite(cells, _MARKED, lambda marked: rewrite(marked, _WITH_POINT, plain))


def _guess(column: Column, unclear: pl.Series, clear: pl.Series) -> Mark:
    """`unclear` are the numbers that read both ways, as 1.200 and 1,200 do."""
    shows_point = not clear.str.contains(_WITH_COMMA).all()
    shows_comma = not clear.str.contains(_WITH_POINT).all()

    if not column.table.has_semicolons:
        # Here 1.200 alone is 1.2, and 3,10 alone is text. No other row may change that.
        pointed = unclear.filter(unclear.str.contains(".", literal=True))
        if shows_comma and len(pointed):
            raise _decimal_or_thousands(column, pointed[0])
        shows_point |= len(pointed) > 0
        if not column.is_numeric and len(loose := clear.filter(clear.str.contains(_LOOSE))):
            if clear.str.contains(_EVIDENT).any():
                raise _number_or_text(column, loose[0])
            return "text"

    if len(unclear) and shows_point == shows_comma:
        raise _decimal_or_thousands(column, unclear[0])
    return "," if shows_comma else "."


def _refuse_merging(column: Column, numbers: pl.Series) -> None:
    """A spreadsheet writes a number one way all down a column: not both as 3,10 and as 3,1."""
    pairs = numbers.filter(numbers.str.contains("^[0-9]+,[0-9]+$")).unique(maintain_order=True)
    if len(merged := pairs.filter(canonical(respell(pairs, ",")).is_duplicated())):
        raise _number_or_text(column, merged[0])


def _decimal_or_thousands(column: Column, cell: str) -> BadFile:
    return column.ambiguous(cell, "may have a decimal mark or a thousands mark", _FIX)


def _number_or_text(column: Column, cell: str) -> BadFile:
    return column.ambiguous(cell, "may be a number or text", _FIX)
