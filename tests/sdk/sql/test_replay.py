"""Generated queries over generated data. BACKTRAIL_TEST_QUERIES sets how many."""

import os
from collections import Counter
from random import Random

import pytest

from tests.sdk.sql.generated import SHAPES, Generator

QUERIES = int(os.environ.get("BACKTRAIL_TEST_QUERIES", 48))


class Example:
    def __init__(self, db, seed, *, one_content=False):
        generator = Generator(Random(seed), db.dialect)
        self.db, self.seed = db, seed
        self.query = generator.query(depth=seed % 3 + 1, shape=SHAPES[seed % len(SHAPES)])
        self.tables = generator.tables
        rows = generator.rows()
        for table in self.tables:
            rows = rows if one_content else generator.rows()
            values = ", ".join(f"({n}, {x}, {y})" for n, x, y in rows)
            db.run(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (id int, x int, y int)")
            if rows:
                db.run(f"INSERT INTO {table} VALUES {values}")
        db.keys = {table: ["id"] for table in self.tables}
        self.sql = self.query.sql.format(**{table: table for table in self.tables})

    def capture(self, sql=None):
        recorded = self.db.capture(sql or self.sql, "x y")
        assert (recorded.reason, recorded.result.unmatched) == (None, 0), self
        assert all(edge.links for edge in recorded.edges), self
        return recorded

    def replay(self, ancestors):
        def only(table):
            ids = ", ".join(["-1", *(str(n) for (n,) in ancestors.get(table, ()))])
            return f"(SELECT * FROM {table} WHERE id IN ({ids}))"

        return Counter(self.db.run(self.query.sql.format(**{t: only(t) for t in self.tables})))

    def __repr__(self):
        return f"seed {self.seed}: {self.sql}"


@pytest.mark.timeout(0)
def test_ancestors_give_each_row_again_and_exact_ones_are_all_needed(db):
    seen = Counter()
    for seed in range(QUERIES):
        example = Example(db, seed)
        recorded = example.capture()
        rows = Counter(db.run(example.sql))
        assert Counter(recorded.rows[""]) == rows, example
        exact = recorded.tables("exact") - recorded.tables("superset")
        for row, copies in rows.items():
            ancestors = recorded.ancestors(row)
            assert example.replay(ancestors)[row] >= copies, (example, row, ancestors)
            seen["rows"] += 1
            for table in exact if example.query.proof else ():
                for key in ancestors[table]:
                    if example.query.proof == "missed":
                        rest = {**ancestors, table: ancestors[table] - {key}}
                        is_needed = example.replay(rest)[row] < copies
                    else:
                        is_needed = example.replay({**ancestors, table: {key}})[row] > 0
                    assert is_needed, (example, row, table, key)
                    seen[example.query.proof] += 1
    assert min(seen[name] for name in ("rows", "missed", "enough")) > QUERIES / 6, seen


@pytest.mark.timeout(0)
def test_a_table_read_several_times_has_the_links_of_all_its_readings(db):
    for seed in range(-QUERIES // 6, 0):
        example = Example(db, seed, one_content=True)
        if "ORDER BY" in example.sql:  # Which of two equal rows comes first is up to the engine.
            continue
        apart = example.capture()
        together = example.capture(example.query.sql.format(**dict.fromkeys(example.tables, "t0")))
        for row in apart.rows[""]:
            expected = set().union(*apart.ancestors(row).values())
            assert together.ancestors(row)["t0"] == expected, (example, row)
