"""What the parts of one rewriting share: its steps so far, and fresh names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.engines import Engine
from backtrail._sql.errors import Unsupported
from backtrail._sql.keys import Keys
from backtrail._sql.parsing import Query
from backtrail._sql.rewriting.carriers import (
    Carrier,
    Lookup,
    Relation,
    aliased,
    hidden,
    select_from,
)


@dataclass(frozen=True)
class Step:
    table: str
    sql: str
    joined_on: tuple[str, ...] = ()


@dataclass
class Workspace:
    engine: Engine
    query: Query
    keys: Keys
    rewrite: Callable[["Workspace", exp.Expr], Relation]
    steps: list[Step] = field(default_factory=list)
    ctes: dict[str, Relation | None] = field(default_factory=dict)  # None while it is rewritten.
    answers: dict[object, tuple[Lookup, exp.Select]] = field(default_factory=dict)  # Of subqueries.
    _numbers: "count[int]" = field(default_factory=count)

    def relation(self, query: exp.Expr) -> Relation:
        return self.rewrite(self, query)

    def fresh(self) -> str:
        return f"_bt{next(self._numbers)}"

    def add(self, select: exp.Select, value: exp.Expr) -> exp.Column:
        """Gives the SELECT a hidden column."""
        name = self.fresh()
        select.append("expressions", exp.Alias(this=value.copy(), alias=exp.to_identifier(name)))
        return exp.column(name)

    def carry(self, select: exp.Select, carriers: Iterable[Carrier]) -> list[Carrier]:
        return [carrier.map(lambda value: self.add(select, value)) for carrier in carriers]

    def view(self, query: exp.Query, columns: Sequence[str] = ()) -> str:
        """SQL that stands alone, with its first columns renamed."""
        if syntax.outer_columns(query):
            raise Unsupported("a subquery uses an outer column elsewhere than in its own WHERE")
        if columns:
            query = select_from(aliased(query.copy(), "q", columns), [exp.Star()])
        return self.engine.spell(query)

    def again(self, select: exp.Select) -> str:
        """A FROM item that works out for a second time rows that the query has already used."""
        clauses = [*syntax.sources(select), *syntax.conjuncts(select.args.get("where"))]
        if any(map(syntax.may_break_ties, clauses)):
            raise Unsupported("a correlated LIMIT picks the rows of a window or another subquery")
        return f"({self.view(select)})"

    def store(self, relation: Relation) -> str:
        table = f"_backtrail_{len(self.steps) + 1}"
        sql = self.view(relation.query, relation.columns)
        self.steps.append(Step(table, sql, tuple(relation.columns)))
        return table

    def equal(self, columns: Iterable[str]) -> str:
        tests = [self.engine.same(f"r.v{n}", f"s.{name}") for n, name in enumerate(columns)]
        return " AND ".join(tests) or "TRUE"

    def settled(self, relation: Relation, label: str) -> Relation:
        """The same rows, read from a temporary table, with no arrays among their carriers."""
        table, carriers = self.store(relation), relation.carriers
        select = select_from(table, relation.columns)
        if relation.groups is not None and any(carrier.many for carrier in carriers):
            columns = [column for column, _ in relation.groups]
            lookup = Lookup(
                label,
                table,
                on=self.equal(columns),
                names=tuple(name for _, name in relation.groups),
                carriers=tuple(carriers),
                content=tuple(
                    pair
                    for pair in zip(relation.columns, relation.names, strict=True)
                    if pair[0] not in columns
                ),
                wide=False,
            )
            carriers = self.carry(select, [Carrier(lookup, tuple(map(exp.column, columns)))])
        else:
            select.select(*hidden(carriers), copy=False)
        return Relation(select, relation.names, carriers, repeatable=True)

    def readable(self, query: exp.Expr, label: str) -> Relation:
        relation = self.relation(query)
        return relation if relation.repeatable else self.settled(relation, label)
