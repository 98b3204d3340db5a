"""Which line of delimited text is the header."""

import pytest

from lineage_core.errors import BacktrailError
from tests.unit.test_tables import read

MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"
ONE = [{"id": "1", "v": "2"}]

READ = {
    "a wrapped name": ('id,"v\n(EUR)",x\r\n1,5,a\r\n', [{"id": "1", "v\n(eur)": "5", "x": "a"}]),
    "a wrapped first name": ('"order\nno",id\n1,5\n', [{"order\nno": "1", "id": "5"}]),
    "a wrapped last name": ('id;"v\n(EUR)"\n1;5\n', [{"id": "1", "v\n(eur)": "5"}]),
    "a break that ends a name": ('id,"v\n"\na ,5\n', [{"id": "a ", "v": "5"}]),
    "a wrapped title": ('"Columns:\nid,w\n"\nid,v\n1,2\n', ONE),
    "a title with an open quote": ('"Orders\nid,v\n1,2\n', ONE),
    "a title that starts with the key": ("id,report for March\nid,v\n1,2\n", ONE),
    "two lines of title": ("Sorted by,id\nExported,2026-01-01\nid,v\n1,2\n", ONE),
    "a title with another separator": ("Sorted by,id\nMarch\nid;v\n1;2\n", ONE),
    "a narrow title": ("id\nOrders,March\nid,v\na,b\n", [{"id": "a", "v": "b"}]),
    "a title set apart": ("Sorted by,id\n\nid,v\na,b\n", [{"id": "a", "v": "b"}]),
    "the key's name as a cell": (
        "id,v\na,id\nid,b\n",
        [{"id": "a", "v": "id"}, {"id": "id", "v": "b"}],
    ),
    "the key's name beside a number": ("id,v\nid,1\n1,2\n", [{"id": "id", "v": "1"}, *ONE]),
    "the key's name in a list": ("id,v\n1,a;id;b\n", [{"id": "1", "v": "a;id;b"}]),
    "rows appended with a mark": (f"{MARK}id,v\n{MARK}1,2\n", ONE),
}

REFUSED = {
    "a line below a wrapped header": ('id,"a\nb"\n1,2\n3\n', "line 4: it has 1 cell"),
    "two files with marks": (f"{MARK}id,v\n1,2\n{MARK}id,v\n3,4\n", "line 3: the header appears"),
    "two quoted files": (f'"id","v"\n1,2\n{MARK}"id","v"\n3,4\n', "line 3: the header appears"),
    "two files of one column": (f"{MARK}id\n1\n{MARK}id\n2\n", "line 3: the header appears"),
    "two files in other case": ("id,v\n1,2\nID, V\n3,4\n", "line 3: the header appears"),
    "a second file with other columns": ("id,v\n1,2\nid,w\n3,4\n", "line 3: both this line and"),
    "a second, wider file": ("id,v\na,\nid,v,w\n3,4,5\n", "line 3: both this line and line 1"),
    "a title or a header": ("Sorted by,id\nid,v\na,1\n", "line 2: both this line and line 1"),
}


@pytest.mark.parametrize("title", READ)
def test_the_header_is_found(title):
    content, rows = READ[title]
    assert read(content) == rows


@pytest.mark.parametrize("title", REFUSED)
def test_a_second_header_is_refused(title):
    content, message = REFUSED[title]
    with pytest.raises(BacktrailError) as refusal:
        read(content)
    assert message in refusal.value.message
