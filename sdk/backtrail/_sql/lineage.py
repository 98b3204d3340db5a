"""Column lineage: what each output column is made of, and what picks its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.parsing import Query
from backtrail._sql.results import Derivation, Origin

_CLOCKS = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtimestamp)
_CLOCK_NAMES = {"clock_timestamp", "get_current_timestamp", "now", "statement_timestamp", "today"}
_DICE_NAMES = {"gen_random_uuid", "uuid_generate_v4", "uuidv4", "uuidv7"}
# Within an expression, these choose among values and give none.
_CHOOSERS = {(exp.If, "this"), (exp.Case, "this"), (exp.Filter, "expression"), (exp.Exists, "this")}


@dataclass(frozen=True)
class Flow:
    origins: frozenset[Origin] = frozenset()
    clock: bool = False  # It is made from the time at which the query runs.
    dice: bool = False  # It differs each time that it is worked out.
    expression: str = ""
    copy_of: Origin | None = None

    def indirect(self) -> "Flow":
        origins = frozenset(replace(origin, kind="indirect") for origin in self.origins)
        return Flow(origins, dice=self.dice)


def _merged(flows: Iterable[Flow]) -> Flow:
    flows = list(flows)
    origins = frozenset(origin for flow in flows for origin in flow.origins)
    return Flow(origins, any(flow.clock for flow in flows), any(flow.dice for flow in flows))


@dataclass(frozen=True)
class Lineage:
    names: list[str] = field(default_factory=list)
    columns: list[Flow] = field(default_factory=list)
    rows: Flow = Flow()  # What decides which rows there are.
    rest: Flow = Flow()  # Any column that is not named, as of a table function.

    def column(self, name: str) -> Flow:
        return dict(zip(self.names, self.columns, strict=False)).get(name, self.rest)

    def derivations(self, names: list[str]) -> list[Derivation]:
        return [
            Derivation(
                name, flow.expression, _in_order(flow.origins | self.rows.origins), flow.copy_of
            )
            for name, flow in zip(names, self.columns, strict=True)
        ]


def _in_order(origins: frozenset[Origin]) -> tuple[Origin, ...]:
    """A column that counts both ways is direct."""
    kept = (o for o in origins if o.kind == "direct" or replace(o, kind="direct") not in origins)
    return tuple(sorted(kept, key=lambda origin: (origin.kind, origin.table.parts, origin.column)))


Scope = Mapping[str, Lineage]


def lineage(query: Query, dialect: str) -> Lineage:
    tracer = _Tracer(query, dialect)
    found = tracer.of(query.tree, {})
    return replace(found, rows=replace(found.rows, dice=found.rows.dice or tracer.picks_by_chance))


class _Tracer:
    def __init__(self, query: Query, dialect: str) -> None:
        self.ctes, self.dialect = query.ctes, dialect
        self.picks_by_chance = False  # In a subquery or a window, where `rows` does not show it.
        self.labelled: dict[str, Lineage] = {}
        for label, read in query.reads.items():
            origins = [Origin(read.table, column.name, "direct") for column in read.columns]
            flows = [Flow(frozenset([origin]), copy_of=origin) for origin in origins]
            self.labelled[label] = Lineage(read.names, flows)

    def of(self, node: exp.Expr, outer: Scope) -> Lineage:
        node = syntax.bare(node)
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        if not isinstance(node, exp.SetOperation):
            return Lineage(rest=self._value(node, outer))
        left, right = self.of(node.this, outer), self.of(node.expression, outer)
        rows, columns = [left.rows, right.rows], left.columns
        if isinstance(node, exp.Except):
            rows += right.columns
        else:
            columns = [
                replace(
                    _merged(pair), expression=" | ".join(dict.fromkeys(f.expression for f in pair))
                )
                for pair in zip(left.columns, right.columns, strict=True)
            ]
        if node.args.get("distinct") or syntax.is_limited(node):
            rows += columns
        return Lineage(left.names, columns, _merged(rows).indirect())

    def _select(self, select: exp.Select, outer: Scope) -> Lineage:
        scope, rows = dict(outer), []
        for source in syntax.sources(select):
            found = self._source(source, scope)
            scope[syntax.alias(source)] = replace(found, names=syntax.renamed(source, found.names))
            rows.append(found.rows)
        names = [column.alias_or_name for column in select.selects]
        columns = [self._column(column.unalias(), scope) for column in select.selects]
        scope[""] = Lineage(names, columns)  # A column with no table is one of these.
        clauses = [select.args.get(name) for name in ("where", "having", "qualify", "distinct")]
        clauses += [join.args.get("on") for join in syntax.joins(select)]
        clauses += syntax.grouping(select) or []
        if syntax.is_limited(select):
            clauses.append(select.args.get("order"))
        elif select.args.get("distinct"):
            rows += columns
        rows += [self._value(clause, scope) for clause in clauses if clause]
        return Lineage(names, columns, _merged(rows).indirect())

    def _source(self, source: exp.Expr, scope: Scope) -> Lineage:
        if inner := syntax.body(source):
            return self.of(inner, scope)
        label = source.name if isinstance(source, exp.Table) else ""
        if label in self.ctes and label not in self.labelled:
            # Each pass over a recursive CTE adds what the last one found, until nothing is new.
            self.labelled[label], last = Lineage(), None
            while last != (last := _origins(self.labelled[label])):
                self.labelled[label] = self.of(self.ctes[label], scope)
        return self.labelled.get(label) or Lineage(rest=self._value(source, scope))

    def _column(self, node: exp.Expr, scope: Scope) -> Flow:
        flow = self._value(node, scope)
        if isinstance(node, exp.Column) and flow.expression:
            return flow
        shown = node.copy()
        for name in shown.find_all(exp.Identifier):
            if name.parent and isinstance(name.parent, exp.Table):  # A label.
                name.set("this", name.parent.alias or name.name)
            name.set("quoted", not (name.name.isidentifier() and name.name == name.name.lower()))
        return replace(flow, expression=shown.sql(self.dialect, comments=False))

    def _value(self, node: exp.Expr, scope: Scope) -> Flow:
        if isinstance(node, exp.Column):
            return scope.get(node.table, Lineage()).column(node.name)
        if isinstance(node, exp.TableColumn):  # A whole row.
            row = scope.get(node.name, Lineage())
            return _merged([*row.columns, row.rest])
        if isinstance(node, exp.Query):
            inner = self.of(node, scope)
            self.picks_by_chance |= inner.rows.dice
            return _merged([*inner.columns, inner.rest, inner.rows])
        name = node.name.lower() if isinstance(node, exp.Anonymous) else ""
        clock = isinstance(node, _CLOCKS) or name in _CLOCK_NAMES
        flows = [
            Flow(clock=clock, dice=isinstance(node, exp.Rand | exp.Uuid) or name in _DICE_NAMES)
        ]
        if isinstance(node, exp.Window) and (select := node.parent_select):
            frame = _merged(
                self._value(part, scope)
                for clause in ("partition_by", "order")
                for part in syntax.window_clause(node, select, clause)
            )
            self.picks_by_chance |= frame.dice
            return _merged([self._value(node.this, scope), frame.indirect()])
        for part in node.iter_expressions():
            flow = self._value(part, scope)
            flows.append(flow.indirect() if (type(node), part.arg_key) in _CHOOSERS else flow)
        return _merged(flows)


def _origins(found: Lineage) -> list[frozenset[Origin]]:
    return [flow.origins for flow in (*found.columns, found.rows)]
