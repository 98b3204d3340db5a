"""How an expression uses a subquery, which decides the rows that count as its ancestors."""

from dataclasses import dataclass, field

from sqlglot import exp

from backtrail._sql import syntax

_ABSENCE = "a row is kept for what a subquery lacks, which depends on all of the subquery's rows"
_QUANTIFIED = "ANY and ALL compare with every row of a subquery"


@dataclass(frozen=True)
class Use:
    probe: list[exp.Expr] = field(default_factory=list)  # The left side of IN.
    scalar: bool = False
    absence: bool = False  # No row matches, so no row in particular is the cause.
    superset: str | None = None


def use_of(query: exp.Expr) -> Use:
    test = query.parent
    if isinstance(test, exp.Any) and isinstance(test.parent, exp.EQ):
        test = test.parent
    elif isinstance(test, exp.Any | exp.All):
        return Use(superset=_QUANTIFIED)
    elif not (isinstance(test, exp.Exists) or query.arg_key == "query"):
        return Use(scalar=not isinstance(test, exp.Array))
    assert test is not None
    if _may_pass_by_failing(test):
        return Use(absence=True, superset=_ABSENCE)
    if isinstance(test, exp.Exists):
        return Use()
    left = test.this
    return Use(probe=list(left.expressions) if isinstance(left, exp.Tuple) else [left])


def _may_pass_by_failing(test: exp.Expr) -> bool:
    """Whether it is in a filter, under anything but AND and OR."""
    node, plain = test.parent, True
    while node and not isinstance(node, exp.Query | exp.Filter):
        if isinstance(node, exp.Where | exp.Having | exp.Qualify | exp.Join):
            return not plain and not isinstance(node.parent, exp.Filter)
        plain = plain and isinstance(node, exp.And | exp.Or | exp.Paren)
        node = node.parent
    return False


def follows_grouping(query: exp.Expr, select: exp.Select) -> bool:
    """Whether it is worked out for each group, and not for each row that goes into one."""
    groups = syntax.grouping(select)
    if groups is None:
        return False
    calls = syntax.aggregates(select)
    node = query
    while node.parent and node.parent is not select:
        in_filter = isinstance(node, exp.Filter) and any(node.this is call for call in calls)
        if in_filter or node in groups or any(node is call for call in calls):
            return False
        node = node.parent
    return node.arg_key not in ("from_", "joins", "where", "group")
