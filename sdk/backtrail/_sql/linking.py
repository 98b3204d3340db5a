"""Follows carriers from the result back to the inputs, and makes a table of links for each edge."""

from collections.abc import Iterable, Iterator, Sequence

from backtrail._sql.engines import Engine
from backtrail._sql.errors import OverBudget
from backtrail._sql.results import Edge, Rows, Stage
from backtrail._sql.rewriting.carriers import Carrier, Lookup, hidden, numbered
from backtrail._sql.routes import Route, all_routes, stage_names
from backtrail._sql.tables import Table, distinct

ONE_ROW = ("row",)  # The key of a stage that needs none. Its value is 1.


class Linker:
    def __init__(
        self, engine: Engine, keys: dict[Table, tuple[str, ...]], budget: int | None
    ) -> None:
        self.engine, self.keys, self.budget = engine, keys, budget
        self._links = self._tables = 0

    def link(
        self, rows: str, key: Sequence[str], carriers: Sequence[Carrier]
    ) -> tuple[list[Edge], list[Stage]]:
        """`rows` is a SELECT of the result's key, as `o0`, `o1`..., and its carriers."""
        routes = all_routes(carriers)
        names = stage_names(part for part in routes if part)
        asked: dict[Lookup, list[tuple[str, str | None]]] = {part: [] for part in names}

        def edges(stage: Lookup | None, rows: str, key: Sequence[str]) -> Iterator[Edge]:
            inherited = next((why for _, why in asked[stage] if why), None) if stage else None
            for target in dict.fromkeys(route.target for route in routes[stage]):
                ways = [route for route in routes[stage] if route.target == target]
                why = next((way.superset for way in ways if way.superset), inherited)
                table, links = self._edge(rows, key, ways)
                if isinstance(target, Lookup):
                    asked[target].append((table, why))
                source = target if isinstance(target, Table) else names[target]
                yield Edge(source, links, "superset" if why else "exact", why)

        own = list(edges(None, rows, key))
        parts = []
        for part, name in names.items():  # Each comes after all that ask for it.
            found, content = self._part(part, [table for table, _ in asked[part]])
            key = _key(part)
            parts.append(Stage(name, key, content, tuple(edges(part, found, key)), ()))
        return own, parts[::-1]

    def _edge(self, rows: str, key: Sequence[str], ways: list[Route]) -> tuple[str, Rows]:
        target, outs = ways[0].target, numbered("o", key)
        sql = " UNION ".join(_follow(rows, outs, way.hops) for way in ways)
        if isinstance(target, Lookup):  # Values that find nothing make no row to link to.
            found = f"EXISTS (SELECT 1 FROM {target.source} AS s WHERE {target.on})"
            sql = f"SELECT * FROM ({sql}) AS r WHERE {found}"
        if self.budget is not None:
            sql += f" LIMIT {self.budget - self._links + 1}"
        self._tables += 1
        table = f"_backtrail_links_{self._tables}"
        self._links += self.engine.keep(table, sql)
        if self.budget is not None and self._links > self.budget:
            raise OverBudget(f"it has more links than the budget of {self.budget:,}")
        theirs = self.keys[target] if isinstance(target, Table) else _key(target)
        columns = [*(f"out_{name}" for name in key), *(f"in_{name}" for name in theirs)]
        return table, self.engine.stream(f"SELECT * FROM {table}", columns)

    def _part(self, part: Lookup, links: list[str]) -> tuple[str, Rows]:
        """A SELECT of its members' carriers, and its own rows."""
        key = _key(part)
        values = numbered("v", key)
        asked = " UNION ".join(f"SELECT DISTINCT {', '.join(values)} FROM {t}" for t in links)
        members = f"({asked}) AS r JOIN {part.source} AS s ON {part.on}"
        outs = [f"r.{value} AS o{n}" for n, value in enumerate(values)]
        found = f"SELECT {', '.join(outs + _of('s', hidden(part.carriers)))} FROM {members}"
        columns, names = _of("s", [c for c, _ in part.content]), [name for _, name in part.content]
        sql = f"SELECT {', '.join(outs + columns)} FROM {members}"
        if part.wide:
            # A trace opens only rows that differ, so this one must change when its members do.
            summary = ["count(*)", *([self._digest(part, columns)] if columns else [])]
            names = ["rows", "digest"][: len(summary)]
            sql = f"SELECT {', '.join(outs + summary)} FROM {members}"
            sql += f" GROUP BY {', '.join(_of('r', values))}"
        self._tables += 1
        table, places = f"_backtrail_part_{self._tables}", numbered("c", [*key, *names])
        self.engine.keep(table, f"SELECT * FROM ({sql}) AS q({', '.join(places)})")
        return found, self.engine.stream(f"SELECT * FROM {table}", distinct([*key, *names]))

    def _digest(self, part: Lookup, columns: list[str]) -> str:
        described = self.engine.columns(f"SELECT {', '.join(columns)} FROM {part.source} AS s")
        cells = [
            self.engine.rounded(cell) if column.type in self.engine.noise else cell
            for cell, column in zip(columns, described, strict=True)
        ]
        each = self.engine.digest(f"CAST(ROW({', '.join(cells)}) AS text)")
        return f"CAST(sum({each}) % {2**48} AS bigint)"


def _follow(rows: str, outs: list[str], hops: Sequence[Carrier]) -> str:
    """A SELECT of each output key with the last hop's values, as `v0`, `v1`..."""
    hop, *rest = hops
    form = "unnest({})" if hop.many else "{}"
    values = [form.format(value.name) for value in hop.values] or ["1"]
    names = numbered("v", values)
    listed = [*outs, *(f"{value} AS {name}" for value, name in zip(values, names, strict=True))]
    listed.append(f"{form.format(hop.present.name) if hop.present else 'TRUE'} AS here")
    pairs = (
        f"SELECT DISTINCT {', '.join(outs + names)}"
        f" FROM (SELECT {', '.join(listed)} FROM ({rows}) AS q) AS q WHERE here"
    )
    if not rest or isinstance(hop.target, Table):
        return pairs
    columns = ", ".join(_of("r", outs) + _of("s", hidden(rest[:1])))
    found = f"SELECT {columns} FROM ({pairs}) AS r JOIN {hop.target.source} AS s ON {hop.target.on}"
    return _follow(found, outs, rest)


def _key(part: Lookup) -> tuple[str, ...]:
    return tuple(distinct(part.names)) or ONE_ROW


def _of(side: str, columns: Iterable[str]) -> list[str]:
    return [f"{side}.{column}" for column in columns]
