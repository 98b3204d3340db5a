"""Gives a SELECT the carriers of all that it reads, its subqueries included.

A subquery stays where it is and decides what it did before. The row only carries the values that
it put to the subquery, and the rows that answered are looked up afterwards.
"""

from dataclasses import replace

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.keys import Dependencies
from backtrail._sql.rewriting.carriers import Carrier, Lookup, name_of, select_from
from backtrail._sql.rewriting.sources import bind_source, optional_sources
from backtrail._sql.rewriting.uses import Use, follows_grouping, use_of
from backtrail._sql.rewriting.workspace import Workspace

_NARROWED = "a correlated subquery is linked to every row that passes its WHERE"


def bind(
    space: Workspace, select: exp.Select, rules: Dependencies
) -> tuple[list[Carrier], list[Carrier]]:
    """Returns the carriers of the rows before any grouping, and those that only groups have."""
    subqueries = [(query, follows_grouping(query, select)) for query in syntax.subqueries(select)]
    optional = optional_sources(select)
    early: list[Carrier] = []
    late: list[Carrier] = []
    for n, source in enumerate(syntax.sources(select)):
        inner = syntax.body(source)
        if inner and syntax.outer_columns(inner) and not _passes_rows_on(inner):
            early += _asked(_correlated(space, inner, Use()), rules)
            continue
        shared = not rules.settle_output([syntax.alias(source)])
        carriers = bind_source(space, source, optional=n in optional)
        early += [replace(carrier, shared=carrier.shared or shared) for carrier in carriers]
    for query, is_late in subqueries:
        follow = _correlated if syntax.outer_columns(query) else _independent
        (late if is_late else early).extend(_asked(follow(space, query, use_of(query)), rules))
    return early, late


def _asked(carrier: Carrier, rules: Dependencies) -> list[Carrier]:
    return [replace(carrier, shared=not rules.settle_output(carrier.values))]


def _passes_rows_on(query: exp.Expr) -> bool:
    """Whether each of its rows comes from one row of each source."""
    if not isinstance(query, exp.Select):
        return isinstance(query, exp.Union) and not query.args.get("distinct")
    merges = syntax.grouping(query) is not None or query.args.get("distinct")
    return not merges and not syntax.windows(query)


def _independent(space: Workspace, query: exp.Expr, use: Use) -> Carrier:
    inner = syntax.bare(query)
    is_unique = any(all(n < len(use.probe) for n in key) for key in space.keys.of(inner))
    rows = space.relation(inner.copy())
    table = space.store(rows)
    inner.replace(select_from(table, rows.columns))
    probed = rows.columns[: len(use.probe)]
    lookup = Lookup(
        "subquery",
        table,
        on=" AND ".join(f"r.v{n} = s.{column}" for n, column in enumerate(probed)) or "TRUE",
        names=tuple(map(name_of, use.probe)),
        carriers=tuple(rows.carriers),
        content=tuple(zip(rows.columns, rows.names, strict=True))[len(probed) :],
        wide=not use.scalar and not is_unique,
    )
    return Carrier(lookup, tuple(value.copy() for value in use.probe), superset=use.superset)


def _correlated(space: Workspace, query: exp.Expr, use: Use) -> Carrier:
    """Its conditions on the outer row become the terms of a join."""
    select = syntax.bare(query)
    if not isinstance(select, exp.Select):
        raise Unsupported("a correlated subquery is a set operation")
    rules = Dependencies(select, space.keys)
    carriers = [carrier for group in bind(space, select, rules) for carrier in group]
    outer = {id(column) for column in syntax.outer_columns(select)}
    kept, terms = _split_where(select, outer)

    rows = exp.Select(**{part: _copy(select, part) for part in ("from_", "joins")})
    syntax.set_where(rows, kept)
    rows.append("expressions", exp.alias_(exp.true(), space.fresh()))
    clauses = [*select.selects, *filter(None, map(select.args.get, ("group", "having", "order")))]
    used = (
        column
        for clause in (*clauses, *terms)
        for column in syntax.own(clause, exp.Column)
        if column.table and id(column) not in outer
    )
    inside = {column: space.add(rows, column).name for column in dict.fromkeys(used)}

    values: list[exp.Expr] = []
    tests = [] if use.absence else [_term(space, term, inside, values) for term in terms]
    narrowed = syntax.is_limited(select) or select.args.get("having") or select.args.get("qualify")
    if use.probe and (not _passes_rows_on_or_distinct(select) or narrowed):
        narrowed = True
    else:
        for value, column in zip(use.probe, select.selects, strict=False):
            values.append(value.copy())
            probe = f"r.v{len(values) - 1}"
            tests.append(f"{probe} = {_term(space, column.unalias(), inside, values)}")
    carriers = space.carry(rows, carriers)
    lookup = Lookup(
        "subquery",
        space.again(rows),
        on=" AND ".join(tests) or "TRUE",
        names=tuple(map(name_of, values)),
        carriers=tuple(carriers),
        content=tuple((name, column.name) for column, name in inside.items()),
        wide=use.absence or not rules.settle_sources(),
    )
    return Carrier(
        lookup, tuple(values), superset=use.superset or (_NARROWED if narrowed else None)
    )


def _passes_rows_on_or_distinct(select: exp.Select) -> bool:
    expands = any(syntax.own(column, exp.Explode) for column in select.selects)
    return syntax.grouping(select) is None and not syntax.windows(select) and not expands


def _copy(select: exp.Select, part: str) -> object:
    return select.copy().args.get(part)


def _split_where(select: exp.Select, outer: set[int]) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The conditions on its own rows alone, and those that mention the outer row."""
    kept: list[exp.Expr] = []
    terms: list[exp.Expr] = []
    for test in syntax.conjuncts(select.args.get("where")):
        is_term = any(id(column) in outer for column in test.find_all(exp.Column))
        (terms if is_term else kept).append(test)
    return kept, terms


def _term(
    space: Workspace, term: exp.Expr, inside: dict[exp.Column, str], values: list[exp.Expr]
) -> str:
    """The expression over a lookup's two sides. Outer columns join `values` as they are met."""
    if term.find(exp.Query):
        raise Unsupported("a subquery's condition on the outer row holds another subquery")

    def side(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        if node in inside:
            return exp.column(inside[node], "s")
        if node not in values:
            values.append(node.copy())
        return exp.column(f"v{values.index(node)}", "r")

    return space.engine.spell(exp.Paren(this=term.transform(side)))
