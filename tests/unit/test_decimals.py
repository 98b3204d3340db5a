"""When text is taken for a number."""

import pytest

from graphs.analysis import frames
from graphs.intake.tables import read_table
from graphs.intake.tables.spelling import Spelling
from lineage_core.errors import BacktrailError
from tests.unit.test_tables import parquet, read

THOUSANDS = "may have a decimal mark or a thousands mark"
TEXT = "may be a number or text"


def column(separator, cells, value=None, **spelling):
    text = f"id{separator}v\n" + "".join(f'1{separator}"{cell}"\n' for cell in cells)
    table = read_table(
        "f.csv", text.encode(), needs=["id"], spelling=Spelling(**spelling), value=value
    )
    return table.frame[frames.field("v")].to_list()


@pytest.mark.parametrize(
    ("separator", "cells", "options", "expected"),
    [
        (";", ["1.200", "2,5"], {}, ["1200", "2.5"]),
        (";", ["1.200", "2.5"], {}, ["1.2", "2.5"]),
        (";", ["1.200", "0.125"], {}, ["1.2", "0.125"]),
        (";", ["1,5", "1,5E-05", "-1,234E+05"], {}, ["1.5", "0.000015", "-123400"]),
        (";", ["1,5", "2,5", "3,5 kg"], {}, ["1.5", "2.5", "3,5 kg"]),
        (";", ["1,5", "1,2,3", "4 kg"], {"value": "v"}, ["1.5", "1,2,3", "4 kg"]),
        (";", ["3,10", "3,1"], {"value": "v"}, ["3.1", "3.1"]),
        (",", ["1.200", "999"], {}, ["1.2", "999"]),
        (",", ["1,200", "1.125"], {}, ["1200", "1.125"]),
        (",", ["1,200", "1,234.5"], {}, ["1200", "1234.5"]),
        (",", ["1.234,5"], {}, ["1234.5"]),
        (",", ["3,10"], {"value": "v"}, ["3.1"]),
        (",", ["3,10"], {"decimal": ","}, ["3.1"]),
    ],
)
def test_numbers_are_read_on_evidence(separator, cells, options, expected):
    assert column(separator, cells, **options) == expected


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (",", ["3,10", "3,1"]),
        (",", ["1,2", "100,200", "7"]),
        ("\t", ["3,10", "1,2"]),
        (",", ["555 123 456", "555123456"]),
        (",", ["1.100.200"]),
        (";", ["3,10", "3,1", "1,2,3"]),
        (";", ["3,10", "Hall 3", "Hall 4"]),
    ],
)
def test_without_evidence_text_stays_text(separator, cells):
    assert column(separator, cells) == cells


@pytest.mark.parametrize(
    ("separator", "cells", "options", "problem"),
    [
        (";", ["1.200"], {}, THOUSANDS),
        (";", ["1.234", "999", "12.500"], {"value": "v"}, THOUSANDS),
        (";", ["1.200", "2,5", "2.5"], {}, THOUSANDS),
        (";", ["3,10", "3,1"], {}, TEXT),
        ("\t", ["1.200", "2,5"], {"value": "v"}, THOUSANDS),
        ("\t", ["2,5", "1.234,5"], {}, TEXT),
        (",", ["1,200"], {}, THOUSANDS),
        (",", ["1.125", "2.5"], {"decimal": ","}, THOUSANDS),
    ],
)
def test_doubt_is_refused_with_the_fix(separator, cells, options, problem):
    with pytest.raises(BacktrailError) as refusal:
        column(separator, cells, **options)
    assert refusal.value.message == (
        f"f.csv, line 2, column 'v': {cells[0]!r} {problem}. "
        'Say which in run.json, with "decimal": ".", "," or "text".'
    )


@pytest.mark.parametrize("decimal", [None, ".", ",", "text"])
@pytest.mark.parametrize("content", ['{"id": 1, "v": 1.125}', parquet(id=[1], v=[1.125])], ids=type)
def test_a_typed_number_has_no_locale(content, decimal):
    assert read(content, decimal=decimal) == [{"id": "1", "v": "1.125"}]


def test_only_the_strings_of_a_json_column_are_respelled():
    lines = '{"id": 1.125}\n\n{"id": "1.125"}\n{"id": 2.5}\n{"id": "2,5"}'
    assert [row["id"] for row in read(lines, decimal=",")] == ["1.125", "1125", "2.5", "2.5"]
