"""What a SELECT reads in FROM: tables, CTEs and derived tables."""

from dataclasses import replace

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.parsing import Read
from backtrail._sql.rewriting.carriers import Carrier, Relation, aliased, hidden, select_from
from backtrail._sql.rewriting.workspace import Workspace


def optional_sources(select: exp.Select) -> set[int]:
    """The positions of the sources that an outer join may pad with nulls."""
    found = set()
    for n, join in enumerate(syntax.joins(select), start=1):
        both = join.side == "FULL" or join.method == "POSITIONAL"
        if both or join.side == "LEFT":
            found.add(n)
        if both or join.side == "RIGHT":
            found.update(range(n))
    return found


def bind_source(space: Workspace, source: exp.Expr, *, optional: bool) -> list[Carrier]:
    """Puts in its place a source that has carriers, and returns them as the SELECT sees them."""
    name = syntax.alias(source)
    if source.args.get("joins"):
        raise Unsupported("it has joins in brackets")
    if inner := syntax.body(source):
        is_lateral = bool(syntax.outer_columns(inner))
        label = "subquery" if name.startswith("_") else name
        rows = space.relation(inner) if is_lateral else space.readable(inner, label)
    elif isinstance(source, exp.Table) and source.name in space.query.ctes:
        rows = _cte(space, source.name)
    elif isinstance(source, exp.Table) and source.name in space.query.reads:
        return _table(space, source, space.query.reads[source.name], optional=optional)
    else:
        return []  # VALUES, or a table function.
    query, carriers = rows.query.copy(), rows.carriers
    if optional:
        query = select_from(aliased(query, "q", rows.columns), [*rows.columns, *hidden(carriers)])
        here = space.add(query, exp.true())
        carriers = [replace(carrier, present=carrier.present or here) for carrier in carriers]
    item: exp.Expr = aliased(query, name, syntax.renamed(source, rows.names))
    if isinstance(source, exp.Lateral):
        item = exp.Lateral(alias=item.args["alias"].pop(), this=item)
    source.replace(item)
    return [
        carrier.map(lambda column: exp.column(column.name, name, quoted=True))
        for carrier in carriers
    ]


def _cte(space: Workspace, label: str) -> Relation:
    if label not in space.ctes:
        space.ctes[label] = None
        rows = space.relation(space.query.ctes[label].copy())
        stays = rows.repeatable and space.query.uses[label] == 1
        space.ctes[label] = rows if stays else space.settled(rows, label.partition(":")[2])
    if (found := space.ctes[label]) is None:
        raise Unsupported("it has a recursive CTE")
    return found


def _table(space: Workspace, source: exp.Table, read: Read, *, optional: bool) -> list[Carrier]:
    name, names = source.alias, syntax.renamed(source, read.names)
    keys = space.keys.of_label(source.name)
    for part, text in zip(("this", "db", "catalog"), read.table.parts[::-1], strict=False):
        source.set(part, exp.to_identifier(text, quoted=True))
    if not keys:
        return []
    if any(read.columns[n].type.endswith("]") for n in keys[0]):
        raise Unsupported(f"the key of {read.table} holds an array")
    carrier = Carrier(read.table, tuple(exp.column(names[n], name, quoted=True) for n in keys[0]))
    if optional:
        whole = select_from(source.copy(), [exp.Star()])
        here = space.add(whole, exp.true())
        source.replace(aliased(whole, name))
        carrier = replace(carrier, present=exp.column(here.name, name, quoted=True))
    return [carrier]
