"""Questions about one node of a qualified syntax tree."""

from collections.abc import Iterator
from typing import TypeVar

from sqlglot import exp

from backtrail._sql.errors import Unsupported

Node = TypeVar("Node", bound=exp.Expr)
AGGREGATE = "aggregate"  # In the `meta` of a call that only the engine knows to be one.
HIDDEN = "hidden"  # In the `meta` of a node whose value may come from anywhere.
_GROUPINGS = (exp.Cube, exp.GroupingSets, exp.Rollup)


def own(root: exp.Expr, kind: type[Node]) -> list[Node]:
    """The nodes of a kind under `root`, in order, without entering other queries."""
    walk = root.dfs(prune=lambda node: node is not root and isinstance(node, exp.Query))
    return [node for node in walk if isinstance(node, kind) and node is not root]


def bare(node: exp.Expr) -> exp.Expr:
    """Without its alias and its brackets."""
    while isinstance(node, exp.Alias | exp.Paren | exp.Subquery):
        if any(node.args.get(clause) for clause in ("limit", "offset", "joins", "pivots")):
            raise Unsupported("it has a LIMIT, a join or a PIVOT outside a subquery's brackets")
        node = node.this
    return node


def joins(select: exp.Expr) -> list[exp.Join]:
    return list(select.args.get("joins") or [])


def sources(select: exp.Expr) -> list[exp.Expr]:
    first = select.args.get("from_")
    return [clause.this for clause in ([first] if first else []) + joins(select)]


def body(source: exp.Expr) -> exp.Query | None:
    """The query of a derived table, lateral or not."""
    inner = source.this if isinstance(source, exp.Lateral) else source
    if not isinstance(inner, exp.Subquery):
        return None
    query = bare(inner)
    if not isinstance(query, exp.Query):
        raise Unsupported("it has joins in brackets")
    return query


def alias(source: exp.Expr) -> str:
    return source.alias or (source.this.alias if isinstance(source, exp.Lateral) else "")


def renamed(source: exp.Expr, names: list[str]) -> list[str]:
    """The names of a source's columns after `AS t(a, b)`."""
    given = source.alias_column_names
    return given + names[len(given) :]


def subqueries(select: exp.Select) -> list[exp.Query]:
    """The queries inside its expressions, as opposed to those that it selects from."""
    return [
        query
        for query in own(select, exp.Query)
        if not isinstance(query.parent, exp.From | exp.Lateral)
        and not (isinstance(query.parent, exp.Join) and query.arg_key == "this")
    ]


def conjuncts(condition: exp.Expr | None) -> Iterator[exp.Expr]:
    if isinstance(condition, exp.PreWhere | exp.Where | exp.Having | exp.Qualify | exp.Paren):
        yield from conjuncts(condition.this)
    elif isinstance(condition, exp.And):
        yield from conjuncts(condition.this)
        yield from conjuncts(condition.expression)
    elif condition:
        yield condition


def set_where(select: exp.Expr, conditions: list[exp.Expr]) -> None:
    select.set("where", exp.Where(this=exp.and_(*conditions)) if conditions else None)


def outer_columns(query: exp.Expr) -> list[exp.Column]:
    """The columns that belong to a query around this one."""

    def is_inner(column: exp.Column) -> bool:
        node: exp.Expr | None = column
        while node and node is not query:
            node = node.parent
            if isinstance(node, exp.Select) and column.table in map(alias, sources(node)):
                return True
        return False

    return [c for c in query.find_all(exp.Column, bfs=False) if c.table and not is_inner(c)]


def is_aggregate(node: exp.Expr) -> bool:
    known = isinstance(node, exp.AggFunc | exp.JSONArrayAgg)
    return known or (isinstance(node, exp.Anonymous) and bool(node.meta.get(AGGREGATE)))


def aggregates(root: exp.Expr) -> list[exp.Func]:
    def is_windowed(node: exp.Expr) -> bool:
        wrappers = exp.Filter | exp.IgnoreNulls | exp.RespectNulls
        while isinstance(node.parent, wrappers) and node.arg_key == "this":
            node = node.parent
        return isinstance(node.parent, exp.Window) and node.arg_key == "this"

    return [call for call in own(root, exp.Func) if is_aggregate(call) and not is_windowed(call)]


def windows(select: exp.Select) -> list[exp.Window]:
    return [window for window in own(select, exp.Window) if window.arg_key != "windows"]


def window_clause(window: exp.Window, select: exp.Select, name: str) -> list[exp.Expr]:
    """Its "partition_by" or its "order", which may come from the named window that it extends."""
    if clause := window.args.get(name):
        return list(clause) if isinstance(clause, list) else list(clause.expressions)
    for named in select.args.get("windows") or []:
        if named.name == window.alias and named is not window:
            return window_clause(named, select, name)
    return []


def spelled_out(window: exp.Window) -> exp.Window:
    """With the clauses of the named windows that it extends."""
    if not window.alias or not (select := window.parent_select):
        return window
    named = {each.name: each for each in select.args.get("windows") or []}
    whole, base = window.copy(), window
    while base := named.pop(base.alias, None):
        for clause in ("partition_by", "order", "spec"):
            if not whole.args.get(clause):
                whole.set(clause, base.copy().args.get(clause))
    whole.set("alias", None)
    return whole


def unnests(select: exp.Select) -> bool:
    """Whether one of its columns makes several rows of one."""
    kinds = exp.Explode | exp.ExplodingGenerateSeries
    return any(isinstance(n, kinds) for column in select.selects for n in own(column, exp.Func))


def has_grouping_sets(select: exp.Select) -> bool:
    group = select.args.get("group")
    return bool(group and group.find(*_GROUPINGS))


def grouping(select: exp.Select) -> list[exp.Expr] | None:
    """What tells its groups apart, or None if it does not aggregate."""
    group = select.args.get("group")
    if not group:
        return [] if select.args.get("having") or aggregates(select) else None
    if group.args.get("all"):
        items = [p for p in select.selects if not aggregates(p) and not own(p, exp.Window)]
    else:
        items = list(group.iter_expressions())
    found: list[exp.Expr] = []
    while items:
        item = items.pop(0)
        if isinstance(item, (*_GROUPINGS, exp.Tuple, exp.Paren)):
            items[:0] = item.iter_expressions()
        elif item.is_int:
            items.insert(0, exp.Alias(this=select.selects[int(item.name) - 1].unalias().copy()))
        elif item.find(exp.Column) and item.unalias() not in found:
            found.append(item.unalias())
    return found


def is_limited(query: exp.Expr) -> bool:
    """Whether it keeps some rows for their place in an order, where ties may fall either way."""
    distinct = query.args.get("distinct")
    first_of_each = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    return bool(query.args.get("limit") or query.args.get("offset") or first_of_each)


def may_break_ties(node: exp.Expr) -> bool:
    return any(is_limited(query) for query in node.find_all(exp.Query))
