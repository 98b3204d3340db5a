"""Files as people really save them."""

import io
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.analysis import frames
from graphs.intake.tables import read_table
from graphs.intake.tables.spelling import Spelling
from graphs.rows.row_blocks import pack_rows
from lineage_core.errors import BacktrailError

CLEAN = "id,day,amount,city\n007,2026-03-02,1234.5,Köln\n8,2026-03-14,7,\n"
ROWS = [
    {"id": "007", "day": "2026-03-02", "amount": "1234.5", "city": "Köln"},
    {"id": "8", "day": "2026-03-14", "amount": "7", "city": None},
]
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2026-03-02", first).replace("2026-03-14", second)


def parquet(**columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a title": f"Orders, March; all shops\n\n{CLEAN}",
    "a title that is the key's name": f"ID,,,\n,,,\n{CLEAN}",
    "a title in brackets": f"[Draft] Orders\n{CLEAN}",
    "Excel's separator hint": f"sep=;\n{SEMICOLONS}",
    "blank lines": CLEAN.replace("\n", "\n\n  \n"),
    "rows of separators": f"{CLEAN},,,\n,,,\n",
    "rows of separators among quotes": CLEAN.replace("Köln\n", '"Köln"\n,,,\n , ,,\n'),
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "a shouting header": CLEAN.replace("id,day", " ID ,Day"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes after spaces": '"id", "day", "amount", "city"\n"007", "2026-03-02", "1234.5", "Köln"\n'
    '"8", "2026-03-14", "7", ""',
    "a decimal comma": SEMICOLONS.replace("1234.5", "1234,50"),
    "thousands points": SEMICOLONS.replace("1234.5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.50"'),
    "thousands spaces": SEMICOLONS.replace("1234.5", "1\N{NO-BREAK SPACE}234,5"),
    "month first": dated("3/2/2026", "3/14/2026"),
    "day first": dated("02/03/26", "14/03/26"),
    "dotted dates": dated("02.03.2026 00:00", "14.03.2026 00:00"),
    "year first": dated("2026/03/02", "2026/3/14"),
    "named months": dated("2-Mar-26", '"March 14, 2026"'),
    "midnight in America": dated("3/2/2026 12:00:00 AM", "3/14/2026 12:00 am"),
    "JSON Lines": '{"ID": "007", "day": "2026-03-02", "amount": 1.2345e3, "city": "K\\u00f6ln"}\n\n'
    '{"amount": 7e0, "id": 8, "day": "2026-03-14"}\n',
    "Parquet": parquet(
        city=["Köln", None],
        Id=["007", "8"],
        day=[date(2026, 3, 2), date(2026, 3, 14)],
        amount=[Decimal("1234.50"), Decimal("7.00")],
    ),
}

REFUSED = {
    "empty": ("", "f.csv: it is empty"),
    "no key": ("code,v\n1,2\n", "f.csv, column 'id': this key column is missing. Found: code, v."),
    "a long row": ("Title\nid,v\n1,2\n\n3,4,5\n", "line 5: it has 3 cells, and the header has 2"),
    "a long row and a short one": ("id,v\n1,2,3\n4\n", "line 2: it has 3 cells"),
    "a short row and a long one": ("id,v\n4\n1,2,3\n", "line 2: it has 1 cell"),
    "cut short": ('id,v\n1,"a\nb"\n2', "line 4: it has 1 cell"),
    "an open quote": ('id,v\n1,2\n3,"4\n5,6\n', "line 3: a quote is out of place"),
    "twin columns": ("id,V,v \n1,2,3\n", "column 'v': two columns have this name"),
    "two files in one": ("id,v\n1,2\nid,v\n3,4\n", "line 3: the header appears again"),
    "day or month": ("id,d\n1,\n2,3/2/2026\n", "line 3, column 'd': '3/2/2026' may have the day"),
    "decimal or thousands": ("id;v\n1;1,234\n", "line 2, column 'v': '1,234' may have a decimal"),
    "UTF-16 unmarked": (CLEAN.encode("utf-16-le"), "UTF-16 with no byte-order mark"),
    "no known encoding": (b"id\n\x81\xff\n", "line 2: its encoding is broken"),
    "a workbook": (b"PK\x03\x04...", "it is an Excel workbook"),
    "broken JSON": ('{"id": 1}\n{"id": \n', "line 2: this is not a line of JSON"),
    "a JSON list": ('{"id": 1}\n[1]\n', "line 2: each line must be one JSON object"),
    "a JSON array": ('[{"id": 1}, {"id": 2}]', "f.csv: it is a JSON array. Save it as JSON Lines"),
    "an indented JSON array": ('[\n {\n  "id": 1\n }\n]', "f.csv: it is a JSON array"),
    "an empty JSON array": ("[]", "f.csv: it is a JSON array"),
    "deep JSON": ('{"id": ' + "[" * 100_000, "line 1: a value is too large or too deeply nested"),
    "half a character": ('{"id": "\\ud800"}', "line 1: a \\u escape is only half a character"),
    "Parquet cut short": (parquet(id=[1, 2])[:-20], "it is damaged"),
    "Parquet with no key": (parquet(v=[1]), "column 'id': this key column is missing"),
    "too wide": ("id," + ",".join(map(str, range(1000))), "over the limit of 1,000 columns"),
}


def frame(content, **spelling):
    data = content.encode() if isinstance(content, str) else content
    return read_table("f.csv", data, needs=["id"], spelling=Spelling(**spelling)).frame


def fingerprint(rows):
    return pack_rows(rows.with_columns(frames.joined(["id"]).alias(frames.KEY))).fingerprint


def read(content, **spelling):
    rows = frame(content, **spelling)
    return rows.select(**{c: frames.field(c) for c in frames.columns_of(rows)}).to_dicts()


@pytest.mark.parametrize("title", SAME)
def test_reads_the_same(title):
    assert read(SAME[title]) == ROWS
    assert fingerprint(frame(SAME[title])) == fingerprint(frame(CLEAN))


@pytest.mark.parametrize("title", REFUSED)
def test_is_refused_with_its_cause(title):
    content, message = REFUSED[title]
    with pytest.raises(BacktrailError) as refusal:
        read(content)
    assert message in refusal.value.message


@pytest.mark.parametrize(
    ("cell", "spelling", "expected"),
    [
        ("3/2/2026", {"dates": "dmy"}, "2026-02-03"),
        ("3/2/2026 1:05 PM", {"dates": "mdy"}, "2026-03-02T13:05:00"),
        ("3/2/2026", {"dates": "text"}, "3/2/2026"),
        ("1,234", {"decimal": ","}, "1.234"),
        ("1.234", {"decimal": ","}, "1234"),
        ("1,234", {"decimal": "."}, "1234"),
        ("1,234", {"decimal": "text"}, "1,234"),
        ("1.234", {"decimal": "."}, "1.234"),
        ("192.168.100.200", {}, "192.168.100.200"),
        ("1,2,3", {}, "1,2,3"),
    ],
)
def test_the_run_settles_what_a_column_cannot(cell, spelling, expected):
    assert read(f"id;v\n1;{cell}\n", **spelling) == [{"id": "1", "v": expected}]


def test_typed_cells_read_as_their_text_does():
    typed = parquet(
        id=[1],
        at=pl.Series([datetime(2026, 3, 8, 2, tzinfo=UTC)]).dt.convert_time_zone("Asia/Kolkata"),
        small=pl.Series([0.1], dtype=pl.Float32),
        flag=[True],
        nested=[{"b": [1, 2], "a": "x"}],
    )
    lines = '{"id": 1.0, "at": "2026-03-08T02:00:00Z", "small": 0.1, "flag": true, "nested": '
    assert read(typed) == read(lines + '{"a": "x", "b": [1, 2]}}')
    assert read(typed)[0]["nested"] == '{"a":"x","b":[1,2]}'


def test_names_that_polars_would_take_for_patterns_are_plain_names():
    assert frames.columns_of(frame("id,*,^v.*$,key,place\n1,2,3,4,5\n")) == [
        "id", "*", "^v.*$", "key", "place",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('id\na\n""\n\nb\n', '{"id": "a"}\n{"id": null}\n{"id": "b"}'),
        ('Title\nid,v\n"a\nb",1\n,\n"",""\n,\n', '{"id": "a\\nb", "v": 1}\n{"id": null}'),
        ('id,v\n"",\n', '{"id": null, "v": null}'),
    ],
)
def test_quotes_make_a_row_of_nulls(text, lines):
    assert read(text) == read(lines)
    assert fingerprint(frame(text)) == fingerprint(frame(lines))


def test_a_column_with_no_name_keeps_its_cells():
    assert read(",id\n0,a\n") == [{"column 1": "0", "id": "a"}]


@given(st.binary(max_size=60) | st.text('id,;"\n {}:1.-/', max_size=60).map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    for start in (b"", b"id,v\n", b'{"id":', b"PAR1"):
        try:
            assert "id" in frames.columns_of(frame(start + data))
        except BacktrailError as error:
            assert error.message.startswith("f.csv")  # noqa: PT017
