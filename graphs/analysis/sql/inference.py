"""Learns the columns of tables with no schema from the query itself.

The query ran, so a name that only one table can have is that table's. A name that could be
several things is replaced by a node of unknown origin.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.optimizer.scope import Scope, traverse_scope

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.parsing import table_of
from backtrail._sql.tables import Table
from graphs.analysis.sql.catalog import Catalog

Source = exp.Table | Scope
Holders = set[Table | None] | None
"""The tables that may have a name, with None for a function. Or None: it is known already."""

_STEPS = 200_000
# sqlglot's work grows with the square of each. Columns count once each star is spelled out.
_SCOPES, _SOURCES, _COLUMNS, _ALL_COLUMNS = 500, 64, 1_000, 10_000
_SEE_RESULTS = ("group", "having", "qualify", "order", "distinct")  # Before columns.
_KEYWORDS = {"current_role", "default", "rowid", "rownum", "sysdate", "systimestamp", "user"}
_UNITS = {word.lower() for pair in Dialect.DATE_PART_MAPPING.items() for word in pair} | {"date"}


def infer(query: exp.Query, catalog: Catalog, outputs: Iterable[str], share: float) -> None:
    """`outputs`: names that its result is known to have. `share`: its part of the limits."""
    scopes, inference = traverse_scope(query), _Inference(catalog)
    if len(scopes) > _SCOPES * share or any(len(scope.references) > _SOURCES for scope in scopes):
        raise Unsupported("it is too large")
    inference.check_width(scopes, share)
    uses = list(_uses(query, scopes))
    for name in outputs:
        inference.learn(inference.holders([scopes[-1]], name), name)
    for scope in scopes:
        inference.join(scope)
    # What is sure is learned first, and may settle the rest.
    for _ in range(2):
        uses = [use for use in uses if not inference.settles(*use)]
    for _, column in uses:
        unknown: exp.Expr = exp.Placeholder()
        unknown.meta[syntax.HIDDEN] = True
        if isinstance(column.parent, exp.Select):
            unknown = exp.Alias(this=unknown, alias=column.this.copy())
        column.replace(unknown)
    inference.check_width(scopes, share)


class _Inference:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._steps = catalog, 0
        self._outputs: dict[int, tuple[set[str], list[exp.Expr]]] = {}
        self._aliases, self._around = cache(_aliases), cache(lambda scope: list(_around(scope)))

    def learn(self, holders: Holders, name: str) -> bool:
        if holders is not None and len(holders) == 1 and (table := next(iter(holders))):
            self._catalog.names[table][name] = None
        return holders is None or len(holders) == 1

    def join(self, scope: Scope) -> None:
        sources = _sources(scope)
        for join in syntax.joins(scope.expression):
            at = list(sources).index(join.alias_or_name) if join.alias_or_name in sources else 0
            left, right = [*sources.values()][:at], [*sources.values()][at : at + 1]
            if join.method == "NATURAL" and self.holders([*left, *right], ""):
                raise Unsupported("the columns of its NATURAL JOIN are not known")
            for name in (each.name for each in join.args.get("using") or ()):
                if not all(self.learn(self.holders(side, name), name) for side in (left, right)):
                    raise Unsupported("the tables of its USING are not known")

    def settles(self, scope: Scope, column: exp.Column) -> bool:
        parts, around = [part.name for part in column.parts], self._around(scope)
        for at in reversed(range(len(parts) - 1)):
            for sources in around:
                if parts[at] in sources:
                    name = parts[at + 1]
                    return self.learn(self.holders([sources[parts[at]]], name), name)
        name, holders = parts[0], set[Table | None]()
        is_summed = isinstance(column.find_ancestor(exp.AggFunc, exp.Query), exp.AggFunc)
        for sources in around[: 1 if is_summed else None]:
            if (found := self.holders(sources.values(), name)) is None:
                return not holders  # A nearer table may have the name too.
            holders |= found
        clause, place = _clause(column), self._aliases(scope).get(name)
        if place is not None and (clause.arg_key != "expressions" or place < (clause.index or 0)):
            return not holders or clause.arg_key in _SEE_RESULTS
        is_unit = name in _UNITS and isinstance(column.parent, exp.Anonymous | exp.TimeUnit)
        if is_unit or name in _KEYWORDS or any(name in sources for sources in around):
            return False
        return self.learn(holders, name)

    def holders(self, sources: Iterable[Source], name: str) -> Holders:
        found: set[Table | None] = set()
        for source in sources:
            if (more := self._holders(source, name)) is None:
                return None
            found |= more
        return found

    def _holders(self, source: Source, name: str) -> Holders:
        self._steps += 1
        if self._steps > _STEPS:
            raise Unsupported("it is too large")
        node = source.expression if isinstance(source, Scope) else source
        if not isinstance(node, exp.Query) and (given := node.alias_column_names):
            return None if name in given else set()
        if isinstance(source, exp.Table) and (table := table_of(source)) in self._catalog.names:
            is_open = table in self._catalog.open
            return None if name in self._catalog.names[table] else {table} if is_open else set()
        if not isinstance(source, Scope) or not isinstance(node, exp.Query):
            return {None}
        names, stars = self._output(source, node)
        if name in names:
            return None
        behind = (s for star in stars if name not in _excepted(star) for s in _behind(source, star))
        return self.holders(behind, name)

    def _output(self, scope: Scope, query: exp.Query) -> tuple[set[str], list[exp.Expr]]:
        if id(scope) not in self._outputs:
            selects = query.selects
            stars = [each for each in selects if each.is_star]
            given = scope.outer_columns or _cte_columns(query)
            if given and stars and self.holders((s for e in stars for s in _behind(scope, e)), ""):
                raise Unsupported("it renames columns that are not known")
            names = [each.alias_or_name for each in selects][len(given) :]
            self._outputs[id(scope)] = {*given, *names}, stars
        return self._outputs[id(scope)]

    def check_width(self, scopes: list[Scope], share: float) -> None:
        widths: dict[int, int] = {}

        def width(source: Source) -> int:
            if isinstance(source, Scope):
                return widths.get(id(_first(source)), 1)
            return len(self._catalog.names.get(table_of(source), ())) + 1

        for scope in (scope for scope in scopes if isinstance(scope.expression, exp.Select)):
            widths[id(scope)] = sum(
                sum(map(width, _behind(scope, each))) if each.is_star else 1
                for each in scope.expression.expressions
            )
        if sum(widths.values()) > _ALL_COLUMNS * share or max([0, *widths.values()]) > _COLUMNS:
            raise Unsupported("it is too large")


def _sources(scope: Scope) -> dict[str, Source]:
    return {alias: scope.sources[alias] for alias, _ in scope.references if alias in scope.sources}


def _around(scope: Scope) -> Iterator[dict[str, Source]]:
    """The sources that its names can mean, nearest first."""
    own = scope
    while True:
        yield {alias: source for alias, source in _sources(scope).items() if source is not own}
        if not (scope.parent and (scope.can_be_correlated or scope.is_udtf)):
            return
        scope, own = scope.parent, scope


def _first(scope: Scope) -> Scope:
    """The branch that names a set's columns."""
    while scope.set_operation_scopes:
        scope = scope.set_operation_scopes[0]
    return scope


