import pytest

import backtrail
from backtrail import group, join, offset, pairs, same_key
from tests.sdk.recorded import Recorded


def table(text):
    """`a,b 1,2 3,4` is a header and two rows."""
    header, *rows = (line.split(",") for line in text.split())
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def record(tmp_path):
    def record(before, before_key, after, after_key, relation):
        with backtrail.record("p", out=tmp_path) as run:
            run.stage("before", table(before), key=before_key.split())
            run.stage("after", table(after), key=after_key.split(), inputs={"before": relation})
        return Recorded(tmp_path)

    return record


LINKED = {
    "a filter": ("id 1 2 2", "id", "id 2.0", "id", same_key(), "2<2"),
    "an explosion": ("id 1 2", "id", "id,n 1,a 1,b", "id n", same_key(), "1/a<1 1/b<1"),
    "a join skips nulls": ("id,c 1,x 2,", "id", "k,d a,x b,", "k", join(d="C"), "a<1"),
    "a group keeps them": ("id,c 1,x 2, 3,x", "id", "c,n x,2 ,1", "c", group("c"), "<2 x<1 x<3"),
    "a grand total": ("id 1 2", "id", "k all", "k", group(), "all<1 all<2"),
    "a computed group": (
        *("id,Day 1,2026-01-31 2,2026-02-01", "id", "m 2026-02", "m"),
        *(group(m=lambda row: row["Day"][:7]), "2026-02<2"),
    ),
    "this and the one before": (
        *("m,n a,1 a,2 b,1", "m n", "m,n a,2", "m n"),
        *([same_key(), offset("n", -1)], "a/2<a/1 a/2<a/2"),
    ),
    "a lag over a gap": (
        *("m,n a,2 a,10 b,1 b,5", "m n", "m,n a,2 a,10 b,1", "m n"),
        *(offset("n", -1, "row"), "a/10<a/2"),
    ),
    "a lead within a column": (
        *("id,m,n 1,a,1 2,a,5 3,b,3", "id", "id,m,n 1,a,1 9,a,2", "id"),
        *(offset("n", 1, "row", within="m"), "1<2 9<2"),
    ),
    "pairs": ("a,b 1,x 1,y", "a b", "k 7", "k", pairs([(7.0, (1, "y"))]), "7<1/y"),
}


@pytest.mark.parametrize("case", LINKED.values(), ids=LINKED)
def test_links(record, case):
    assert record(*case[:-1]).links("after", "before") == case[-1].split()


@pytest.mark.parametrize(
    ("unit", "earlier", "later"),
    [
        ("month", "2025-12", "2026-01"),
        ("month", "202512", "202601"),
        ("month", "2026-02-28", "2026-03-30"),
        ("month", "2026-01-31", "2026-02-28"),
        ("quarter", "2025-Q4", "2026-Q1"),
        ("year", "2025", "2026"),
        ("week", "2020-W53", "2021-W01"),
        ("day", "20260228", "20260301"),
        ("hour", "2026-03-01", "2026-03-01T01:00:00"),
        ("hour", "2026-02-28T23:00:00Z", "2026-03-01T00:00:00Z"),
    ],
)
def test_the_previous_period(record, unit, earlier, later):
    recorded = record(f"p {earlier} {later}", "p", f"p {later}", "p", offset("p", -1, unit))
    assert recorded.links("after", "before") == [f"{later}<{earlier}"]


UNLINKED = {
    "No relation was given": ("id 1", "id", "id 1", "id", None),
    "before lacks the column 'c'": ("id 1", "id", "id,c 1,x", "id", join("c")),
    "before lacks its key column 'id'": ("uid 1", "id", "id 1", "id", same_key()),
    "after lacks its key column 'k'": ("id 1", "id", "id 1", "k", same_key()),
    "cannot be moved by a day": ("p 2026-01", "p", "p 2026-02", "p", offset("p", -1, "day")),
    "no number": ("p 2026-01", "p", "p 2026-02", "p", offset("p", -1)),
    "raised ValueError": ("id x", "id", "k 1", "k", group(k=lambda row: int(row["id"]))),
    "before does not hold (1). The first is 2": (
        "id 1",
        "id",
        "k a",
        "k",
        pairs([("a", 1), ("a", 2)]),
    ),
    "does not fit the key": ("id 1", "id", "k a", "k", pairs([("a", (1, 2))])),
}


@pytest.mark.parametrize(("reason", "case"), UNLINKED.items(), ids=UNLINKED)
def test_what_cannot_be_linked_says_why(record, caplog, reason, case):
    edge = record(*case).edge("after", "before")
    assert "links" not in edge
    assert reason in edge["reason"]
    assert reason in caplog.text


def test_a_relation_that_matches_nothing_says_so(record):
    recorded = record("id 1", "id", "id 01", "id", same_key())
    assert recorded.links("after", "before") == []
    assert "No row matches" in recorded.edge("after", "before")["reason"]
