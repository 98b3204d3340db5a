"""Window functions: a row also depends on its neighbours, or on its whole partition."""

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.keys import Dependencies
from backtrail._sql.rewriting.carriers import Carrier, Lookup, call, name_of
from backtrail._sql.rewriting.workspace import Workspace

# Each row on the way is linked, since losing it would change the value. This covers a year of
# months and a month of days; a longer reach costs less as a partition.
FARTHEST_NEIGHBOUR = 31
_PARTITION = "a window function is linked to its whole partition"


def window_carriers(
    space: Workspace, select: exp.Select, carriers: list[Carrier], rules: Dependencies
) -> list[Carrier]:
    neighbours: dict[exp.Expr, None] = {}
    partitions: dict[tuple[exp.Expr, ...], list[exp.Expr]] = {}
    for window in syntax.windows(select):
        order = syntax.window_clause(window, select, "order")
        if order and (reach := _reach(window.this)) is not None:
            for distance in range(1, reach + 1):
                shifted = window.copy()
                shifted.set("this", call(window.this.key, exp.null(), exp.Literal.number(distance)))
                neighbours[shifted] = None
        else:
            by = tuple(syntax.window_clause(window, select, "partition_by"))
            used = partitions.setdefault(by, [])
            used += [*_arguments(window.this), *(ordered.this for ordered in order)]
    found = [
        _shifted(carrier, window)
        for window in neighbours
        for carrier in carriers
        if carrier.columns
    ]
    for by, used in partitions.items():
        lookup = _partition(space, select, carriers, by, used)
        values = tuple(value.copy() for value in by)
        found.append(
            Carrier(lookup, values, shared=not rules.settle_output(by), superset=_PARTITION)
        )
    return found


def _reach(function: exp.Expr) -> int | None:
    """How many rows away LAG or LEAD looks, if that is fixed and near."""
    if not isinstance(function, exp.Lag | exp.Lead) or function.find(exp.Order, exp.IgnoreNulls):
        return None
    offset = function.args.get("offset") or exp.Literal.number(1)
    is_near = isinstance(offset, exp.Literal) and offset.is_int
    return int(offset.name) if is_near and int(offset.name) <= FARTHEST_NEIGHBOUR else None


def _shifted(carrier: Carrier, window: exp.Expr) -> Carrier:
    def shift(value: exp.Expr) -> exp.Expr:
        shifted = window.copy()
        shifted.this.expressions[0].replace(value)
        return shifted

    return (carrier if carrier.many else carrier.marked()).map(shift)


def _arguments(function: exp.Expr) -> list[exp.Expr]:
    """The columns and the aggregates that a window function reads."""
    calls = syntax.aggregates(function.parent or function)
    found: list[exp.Expr] = []
    for node in function.dfs(
        prune=lambda n: isinstance(n, exp.Query) or any(n is f for f in found)
    ):
        if isinstance(node, exp.Column) or any(node is each for each in calls):
            found.append(node)
    return found


def _partition(
    space: Workspace,
    select: exp.Select,
    carriers: list[Carrier],
    by: tuple[exp.Expr, ...],
    used: list[exp.Expr],
) -> Lookup:
    """Looks among the rows that the window saw, some of which QUALIFY or LIMIT then removed."""
    rows = select.copy()
    for clause in ("distinct", "qualify", "order", "limit", "offset"):
        rows.set(clause, None)
    for column in list(rows.selects):  # They keep their places, which GROUP BY may count on.
        value = exp.null() if syntax.own(column, exp.Window) else column.unalias()
        column.replace(exp.alias_(value, space.fresh()))
    if syntax.grouping(select) is not None:
        space.add(rows, exp.Count(this=exp.Star()))  # The window may have held its only aggregate.
    on = space.equal([space.add(rows, value).name for value in by])
    content = tuple((space.add(rows, value).name, name_of(value)) for value in dict.fromkeys(used))
    carried = tuple(space.carry(rows, carriers))
    names = tuple(map(name_of, by))
    return Lookup("partition", space.again(rows), on, names, carried, content, wide=True)