def _cte_columns(query: exp.Expr) -> list[str]:
    """Where a CTE reads itself, its scope does not carry them."""
    while isinstance(query.parent, exp.SetOperation):
        query = query.parent
    return query.parent.alias_column_names if isinstance(query.parent, exp.CTE) else []


def _behind(scope: Scope, star: exp.Expr) -> list[Source]:
    table = star.text("table")
    selected = _first(scope).selected_sources
    return [source for alias, (_, source) in selected.items() if table in ("", alias)]


def _excepted(star: exp.Expr) -> set[str]:
    star = star.this if isinstance(star, exp.Column) else star
    return {each.name for each in star.args.get("except_") or ()}


def _uses(query: exp.Query, scopes: list[Scope]) -> Iterator[tuple[Scope, exp.Column]]:
    by_node = {id(scope.expression): scope for scope in scopes}
    pending: list[tuple[exp.Expr, Scope]] = [(query, scopes[-1])]
    while pending:
        node, scope = pending.pop()
        scope = by_node.get(id(node), scope)
        if isinstance(node, exp.Column) and not node.is_star:
            if not isinstance(scope.expression, exp.SetOperation):  # There it names a result.
                yield scope, node
        else:
            pending += ((part, scope) for part in node.iter_expressions())


def _aliases(scope: Scope) -> dict[str, int]:
    """The place of each new name among its results."""
    results = reversed(list(enumerate(scope.expression.expressions)))
    return {each.alias: at for at, each in results if each.alias and not _is_itself(each)}


def _is_itself(result: exp.Expr) -> bool:
    return isinstance(result.this, exp.Column) and result.this.name == result.alias


def _clause(node: exp.Expr) -> exp.Expr:
    while node.parent and not isinstance(node.parent, exp.Query):
        node = node.parent
    return node
