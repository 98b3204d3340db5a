"""DISTINCT and set operations. Each keeps its rows whole first, and finds them again by value."""

from dataclasses import replace

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.rewriting.carriers import (
    Carrier,
    Lookup,
    Relation,
    aliased,
    hidden,
    select_from,
)
from backtrail._sql.rewriting.workspace import Workspace

Ending = dict[str, exp.Expr | None]
_ABSENCE = "EXCEPT keeps a row for what is absent, which depends on every row of its right side"


def combine(space: Workspace, operation: exp.SetOperation) -> Relation:
    ending = take_ending(operation)
    upper, names, left = _branch(space, operation.this)
    lower, _, right = _branch(space, operation.expression)
    left, right = _padded(space, left, upper, lower), _padded(space, right, lower, upper)
    stacked = exp.Union(this=upper, expression=lower, distinct=False)
    rows = Relation(stacked, names, left + right, repeatable=True)
    if not isinstance(operation, exp.Union):
        upper.select(exp.alias_(exp.true(), "is_left"), copy=False)
        lower.select(exp.false(), copy=False)
        rows = _compare(space, operation, rows, left, right)
    elif operation.args.get("distinct"):
        rows = deduplicate(space, rows)
    return ended(rows, ending)


def deduplicate(space: Workspace, rows: Relation) -> Relation:
    table = space.store(rows)
    select = select_from(table, rows.columns).distinct(copy=False)
    carriers = space.carry(select, [_by_value(space, rows, table, rows.carriers)])
    return Relation(select, rows.names, carriers, repeatable=True)


def take_ending(query: exp.Query) -> Ending:
    """Removes ORDER BY, LIMIT and OFFSET, with the order spelt by position."""
    ending = {clause: query.args.get(clause) for clause in ("order", "limit", "offset")}
    names = [column.alias_or_name for column in query.selects]
    values = [column.unalias() for column in query.selects]
    for ordered in ending["order"].expressions if ending["order"] else []:
        value = ordered.this
        if isinstance(value, exp.Column) and not value.table and value.name in names:
            ordered.set("this", exp.Literal.number(names.index(value.name) + 1))
        elif value in values and not value.is_int:
            ordered.set("this", exp.Literal.number(values.index(value) + 1))
        elif not isinstance(value, exp.Literal | exp.Var):
            raise Unsupported("DISTINCT or a set operation is ordered by what it does not select")
    for clause in ending:
        query.set(clause, None)
    return ending


def ended(rows: Relation, ending: Ending) -> Relation:
    for clause, value in ending.items():
        if value and value.find(exp.Query):
            raise Unsupported("DISTINCT or a set operation has a subquery in its LIMIT")
        rows.query.set(clause, value)
    return replace(rows, repeatable=not syntax.is_limited(rows.query))


def _branch(space: Workspace, query: exp.Expr) -> tuple[exp.Select, list[str], list[Carrier]]:
    inner = syntax.bare(query)
    values = [c.unalias().copy() for c in inner.selects] if isinstance(inner, exp.Select) else []
    rows = space.readable(query, "branch")
    select = select_from(aliased(rows.query, "q", rows.columns), rows.columns)
    # A bare null or string takes its type from the other branch, but not through a subquery.
    for column, value in zip(list(select.selects), values, strict=False):
        if isinstance(value, exp.Null) or value.is_string:
            column.replace(exp.alias_(value, column.name))
    return select, rows.names, rows.carriers


def _padded(
    space: Workspace, carriers: list[Carrier], mine: exp.Select, other: exp.Select
) -> list[Carrier]:
    """Branches go two at a time, since PostgreSQL types a null by the one next to it."""
    carriers = space.carry(mine, [carrier.marked() for carrier in carriers])
    other.select(*(exp.alias_(exp.null(), name) for name in hidden(carriers)), copy=False)
    return carriers


def _compare(
    space: Workspace,
    operation: exp.SetOperation,
    rows: Relation,
    left: list[Carrier],
    right: list[Carrier],
) -> Relation:
    table = space.store(rows)
    if isinstance(operation, exp.Intersect):
        carriers = [_by_value(space, rows, table, left + right)]
    else:
        content = tuple(zip(rows.columns, rows.names, strict=True))
        others = Lookup("except", table, "NOT s.is_left", (), tuple(right), content, wide=True)
        absent = Carrier(others, (), shared=True, superset=_ABSENCE)
        carriers = [_by_value(space, rows, table, left), absent]
    kept = select_from(table, rows.columns)
    carriers = space.carry(kept, carriers)
    result = type(operation)(
        this=kept.where("is_left"),
        expression=kept.where("NOT is_left"),
        distinct=operation.args.get("distinct"),
    )
    if not operation.args.get("distinct"):  # Copies of a row stay, and each finds all the others.
        carriers = [replace(carrier, shared=True) for carrier in carriers]
    return Relation(result, rows.names, carriers, repeatable=True)


def _by_value(space: Workspace, rows: Relation, table: str, carriers: list[Carrier]) -> Carrier:
    on = space.equal(rows.columns)
    lookup = Lookup("distinct", table, on, tuple(rows.names), tuple(carriers), (), wide=True)
    return Carrier(lookup, tuple(map(exp.column, rows.columns)))
