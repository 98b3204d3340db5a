"""Runs a plan. Whatever goes wrong with the links, the rows are still recorded."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain

from backtrail._sql.comparing import Comparison, compare
from backtrail._sql.engines import Engine
from backtrail._sql.errors import OverBudget, SqlError
from backtrail._sql.linking import ONE_ROW, Linker
from backtrail._sql.planning import Plan
from backtrail._sql.results import Capture, Edge, Stage
from backtrail._sql.tables import Column, Table, distinct, position

_ROWS = "_backtrail_rows"


@contextmanager
def capture(engine: Engine, plan: Plan, *, budget: int | None = None) -> Iterator[Capture]:
    """The result's rows and links can be read until the block ends."""
    with engine.session(), ExitStack() as stack:
        columns = engine.columns(plan.source)
        names = [column.name for column in columns]
        key = tuple(names[position(name, names, "the result")] for name in plan.key)
        rows = f"SELECT * FROM {engine.within(plan.source, names, plan.period)}"
        if budget is not None:
            rows += f" LIMIT {budget + 1}"
        reason = plan.reason
        if not reason:
            try:
                with ExitStack() as attempt:
                    attempt.enter_context(engine.session())
                    result = _linked(engine, plan, rows, columns, key, budget)
                    stack.enter_context(attempt.pop_all())
            except SqlError as error:
                reason = str(error)
        if reason:
            if budget is not None:
                _check_budget(engine.fetch(f"SELECT count(*) FROM ({rows}) AS q")[0][0], budget)
            edges = tuple(Edge(table, None, None, reason) for table in plan.tables)
            result = Capture(_stage(engine, plan, rows, names, key, edges), reason=reason)
        yield result


def _linked(
    engine: Engine,
    plan: Plan,
    rows: str,
    columns: list[Column],
    key: tuple[str, ...],
    budget: int | None,
) -> Capture:
    # A copy, since a view or a query could give other rows when they are read out.
    count = engine.keep(_ROWS, rows)
    _check_budget(count, budget)
    for step in plan.steps:
        engine.keep(step.table, step.sql, step.joined_on)
    engine.favour_bulk()
    comparison = compare(engine, plan, _ROWS, columns)
    if count and comparison.unmatched >= count:
        raise SqlError("run again, the query gives none of these rows")
    names = [column.name for column in columns]
    stage = _stage(engine, plan, f"SELECT * FROM {_ROWS}", names, key, ())
    keys = dict(plan.input_keys)
    edges, parts = Linker(engine, keys, budget).link(comparison.agreed, stage.key, plan.carriers)
    if caveat := _caveat(comparison):
        edges = [replace(e, reason="; ".join(filter(None, [e.reason, caveat]))) for e in edges]
    linked = {edge.source for edge in chain(edges, *(part.edges for part in parts))}
    edges += [_unlinked(table, table in keys) for table in plan.tables if table not in linked]
    return Capture(replace(stage, edges=tuple(edges)), tuple(parts), None, comparison.unmatched)


def _check_budget(rows: int, budget: int | None) -> None:
    if budget is not None and rows > budget:
        raise OverBudget(f"it has more rows than the budget of {budget:,}")


def _stage(
    engine: Engine,
    plan: Plan,
    rows: str,
    names: list[str],
    key: tuple[str, ...],
    edges: tuple[Edge, ...],
) -> Stage:
    spelt = {name.casefold(): name for name in names}
    derivation = tuple(
        replace(each, column=spelt[each.column.casefold()])
        for each in plan.derivation
        if each.column.casefold() in spelt
    )
    if not key:
        names = distinct([*names, *ONE_ROW])
        rows, key = f"SELECT *, 1 FROM ({rows}) AS q", (names[-1],)
    return Stage("", key, engine.stream(rows, names), edges, derivation)


def _unlinked(table: Table, has_key: bool) -> Edge:
    if table.name.endswith("()"):
        return Edge(table, None, None, f"the rows that {table} reads cannot be seen")
    reason = (
        "only a dropped condition or the final order reads" if has_key else "no key is known for"
    )
    return Edge(table, None, None, f"{reason} {table}")


def _caveat(comparison: Comparison) -> str | None:
    found = []
    if comparison.unmatched:
        found.append(f"other rows for {comparison.unmatched:,} of the keys, which have no links")
    if comparison.surplus:
        found.append(f"{comparison.surplus:,} more than the recorded keys")
    return f"run again, the query gives {', and '.join(found)}" if found else None
