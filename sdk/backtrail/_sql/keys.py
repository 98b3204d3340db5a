"""Which values settle which rows, going by keys, equalities and grouping.

The answers choose keys, which are checked, and the shape of the links. They never decide whether a
link exists, so a wrong one costs only space.
"""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.parsing import Query
from backtrail._sql.tables import Table, position

Key = tuple[int, ...]  # Positions of columns. Empty: there is one row at most.
Fact = exp.Expr | str  # A value that is known; or the alias of a source whose row is.
Rule = tuple[list[Fact], Fact]
_OUTPUT_ROW = ""


class Keys:
    def __init__(self, query: Query, declared: Mapping[Table, Sequence[str]]) -> None:
        self.query = query
        self._known: dict[str, list[Key]] = {}
        for label, read in query.reads.items():
            names = [column.name for column in read.columns]
            key = tuple(position(name, names, read.table) for name in declared.get(read.table, ()))
            self._known[label] = [key] if key else []

    def of_label(self, label: str) -> list[Key]:
        if label not in self._known:
            self._known[label] = []  # What a recursive CTE finds for itself.
            self._known[label] = self.of(self.query.ctes[label])
        return self._known[label]

    def of(self, query: exp.Expr) -> list[Key]:
        """The best one first."""
        query = syntax.bare(query)
        if isinstance(query, exp.Select):
            return Dependencies(query, self).keys()
        if not isinstance(query, exp.SetOperation):
            return []
        whole = [tuple(range(len(query.selects)))] if query.args.get("distinct") else []
        if isinstance(query, exp.Union):
            return self._of_tagged_union(query) + whole
        return self.of(query.this) + whole

    def _of_tagged_union(self, union: exp.Union) -> list[Key]:
        """Branches that a column of constants tells apart keep their keys."""
        branches = _branches(union)
        keys = [self.of(branch) for branch in branches]
        if all(keys):
            for tag, values in enumerate(zip(*(b.selects for b in branches), strict=False)):
                constants = {v.unalias() for v in values if isinstance(v.unalias(), exp.Literal)}
                if len(constants) == len(branches):
                    return [tuple(sorted({tag, *(n for key in keys for n in key[0])}))]
        return []

    def of_source(self, source: exp.Expr) -> list[list[str]]:
        if inner := syntax.body(source):
            keys, names = self.of(inner), [column.alias_or_name for column in inner.selects]
        elif read := self.query.reads.get(source.name):
            keys, names = self.of_label(source.name), read.names
        elif cte := self.query.ctes.get(source.name):
            keys, names = self.of_label(source.name), [c.alias_or_name for c in cte.selects]
        else:
            return []
        names = syntax.renamed(source, names)
        return [[names[n] for n in key] for key in keys]


def _branches(query: exp.Expr) -> list[exp.Query]:
    query = syntax.bare(query)
    if isinstance(query, exp.Union):
        return _branches(query.this) + _branches(query.expression)
    return [query] if isinstance(query, exp.Query) else []


class Dependencies:
    """The rules of one SELECT. They are copies, so that the tree may change afterwards."""

    def __init__(self, select: exp.Select, keys: Keys) -> None:
        self._aliases = [syntax.alias(source) for source in syntax.sources(select)]
        self._columns = [column.unalias().copy() for column in select.selects]
        self._rules: list[Rule] = []
        self._when_matched: list[Rule] = []  # Not true of the rows that an outer join pads.
        self._ranks: list[list[Fact]] = []
        for name, source in zip(self._aliases, syntax.sources(select), strict=True):
            for key in keys.of_source(source):
                self._add([exp.column(column, name, quoted=True) for column in key], name)
        for clause in ("where", "qualify"):
            self._add_equalities(select.args.get(clause))
        for join in syntax.joins(select):
            self._add_equalities(join.args.get("on"), join)
        if not syntax.unnests(select):
            self._add_grain(select)

    def settle_output(self, facts: Iterable[Fact]) -> bool:
        """Whether one output row at most goes with these values, or with these sources' rows."""
        return _OUTPUT_ROW in self._closure(facts, self._rules + self._when_matched)

    def settle_sources(self) -> bool:
        """Whether one row at most passes FROM and WHERE, for one row of the query around it."""
        return self._closure([], self._rules).issuperset(self._aliases)

    def keys(self) -> list[Key]:
        everything = range(len(self._columns))
        ranked = [[n for n in everything if self._columns[n] in rank] for rank in self._ranks]
        found = [self._smallest(list(columns)) for columns in (everything, *ranked)]
        return [key for key in found if key is not None]

    def _is_key(self, key: list[int]) -> bool:
        return _OUTPUT_ROW in self._closure([self._columns[n] for n in key], self._rules)

    def _smallest(self, key: list[int]) -> Key | None:
        if not self._is_key(key):
            return None
        # A row number goes first, since it changes when any other row does.
        for spare in sorted(key, key=lambda n: (not self._columns[n].find(exp.Window), -n)):
            if self._is_key(rest := [n for n in key if n != spare]):
                key = rest
        return tuple(key)

    def _add(self, given: Iterable[Fact], then: Fact, *, always: bool = True) -> None:
        *needed, result = (f if isinstance(f, str) else f.copy() for f in (*given, then))
        (self._rules if always else self._when_matched).append((needed, result))

    def _add_grain(self, select: exp.Select) -> None:
        groups = syntax.grouping(select)
        self._add(self._aliases if groups is None else groups, _OUTPUT_ROW)
        if distinct := select.args.get("distinct"):
            named = {column.alias: column.unalias() for column in select.selects}
            on = distinct.args["on"].expressions if distinct.args.get("on") else self._columns
            self._add([v if v.text("table") else named.get(v.name, v) for v in on], _OUTPUT_ROW)
        for window in syntax.windows(select):
            if isinstance(window.this, exp.RowNumber):
                self._add(
                    [window, *syntax.window_clause(window, select, "partition_by")], _OUTPUT_ROW
                )
                self._ranks.append(self._rules[-1][0])

    def _add_equalities(self, condition: exp.Expr | None, join: exp.Join | None = None) -> None:
        for test in syntax.conjuncts(condition):
            if not isinstance(test, exp.EQ | exp.NullSafeEQ):
                continue
            merged = exp.Coalesce(this=test.left.copy(), expressions=[test.right.copy()])
            for given, then in ((test.left, test.right), (test.right, test.left)):
                joined = join is not None and then.text("table") == syntax.alias(join.this)
                always = not join or join.side in ("", "LEFT" if joined else "RIGHT")
                self._add([given], then, always=always)
                self._add([merged], then)  # What USING makes of the two columns.

    def _closure(self, facts: Iterable[Fact], rules: list[Rule]) -> set[Fact]:
        known, size = set(facts), -1
        while size < (size := len(known)):
            for given, then in rules:
                if then not in known and all(self._follows(fact, known) for fact in given):
                    known.add(then)
        return known

    def _follows(self, fact: Fact, known: set[Fact]) -> bool:
        if fact in known:
            return True
        if isinstance(fact, str | exp.Window | exp.Query) or syntax.is_aggregate(fact):
            return False
        if isinstance(fact, exp.Column):
            return bool(fact.table) and (fact.table in known or fact.table not in self._aliases)
        return all(self._follows(part, known) for part in fact.iter_expressions())
