from collections import Counter

import pytest

from tests.sdk.sql.cases import LINKED, UNLINKED


def on_each_engine(cases):
    engines = ("duckdb", "postgres")
    pairs = [(engine, case) for case in cases for engine in engines if case.only in ("", engine)]
    ids = [f"{engine}: {case.title}" for engine, case in pairs]
    return pytest.mark.parametrize(("db", "case"), pairs, ids=ids, indirect=["db"])


@on_each_engine(LINKED)
def test_rows_are_linked_to_their_ancestors(shop, case):
    recorded = shop.capture(case.sql, case.key)

    assert recorded.reason is None
    assert str(recorded) == case.ancestors
    assert recorded.tables("superset") == set(case.superset.split())
    assert recorded.parts == case.parts.split()
    assert all(bool(edge.reason) == (edge.precision != "exact") for edge in recorded.edges)


@on_each_engine(UNLINKED)
def test_what_cannot_be_linked_keeps_its_rows_and_says_why(shop, case):
    recorded = shop.capture(case.sql, case.key)

    [edge] = recorded.edges
    assert (edge.source.name, edge.links, edge.precision) == ("orders", None, None)
    assert case.reason in edge.reason
    assert Counter(recorded.rows[""]) == Counter(shop.run(case.sql))
