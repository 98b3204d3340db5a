"""Column lineage: what each output column is made of, and what picks its rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from backtrail._columns.expressions import mark
from backtrail._sql import functions, spelling, syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.flows import UNKNOWN, Flow, Lineage, merged
from backtrail._sql.parsing import UNSEEN, Query, Read
from backtrail._sql.results import Derivation, Origin

Scope = Mapping[str, Lineage]
_INLINED = 400  # Nodes. Each CTE that uses a column twice would double its expression.
_ALWAYS = {"TRUE", "1 = 1"}
_ONE_OF = "ONE_OF"


def lineage(query: Query, dialect: str, budget: float = math.inf) -> Lineage:
    """`budget` bounds the work, in nodes and origins handled."""
    tracer = _Tracer(query, dialect, budget)
    found = tracer.of(query.tree, {})
    tracer.spend(sum(flow.size for flow in found.columns))
    return replace(found, rows=replace(found.rows, dice=found.rows.dice or tracer.picks_by_chance))


def derivations(found: Lineage, names: Sequence[str], dialect: str) -> list[Derivation]:
    pickers, conditions = tuple(sorted(found.rows.origins)), tuple(sorted(found.rows.conditions))
    return [
        Derivation(
            name,
            "" if isinstance(flow.tree, exp.Column) else spelling.spelled(flow.tree, dialect),
            tuple(sorted(flow.origins)),
            pickers,
            conditions,
            flow.copy_of,
            is_whole=not (flow.unknown or found.rows.unknown),
        )
        for name, flow in zip(names, found.columns, strict=True)
    ]


class _Tracer:
    def __init__(self, query: Query, dialect: str, budget: float) -> None:
        self.ctes, self.dialect, self.budget = query.ctes, dialect, budget
        self.picks_by_chance = False  # In a subquery or a window, where `rows` does not show it.
        self.labelled = {label: _table(read) for label, read in query.reads.items()}
        self.met: set[str] = set()

    def spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise Unsupported("it is too large")

    def of(self, node: exp.Expr, outer: Scope) -> Lineage:
        node = syntax.bare(node)
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        if isinstance(node, exp.SetOperation):
            return self._set(node, outer)
        return Lineage(rest=self._value(node, outer))

    def _set(self, node: exp.SetOperation, outer: Scope) -> Lineage:
        left, right = self.of(node.this, outer), self.of(node.expression, outer)
        rows, columns, word = [left.rows, right.rows], left.columns, node.key.upper()
        if UNSEEN in (*left.names, *right.names):  # Nothing tells which columns meet.
            columns, rows = [UNKNOWN] * len(columns), [UNKNOWN]
        elif isinstance(node, exp.Except):
            rows += [self._picker(c, "filter", f"{word} ") for c in right.columns]
        else:
            is_chain = isinstance(node.this, exp.SetOperation)
            pairs = zip(left.columns, right.columns, strict=True)
            columns = [self._one_of(*pair, is_chain) for pair in pairs]
        if isinstance(node, exp.Intersect) or node.args.get("distinct"):
            kind = "group_by" if isinstance(node, exp.Union) else "filter"
            rows.append(merged(columns).indirect(kind, word))
        if syntax.is_limited(node):
            rows.append(merged(columns).indirect("sort"))
            rows.append(self._limit(node, {"": Lineage(left.names, columns)}))
        return Lineage(left.names, columns, self._merged(rows), tables=left.tables | right.tables)

    def _one_of(self, left: Flow, right: Flow, is_chain: bool) -> Flow:
        if is_chain and left.tree.name == _ONE_OF:
            trees = left.tree.expressions
        else:
            trees = [(left := self._inlined(left)).tree]
        trees = [*trees, (right := self._inlined(right)).tree]
        return self._merged([left, right], exp.Anonymous(this=_ONE_OF, expressions=trees))

    def _select(self, select: exp.Select, outer: Scope) -> Lineage:
        scope, rows, tables = dict(outer), [], frozenset[str]()
        for source in (*syntax.sources(select), *(select.args.get("laterals") or ())):
            found = self._source(source, scope)
            scope[syntax.alias(source)] = replace(found, names=syntax.renamed(source, found.names))
            rows.append(found.rows)
            tables |= found.tables
        names = [column.alias_or_name for column in select.selects]
        columns = [self._value(column.unalias(), scope) for column in select.selects]
        scope[""] = Lineage(names, columns)  # A column with no table is one of these.
        rows += self._pickers(select, scope)
        return Lineage(names, columns, self._merged(rows), tables=tables)

    def _pickers(self, select: exp.Select, scope: Scope) -> Iterator[Flow]:
        """Each part of an AND apart, so that their order does not count."""
        for clause in ("prewhere", "where", "having", "qualify"):
            for test in syntax.conjuncts(select.args.get(clause)):
                yield self._picker(self._value(test, scope), "filter")
        for join in syntax.joins(select):
            yield from self._matching(join, scope)
        lead = "GROUPING SETS " if syntax.has_grouping_sets(select) else ""
        for item in syntax.grouping(select) or []:
            flow = self._value(item, scope)
            is_plain = isinstance(flow.tree, exp.Column) and not lead
            yield flow.indirect("group_by") if is_plain else self._picker(flow, "group_by", lead)
        if (distinct := select.args.get("distinct")) and (on := distinct.args.get("on")):
            yield self._picker(self._value(on, scope), "group_by", "DISTINCT ON ")
        elif distinct:
            yield merged(scope[""].columns).indirect("group_by", "DISTINCT")
        if syntax.is_limited(select):
            yield self._limit(select, scope)
        if select.args.get("connect") or select.args.get("match"):
            yield UNKNOWN

    def _matching(self, join: exp.Join, scope: Scope) -> Iterator[Flow]:
        how = " ".join(filter(None, [join.method, join.side]))
        to = ", ".join(sorted(scope[syntax.alias(join.this)].tables))
        lead = f"{how} JOIN {to} ON " if how else ""
        for clause in ("on", "match_condition"):
            for test in syntax.conjuncts(join.args.get(clause)):
                yield self._picker(self._value(test, scope), "join", lead)

    def _limit(self, query: exp.Expr, scope: Scope) -> Flow:
        clauses = filter(None, map(query.args.get, ("order", "limit", "offset")))
        flows = [self._value(clause, scope) for clause in clauses]
        return merged(flows).indirect("sort", " ".join(self._text(f).strip() for f in flows))

    def _picker(self, flow: Flow, kind: str, lead: str = "") -> Flow:
        text = lead + self._text(flow)
        return Flow() if text in _ALWAYS else flow.indirect(kind, text)

    def _source(self, source: exp.Expr, scope: Scope) -> Lineage:
        if inner := syntax.body(source):
            return self.of(inner, scope)
        label = source.name if isinstance(source, exp.Table) else ""
        if label in self.ctes and label not in self.labelled:
            self._follow(label, scope)
        if label not in self.labelled:
            return self._function(source, scope)
        self.met.add(label)
        found = replace(self.labelled[label], label=label)
        if earlier := sum(other.label == label for other in scope.values()):
            # A table that is joined to itself gives the same origins on both sides.
            number = exp.Literal.number(earlier + 1)
            columns = [
                replace(c, tree=exp.Anonymous(this="OF_COPY", expressions=[number, c.tree]))
                for c in found.columns
            ]
            return replace(found, columns=columns)
        return found

    def _follow(self, label: str, scope: Scope) -> None:
        """Each pass over a recursive CTE adds what the last one found, until nothing is new."""
        earlier = Lineage(rest=Flow())
        while True:
            self.labelled[label] = earlier
            found = self.of(self.ctes[label], scope)
            if label not in self.met or found == earlier:
                break
            columns = [
                replace(flow, tree=exp.func("PREVIOUS", exp.Literal.number(number)), size=2)
                for number, flow in enumerate(found.columns, 1)
            ]
            # The first pass has no names to spell its conditions with.
            earlier = replace(found, columns=columns, rows=found.rows if earlier.names else Flow())
        self.labelled[label] = found

    def _function(self, source: exp.Expr, scope: Scope) -> Lineage:
        flow = self._value(source, scope)
        if isinstance(source, exp.Table | exp.Lateral):
            flow = replace(flow, tree=flow.tree.this)
        names = source.alias_column_names
        columns = [
            replace(flow, tree=exp.Bracket(this=flow.tree, expressions=[exp.Var(this=f"#{n}")]))
            for n in range(1, len(names) + 1)
        ]
        rows = Flow(unknown=flow.unknown)
        return Lineage(names, columns if len(names) > 1 else [flow] * len(names), rows, flow)

    def _value(self, node: exp.Expr, scope: Scope) -> Flow:
        if isinstance(node, exp.Paren | exp.Alias):
            return self._value(node.this, scope)
        if isinstance(node, exp.Column):
            return scope.get(node.table, Lineage()).column(node.name)
        if isinstance(node, exp.TableColumn):  # A whole row.
            values = list(map(self._inlined, scope.get(node.name, Lineage(rest=UNKNOWN)).values))
            row = exp.Tuple(expressions=[value.tree for value in values])
            return self._merged(values, row).through("transformation")
        if isinstance(node, exp.Query):
            return self._subquery(self.of(node, scope), isinstance(node, exp.Subquery))
        if isinstance(node, exp.Window):
            node = syntax.spelled_out(node)
        trees, flows = {}, [Flow(clock=functions.is_clock(node), dice=functions.is_dice(node))]
        for part in node.iter_expressions():
            if isinstance(part, exp.TableAlias):
                continue
            flow = self._value(part, scope)
            flow = self._inlined(flow) if isinstance(part.unnest(), exp.Column) else flow
            if role := functions.role(node, part):
                self.picks_by_chance |= role == "window" and flow.dice
                flow = flow.indirect(role)
            trees[id(part)] = flow.tree
            flows.append(flow)
        made = self._merged(flows, spelling.rebuilt(node, trees))
        if node.meta_get(syntax.HIDDEN) or functions.reads_unnamed(node, self.dialect):
            made = replace(made, unknown=True)
        return made.through(functions.kind(node), functions.masking(node))

    def _subquery(self, inner: Lineage, has_brackets: bool) -> Flow:
        """It is spelled from what it does, so the names of its CTEs do not count."""
        self.picks_by_chance |= inner.rows.dice
        tests = {*(origin.condition for origin in inner.rows.origins), *inner.rows.conditions}
        text = f"SELECT {', '.join(map(self._text, inner.values))}"
        text += f" FROM {', '.join(sorted(inner.tables))}" * bool(inner.tables)
        text += f" WHERE {' AND '.join(sorted(tests - {''}))}" * bool(tests - {""})
        flow = self._merged([*inner.values, inner.rows])
        origins = frozenset(origin._replace(condition="") for origin in flow.origins)
        tree = exp.Var(this=f"({text})" if has_brackets else text)
        flow = replace(flow, origins=origins, conditions=frozenset(), tree=tree)
        return self._inlined(replace(flow, size=1 + len(text) // 5))

    def _inlined(self, flow: Flow) -> Flow:
        if flow.size <= _INLINED:
            return flow
        return replace(flow, tree=exp.Var(this=mark(self._text(flow))), size=1)

    def _merged(self, flows: list[Flow], tree: exp.Expr | None = None) -> Flow:
        self.spend(sum(1 + len(flow.origins) for flow in flows))
        return merged(flows, tree)

    def _text(self, flow: Flow) -> str:
        self.spend(flow.size + len(flow.origins))
        return spelling.spelled(flow.tree, self.dialect)


def _table(read: Read) -> Lineage:
    origins = [Origin(read.table, column.name, "identity") for column in read.columns]
    flows = [
        Flow(frozenset([origin]), tree=spelling.column(read.table.name, name), copy_of=origin)
        if name != UNSEEN
        else UNKNOWN
        for origin, name in zip(origins, read.names, strict=True)
    ]
    return Lineage(read.names, flows, tables=frozenset([read.table.name.lower()]))
