"""The SDK spells cells as the server does, and writes files that the server reads as written."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtrail
from backtrail._record import cells
from graphs.analysis.cells import canonical_key
from tests.sdk.recorded import Recorded

PIECES = ["0", "1", "50", "007", "-", "+", ".", ",", "e", "E-", " ", "\n", "\r", "\t", "\xa0", "\0"]
PIECES += ["\x1f", "True", "nan", "Infinity", "e\u0301", '"', ";", "|", "\ufeff", "id", "{"]
MOMENT = st.tuples(
    st.sampled_from(["2026-03-01", "2026-02-30", " 1999-12-31"]),
    st.sampled_from(["", "T00:00", " 9:05:07", "t23:59:59", "T24:00", " 00:00:00"]),
    st.sampled_from(["", ".000", ",50", ".123456789"]),
    st.sampled_from(["", "Z", " UTC", "+02", "-0530", "+00:00", " "]),
).map("".join)
TEXT = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | MOMENT


@given(st.lists(TEXT | st.floats().map(repr), min_size=20, max_size=50))
def test_text_is_spelled_as_on_the_server(texts):
    assert cells.texts(texts) == canonical_key(texts)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(TEXT, TEXT), max_size=4),
    st.sampled_from([["id"], ["id", "x"], ["id", "a,b"]]),
)
def test_no_cell_is_misread(tmp_path, pairs, columns):
    rows = [dict(zip(columns, pair, strict=False)) for pair in pairs]
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("s", rows, key="id")
    spelled = [{column: cells.text(cell) or None for column, cell in row.items()} for row in rows]
    assert Recorded(tmp_path).rows("s") == spelled


ROWS = [
    {
        "Id": 7,
        "price": Decimal("1.50"),
        "ratio": 1e-7,
        "day": date(2026, 3, 1),
        "at": datetime(2026, 3, 1, 2, tzinfo=UTC),
        "paid": True,
        "code": "00017",
        "tags": ["a", "b"],
        "blob": b"\xff",
        "took": timedelta(minutes=1),
    },
]
ROWS.append(dict.fromkeys(ROWS[0]))


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_every_library_gives_the_same_cells(tmp_path, make):
    frame = make(ROWS)
    with backtrail.record("p", out=tmp_path) as run:
        assert run.stage("s", frame, key="ID") is frame
    full, empty = Recorded(tmp_path).rows("s")
    assert list(full.values()) == [
        *("7", "1.5", "0.0000001", "2026-03-01", "2026-03-01T02:00:00Z", "true", "00017"),
        *('["a","b"]', "ff", "PT60S"),
    ]
    assert set(empty.values()) == {None}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_narrow_floats_and_nanoseconds_keep_their_digits(tmp_path, make):
    moment = "2026-03-01T00:00:00.000000001"
    columns = {"id": np.array([0.1], "float32"), "at": np.array([moment], "datetime64[ns]")}
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("s", make(columns), key="id")
    assert Recorded(tmp_path).rows("s") == [{"id": "0.1", "at": moment}]


def test_what_groupby_left_in_the_index_is_recorded(tmp_path):
    sales = pd.DataFrame({"shop": ["a", "a"], "eur": [1, 2]}).groupby("shop")
    with backtrail.record("p", out=tmp_path) as run:
        run.stage("series", sales["eur"].sum(), key="shop")
        run.stage("nested", sales.agg({"eur": ["min", "max"]}), key="shop")
    assert Recorded(tmp_path).rows("series") == [{"shop": "a", "eur": "3"}]
    assert Recorded(tmp_path).rows("nested") == [{"shop": "a", "eur_min": "1", "eur_max": "2"}]


def test_equal_values_of_different_types_stay_apart():
    berlin = timezone(timedelta(hours=1))
    given = [1, True, 1.0, datetime(2026, 1, 1, tzinfo=berlin), "\udcff", np.arange(2_000)]
    *spelled, array = cells.texts(given)
    assert spelled == ["1", "true", "1", "2025-12-31T23:00:00Z", "\\udcff"]
    assert ",1000," in array
