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
from backtrail._sql.rewriting.correlation import decorrelate
from backtrail._sql.rewriting.sources import bind_source, optional_sources
from backtrail._sql.rewriting.uses import Use, follows_grouping, use_of
from backtrail._sql.rewriting.workspace import Workspace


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
            early.append(_asked(_correlated(space, inner, Use()), rules))
            continue
        shared = not rules.settle_output([syntax.alias(source)])
        carriers = bind_source(space, source, optional=n in optional)
        early += [replace(carrier, shared=carrier.shared or shared) for carrier in carriers]
    for query, is_late in subqueries:
        follow = _correlated if syntax.outer_columns(query) else _independent
        (late if is_late else early).append(_asked(follow(space, query, use_of(query)), rules))
    return early, late


def _asked(carrier: Carrier, rules: Dependencies) -> Carrier:
    return replace(carrier, shared=not rules.settle_output(carrier.values))


def _passes_rows_on(query: exp.Expr) -> bool:
    """Whether each of its rows comes from one row of each source."""
    if not isinstance(query, exp.Select):
        return isinstance(query, exp.Union) and not query.args.get("distinct")
    merges = syntax.grouping(query) is not None or query.args.get("distinct")
    return not merges and not syntax.windows(query)


def _independent(space: Workspace, query: exp.Expr, use: Use) -> Carrier:
    inner = syntax.bare(query)
    # Equal subqueries stay equal, as GROUP BY needs them to.
    question = (inner.sql(space.engine.dialect), len(use.probe), use.scalar)
    if question not in space.answers:
        space.answers[question] = _answer(space, inner.copy(), use)
    lookup, reading = space.answers[question]
    inner.replace(reading.copy())
    return Carrier(lookup, tuple(value.copy() for value in use.probe), superset=use.superset)


def _answer(space: Workspace, query: exp.Expr, use: Use) -> tuple[Lookup, exp.Select]:
    is_unique = any(all(n < len(use.probe) for n in key) for key in space.keys.of(query))
    rows = space.relation(query)
    table = space.store(rows)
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
    return lookup, select_from(table, rows.columns)


def _correlated(space: Workspace, query: exp.Expr, use: Use) -> Carrier:
    select = syntax.bare(query)
    if not isinstance(select, exp.Select):
        raise Unsupported("a correlated subquery is a set operation")
    rules = Dependencies(select, space.keys)
    early, late = bind(space, select, rules)
    return decorrelate(space, select, early + late, use, one_row=rules.settle_sources())
