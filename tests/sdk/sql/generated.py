"""Random queries of two integer columns, `x` and `y`. Each `{tN}` in one is a table of its own.

Run on a row's ancestors alone, a query must give that row again, but it may give wrong rows
beside it: half a group, or an outer join that lost its match. An aggregate over those would prove
nothing, so each query knows what it gives on the ancestors of some of its rows, and a construct
that counts or orders its input takes only those that give no wrong rows.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

SHAPES = (
    *("filter", "join", "outer_join", "lateral", "aggregate", "distinct", "set_operation", "cte"),
    *(
        "semi_join",
        "correlated",
        "anti_join",
        "scalar",
        "neighbour",
        "partition",
        "limit",
        "aggregate",
    ),
)


class Gives(IntEnum):
    THOSE_ROWS = 0
    MORE_ROWS = 1
    WRONG_ROWS = 2


@dataclass(frozen=True)
class Query:
    sql: str
    gives: Gives = Gives.THOSE_ROWS
    # How an ancestor shows that it is needed: "missed" if the row's count falls without it;
    # "enough" if it can stand in for its whole table. None if neither has to hold.
    proof: str | None = "missed"
    monotone: bool = True


class Generator:
    def __init__(self, random, dialect):
        self.pick, self.random, self.dialect = random.choice, random, dialect
        self.tables, self._names = [], 0

    def rows(self):
        cells = [0, 1, 1, 2, 2, 3, "NULL"]
        count = self.pick([0, 1, 3, 4, 4, 5, 5, 6, 6, 7])
        return [(n, self.pick(cells), self.pick(cells)) for n in range(count)]

    def query(self, depth, worst=Gives.WRONG_ROWS, shape=None):
        while depth:
            tables = list(self.tables)
            query = getattr(self, shape or self.pick(SHAPES))(self.pick([depth - 1, depth - 1, 0]))
            if query.gives <= worst:
                return query
            self.tables = tables
        self.tables.append(f"t{len(self.tables)}")
        return Query(f"SELECT x, y FROM {{{self.tables[-1]}}} AS base")

    def source(self, depth, worst=Gives.WRONG_ROWS):
        self._names += 1
        name, query = f"s{self._names}", self.query(depth, worst)
        plain = query.sql.startswith("SELECT x, y FROM {") and query.sql.endswith("AS base")
        item = query.sql.split()[-3] if plain else f"({query.sql})"
        return name, f"{item} AS {name}", query

    def sound_source(self, depth):
        return self.source(depth, Gives.MORE_ROWS)

    def column(self, name):
        return f"{name}.{self.pick('xy')}"

    def test(self, name):
        tail = self.pick(["> 0", "< 3", "<> 1", "IS NOT NULL", "IS DISTINCT FROM 2", "IN (1, 2)"])
        return f"{self.column(name)} {tail}"

    def match(self, a, b):
        sign = self.pick(["=", "=", "=", "<", "<>", "IS NOT DISTINCT FROM"])
        more = self.pick(["", "", f" AND {self.test(b)}"])
        return f"{self.column(a)} {sign} {self.column(b)}{more}"

    def filter(self, depth):
        a, item, query = self.source(depth)
        sql = f"SELECT {a}.y AS x, {a}.x AS y FROM {item} WHERE {self.test(a)}"
        return replace(query, sql=sql, proof=query.proof if query.monotone else None)

    def join(self, depth):
        (a, left, p), (b, right, q) = self.source(depth), self.source(depth)
        on = self.match(a, b)
        how = [f"JOIN {right} ON {on}", f", {right} WHERE {on}", f"CROSS JOIN {right}"]
        how = self.pick([*how, f"JOIN {right} USING (x)"])
        sql = f"SELECT {self.column(a)} AS x, {self.column(b)} AS y FROM {left} {how}"
        return _monotone(sql, p, q, gives=Gives.MORE_ROWS)

    def outer_join(self, depth):
        (a, left, p), (b, right, q) = self.sound_source(depth), self.sound_source(depth)
        side = self.pick(["LEFT", "RIGHT", "FULL"])
        on = f"{a}.x = {self.column(b)}" if side == "FULL" else self.match(a, b)
        sql = f"SELECT {a}.y AS x, {b}.y FROM {left} {side} JOIN {right} ON {on}"
        return _other(sql, min(max(p.gives, q.gives) + 1, Gives.WRONG_ROWS))

    def aggregate(self, depth):
        a, item, query = self.sound_source(depth)
        value = self.pick(["count(*)", "count(*)", f"CAST(sum({a}.y) AS int)", f"max({a}.y)"])
        having = self.pick(["", "", "HAVING count(*) > 1", f"HAVING min({a}.y) < 2"])
        x, by = self.pick(
            [
                (f"{a}.x", "GROUP BY 1"),
                (f"{a}.x", "GROUP BY x"),
                (f"{a}.x % 2", f"GROUP BY {a}.x % 2"),
                (f"{a}.x", f"GROUP BY ROLLUP ({a}.x)"),
                (f"min({a}.x)", f"GROUP BY {a}.y"),
                (f"min({a}.x)", ""),
            ]
        )
        sql = f"SELECT {x} AS x, {value} AS y FROM {item} {by} {having}"
        partial = query.gives or not by or "ROLLUP" in by
        counts = value == "count(*)" and query.proof == "missed" and query.monotone
        proof = "missed" if counts and x.startswith(a) and "ROLLUP" not in by else None
        return Query(sql, Gives.WRONG_ROWS if partial else Gives.THOSE_ROWS, proof, monotone=False)

    def distinct(self, depth):
        a, item, query = self.source(depth)
        return _monotone(
            f"SELECT DISTINCT {a}.x, {a}.y % 2 AS y FROM {item}", query, proof="enough"
        )

    def set_operation(self, depth):
        p, q = self.query(depth, Gives.MORE_ROWS), self.query(depth, Gives.MORE_ROWS)
        kind = self.pick(["UNION", "UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
        sql = f"({p.sql}) {kind} ({q.sql})"
        if kind.startswith("UNION"):
            return _monotone(sql, p, q, proof="missed" if "ALL" in kind else "enough")
        if kind.startswith("EXCEPT"):
            return _other(sql, Gives.WRONG_ROWS)
        return _monotone(sql, p, q, proof="enough", gives=Gives.MORE_ROWS)

    def semi_join(self, depth):
        (a, outer, p), (b, inner, q) = self.source(depth), self.source(depth)
        test = self.pick([f"{a}.x IN", f"{a}.x IN", f"{a}.y = ANY", f"{a}.y > ANY", "EXISTS"])
        test += f" (SELECT {b}.y FROM {inner})" + self.pick(["", "", f" OR {a}.y = 0"])
        return _monotone(f"SELECT x, y FROM {outer} WHERE {test}", p, q, proof="enough")

    def correlated(self, depth):
        (a, outer, p), (b, inner, q) = self.source(depth), self.source(depth)
        test = self.pick(["EXISTS", "EXISTS", f"{a}.x IN"])
        test += f" (SELECT {b}.y FROM {inner} WHERE {self.match(a, b)})"
        return _monotone(f"SELECT x, y FROM {outer} WHERE {test}", p, q, proof="enough")

    def anti_join(self, depth):
        (a, outer, p), (b, inner, _) = self.source(depth), self.sound_source(depth)
        test = self.pick(
            [
                f"NOT EXISTS (SELECT 1 FROM {inner} WHERE {self.match(a, b)})",
                f"{a}.x NOT IN (SELECT {b}.y FROM {inner} WHERE {b}.y < 2)",
                f"{a}.x >= ALL (SELECT {b}.y FROM {inner} WHERE {b}.y < 3)",
            ]
        )
        return _other(
            f"SELECT x, y FROM {outer} WHERE {test}", Gives.WRONG_ROWS if p.gives else p.gives
        )

    def scalar(self, depth):
        (a, outer, p), (b, inner, _) = self.source(depth), self.sound_source(depth)
        where = self.pick(["", f"WHERE {self.match(a, b)}"])
        value = self.pick(
            [f"(SELECT {total} FROM {inner} {where})" for total in ("count(*)", f"max({b}.y)")]
            + [f"(SELECT {b}.y FROM {inner} {where} ORDER BY 1 LIMIT 1)"]
            + [f"CASE WHEN EXISTS (SELECT 1 FROM {inner} {where}) THEN 1 ELSE 0 END"]
        )
        sql = self.pick(
            [
                f"SELECT x, {value} AS y FROM {outer}",
                f"SELECT x, y FROM {outer} WHERE {a}.y <= {value}",
            ]
        )
        return _other(sql, Gives.WRONG_ROWS if p.gives else p.gives)

    def lateral(self, depth):
        (a, outer, _), (b, inner, _) = self.source(depth), self.sound_source(depth)
        matches = f"FROM {inner} WHERE {self.match(a, b)}"
        body = [f"SELECT {b}.y {matches}", f"SELECT count(*) AS y {matches}"]
        body = self.pick([*body, f"SELECT {b}.y {matches} ORDER BY 1 LIMIT 1"])
        join = self.pick([f", LATERAL ({body}) AS l", f" LEFT JOIN LATERAL ({body}) AS l ON TRUE"])
        return _other(f"SELECT {a}.x, l.y FROM {outer}{join}", Gives.WRONG_ROWS)

    def over(self, name):
        return f"({self.pick(['', f'PARTITION BY {name}.x'])} ORDER BY {name}.y, {name}.x)"

    def neighbour(self, depth):
        a, item, _ = self.sound_source(depth)
        call = self.pick(["lag(y)", "lead(y)", "lag(y, 2, 9)"])
        return _other(f"SELECT x, {call} OVER {self.over(a)} AS y FROM {item}", Gives.WRONG_ROWS)

    def partition(self, depth):
        a, item, _ = self.sound_source(depth)
        call, over = self.pick(["rank()", "count(y)", "max(y)"]), self.over(a)
        sql = f"SELECT x, {call} OVER {over} AS y FROM {item}"
        if self.random.random() < 0.3:
            sql = f"SELECT x, y FROM {item} QUALIFY row_number() OVER {over} = 2"
            if self.dialect != "duckdb":
                numbered = f"SELECT x, y, row_number() OVER {over} AS n FROM {item}"
                sql = f"SELECT x, y FROM ({numbered}) AS w WHERE n = 2"
        return _other(sql, Gives.WRONG_ROWS)

    def limit(self, depth):
        _, item, _ = self.sound_source(depth)
        sql = f"SELECT x, y FROM {item} ORDER BY x DESC, y LIMIT {self.pick([1, 2, 4])}"
        return _other(sql, Gives.WRONG_ROWS)

    def cte(self, depth):
        query = self.query(depth)
        if self.random.random() < 0.5:
            return replace(query, sql=f"WITH c AS ({query.sql}) SELECT * FROM c")
        sql = f"WITH c AS ({query.sql}) SELECT p.x, q.y FROM c AS p JOIN c AS q ON p.y = q.x"
        return _other(sql, max(query.gives, Gives.MORE_ROWS))


def _monotone(sql, *inputs, proof="missed", gives=Gives.THOSE_ROWS):
    gives = max(gives, *(query.gives for query in inputs))
    if not all(query.monotone for query in inputs):
        return _other(sql, gives)
    return Query(sql, gives, "enough" if any(q.proof == "enough" for q in inputs) else proof)


def _other(sql, gives):
    return Query(sql, Gives(gives), proof=None, monotone=False)
