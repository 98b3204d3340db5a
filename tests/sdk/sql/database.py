"""A connection to capture from, and a capture read out into plain values."""

from collections import defaultdict

from backtrail import _sql
from backtrail._sql import Table

# Each id names its table, so that a row's ancestors can be written as one string.
SHOP = """
CREATE TABLE customers (id text, region text);
INSERT INTO customers VALUES ('c1', 'east'), ('c2', 'east'), ('c3', 'west'), ('c4', NULL);
CREATE TABLE orders (id text, customer text, day int, eur int);
INSERT INTO orders VALUES
    ('o1', 'c1', 1, 10), ('o2', 'c1', 2, 30), ('o3', 'c3', 2, 20), ('o4', 'c1', 3, 5),
    ('o5', NULL, 4, 40);
CREATE TABLE refunds (id text, customer text, eur int);
INSERT INTO refunds VALUES ('r1', 'c1', 10), ('r2', 'c1', 7), ('r3', 'c2', 20);
"""


class Database:
    def __init__(self, connection):
        self.connection = connection
        self.engine = _sql.engine_for(connection)
        self.dialect = self.engine.dialect
        self.keys = {}

    def run(self, sql):
        result = self.connection.execute(sql)
        return result.fetchall() if result.description else None

    @property
    def declared(self):
        return {n if isinstance(n, Table) else Table(n): key for n, key in self.keys.items()}

    def plan(self, sql, key, **options):
        key = key.split() if isinstance(key, str) else key
        return _sql.plan(self.engine, sql, key=key, keys=self.declared, **options)

    def capture(self, sql, key, budget=None, **options):
        with _sql.capture(self.engine, self.plan(sql, key, **options), budget=budget) as result:
            return Recorded(result)

    def temporary_tables(self):
        query = "SELECT table_name FROM information_schema.tables WHERE table_type LIKE '%TEMP%'"
        return self.run(query)


def read(rows):
    return [row for batch in rows for row in batch]


class Recorded:
    """Holds what the server would: it refuses a link to a row that does not exist."""

    def __init__(self, result):
        self.result, self.reason = result, result.reason
        self.stages = {stage.name: stage for stage in result.stages}
        self.rows = {name: read(stage.rows) for name, stage in self.stages.items()}
        self.links = {}
        for name, stage in self.stages.items():
            for edge in (edge for edge in stage.edges if edge.links):
                width = len(stage.key)
                pairs = [(link[:width], link[width:]) for link in read(edge.links)]
                assert len(pairs) == len(set(pairs))
                assert {out for out, _ in pairs} <= set(self.keys(name))
                if isinstance(edge.source, str):
                    assert {parent for _, parent in pairs} <= set(self.keys(edge.source))
                self.links[name, edge.source] = pairs

    def keys(self, name=""):
        stage = self.stages[name]
        places = [stage.rows.columns.index(column) for column in stage.key]
        return [tuple(row[n] for n in places) for row in self.rows[name]]

    def ancestors(self, key, name=""):
        """The keys of its rows in each table, through any intermediates."""
        found = defaultdict(set)
        for (stage, source), pairs in self.links.items():
            for parent in (parent for out, parent in pairs if stage == name and out == key):
                if isinstance(source, Table):
                    found[source.name].add(parent)
                    continue
                for table, keys in self.ancestors(parent, source).items():
                    found[table] |= keys
        return found

    def __str__(self):
        """`east: c1 o1; west: c3`, in order."""
        lines = set()
        for key in self.keys():
            ids = sorted(str(k[0]) for keys in self.ancestors(key).values() for k in keys)
            name = ",".join("-" if cell is None else str(cell) for cell in key)
            lines.add(" ".join([f"{name}:", *ids]))
        return "; ".join(sorted(lines))

    @property
    def edges(self):
        return [edge for stage in self.stages.values() for edge in stage.edges]

    def tables(self, precision):
        found = (edge.source for edge in self.edges if edge.precision == precision)
        return {source.name for source in found if isinstance(source, Table)}

    @property
    def parts(self):
        return sorted(name for name in self.stages if name)
