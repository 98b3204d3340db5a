from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.analysis import cells

CANONICAL = {
    "1.50": "1.5",
    "7.0": "7",
    "100": "100",
    "100.00": "100",
    "0.0": "0",
    "-0.0": "0",
    "-0": "0",
    ".50": "0.5",
    "-.5": "-0.5",
    ".0": "0",
    " 12 ": "12",
    "1e-07": "0.0000001",
    "4.922E+03": "4922",
    "1.5e3": "1500",
    "12345678901234567890123.10": "12345678901234567890123.1",
    "00017": "00017",
    "01.50": "01.50",
    "12e45": "12e45",
    "+4915550": "+4915550",
    "1.20.0": "1.20.0",
    "TRUE": "true",
    "False": "false",
    "nan": "NaN",
    "Nan": "Nan",
    "NULL": "NULL",
    "": None,
    "  ": None,
    "DE ": "DE ",
    "e\N{COMBINING ACUTE ACCENT}": "é",
    "a\0b": "a␀b",
    "a\r\nb": "a\nb",
    "2026-07": "2026-07",
    "2026-03-08": "2026-03-08",
    "2026-03-08 00:00:00": "2026-03-08",
    "2026-03-08 2:30": "2026-03-08T02:30:00",
    "2026-03-08T00:00:00Z": "2026-03-08T00:00:00Z",
    "2026-03-08 03:00:00.000+01:00": "2026-03-08T02:00:00Z",
    "2026-03-08T00:30:00.1234567890+0100": "2026-03-07T23:30:00.123456789Z",
    "2026-03-08 02:00:00+00": "2026-03-08T02:00:00Z",
    "2026-03-08 02:00:00 UTC": "2026-03-08T02:00:00Z",
    "2026-13-08T02:00:00Z": "2026-13-08T02:00:00Z",
}


def canonical(*texts):
    return cells.canonical(pl.Series(texts, dtype=pl.String)).to_list()


@pytest.mark.parametrize(("text", "expected"), CANONICAL.items(), ids=map(ascii, CANONICAL))
def test_a_cell_has_one_text(text, expected):
    assert canonical(text) == [expected]


def test_a_cell_does_not_depend_on_its_neighbours():
    assert canonical(*CANONICAL) == list(CANONICAL.values())


@given(st.lists(st.text("0123456789.-+eE:TZ \0") | st.text(), max_size=30))
def test_canonical_text_is_left_as_it_is(texts):
    once = canonical(*texts)
    assert canonical(*once) == once


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=30))
def test_a_float_reads_alike_from_python_and_from_parquet(numbers):
    texts = canonical(*map(repr, numbers))
    assert texts == canonical(*pl.Series(numbers, dtype=pl.Float64).cast(pl.String))
    assert [Decimal(text) for text in texts] == [Decimal(repr(number)) for number in numbers]
