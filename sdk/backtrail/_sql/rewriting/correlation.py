"""A correlated subquery as a lookup: its conditions on the outer row become the terms of a join."""

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.rewriting.carriers import Carrier, Lookup, name_of
from backtrail._sql.rewriting.uses import Use
from backtrail._sql.rewriting.workspace import Workspace

_NARROWED = "a correlated subquery is linked to every row that passes its WHERE"


def decorrelate(
    space: Workspace, select: exp.Select, carriers: list[Carrier], use: Use, *, one_row: bool
) -> Carrier:
    """`carriers` are those of the subquery's own rows, of which `one_row` at most may match."""
    outer = {id(column) for column in syntax.outer_columns(select)}
    kept, terms = _split_where(select, outer)
    whole = select.copy().args
    rows = exp.Select(from_=whole.get("from_"), joins=whole.get("joins"))
    syntax.set_where(rows, kept)
    space.add(rows, exp.true())  # It may need no other column.

    clauses = [*select.selects, *filter(None, map(select.args.get, ("group", "having", "order")))]
    columns = (column for clause in clauses + terms for column in syntax.own(clause, exp.Column))
    used = dict.fromkeys(column for column in columns if column.table and id(column) not in outer)
    join = _Join(space, {column: space.add(rows, column).name for column in used})

    tests = [] if use.absence else [join.term(term) for term in terms]
    narrowed = _narrows(select) or (bool(use.probe) and not _computes_row_by_row(select))
    if not narrowed:
        pairs = zip(use.probe, select.selects, strict=False)
        tests += [f"{join.carried(value)} = {join.term(item.unalias())}" for value, item in pairs]
    carried = tuple(space.carry(rows, carriers))
    lookup = Lookup(
        "subquery",
        space.again(rows),
        on=" AND ".join(tests) or "TRUE",
        names=tuple(map(name_of, join.values)),
        carriers=carried,
        content=tuple((name, column.name) for column, name in join.inside.items()),
        wide=use.absence or not one_row,
    )
    superset = use.superset or (_NARROWED if narrowed else None)
    return Carrier(lookup, tuple(join.values), superset=superset)


class _Join:
    """Spells expressions over a lookup's two sides, and notes what the outer row must carry."""

    def __init__(self, space: Workspace, inside: dict[exp.Column, str]) -> None:
        self.engine, self.inside = space.engine, inside
        self.values: list[exp.Expr] = []

    def carried(self, value: exp.Expr) -> exp.Column:
        if value not in self.values:
            self.values.append(value.copy())
        return exp.column(f"v{self.values.index(value)}", "r")

    def term(self, term: exp.Expr) -> str:
        if term.find(exp.Query):
            raise Unsupported("a subquery's condition on the outer row holds another subquery")
        return self.engine.spell(exp.Paren(this=term.transform(self._side)))

    def _side(self, node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        return exp.column(self.inside[node], "s") if node in self.inside else self.carried(node)


def _split_where(select: exp.Select, outer: set[int]) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The conditions on its own rows alone, and those that mention the outer row."""
    kept: list[exp.Expr] = []
    terms: list[exp.Expr] = []
    for test in syntax.conjuncts(select.args.get("where")):
        is_term = any(id(column) in outer for column in test.find_all(exp.Column))
        (terms if is_term else kept).append(test)
    return kept, terms


def _narrows(select: exp.Select) -> bool:
    return syntax.is_limited(select) or any(map(select.args.get, ("having", "qualify")))


def _computes_row_by_row(select: exp.Select) -> bool:
    return syntax.grouping(select) is None and not (
        syntax.windows(select) or syntax.unnests(select)
    )
