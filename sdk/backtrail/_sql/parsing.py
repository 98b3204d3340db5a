"""From text to a tree in which every column names its source, and every source is known."""

from collections import Counter
from dataclasses import dataclass
from typing import Protocol

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from backtrail._sql import syntax
from backtrail._sql.errors import Unsupported
from backtrail._sql.statements import statement
from backtrail._sql.tables import Column, Table

# Table functions that make rows from their arguments alone. Any other may read something.
_GENERATORS = ("generate_s", "exploding_generate_s", "json", "range", "regexp_", "string_to_table")
_NODES = 200_000  # Aliases that use each other twice double a query at each step.
UNSEEN = "*?"
"""As a column of a catalog's table, it stands for those that the catalog does not know."""


class Catalog(Protocol):
    """What following a query asks of a database. `Engine` explains each."""

    @property
    def dialect(self) -> str: ...
    def resolve(self, table: Table) -> Table: ...
    def columns(self, source: Table) -> list[Column]: ...
    def fold(self, name: str) -> str: ...
    def aggregates(self) -> set[str]: ...
    def readers(self) -> set[str]: ...


@dataclass(frozen=True)
class Read:
    table: Table
    columns: list[Column]
    names: list[str]  # Of the columns, as the tree spells them.


@dataclass(frozen=True)
class Query:
    """In the tree, each table and CTE goes by a label, so that no name hides another."""

    tree: exp.Query
    ctes: dict[str, exp.Query]
    reads: dict[str, Read]
    uses: Counter[str]  # How often each label is read.


def parse(engine: Catalog, sql: str) -> exp.Query:
    tree = sqlglot.parse_one(statement(sql, engine.dialect), engine.dialect)
    if not isinstance(tree, exp.Query) or tree.find(exp.Into):
        raise Unsupported("it is not a plain SELECT")
    tree = normalize_identifiers(tree, dialect=engine.dialect)
    drop_unused_ctes(tree)
    return tree


def tables_in(engine: Catalog, tree: exp.Expr) -> list[Table]:
    """A function that may read something stands as a table of its name."""
    found = []
    for node in tree.find_all(exp.Table, exp.Lateral, bfs=False):
        if isinstance(node, exp.Table) and _is_named(node):
            if not _cte_for(node):
                found.append(engine.resolve(table_of(node)))
        elif name := _reader(node):
            found.append(Table(f"{name}()"))
    if called := {call.name.lower() for call in tree.find_all(exp.Anonymous)}:
        found += [Table(f"{name}()") for name in sorted(called & engine.readers())]
    return list(dict.fromkeys(found))


def drop_conditions_on(engine: Catalog, itself: Table, tree: exp.Query) -> None:
    """An incremental model asks its own table what is new. Afterwards, nothing would be."""

    def reads_itself(node: exp.Expr, within: frozenset[int] = frozenset()) -> bool:
        for table in filter(_is_named, node.find_all(exp.Table)):
            if not (cte := _cte_for(table)):
                if engine.resolve(table_of(table)) == itself:
                    return True
            elif id(cte) not in within and reads_itself(cte.this, within | {id(cte)}):
                return True
        return False

    for select in reversed(list(tree.find_all(exp.Select))):  # The innermost first.
        tests = list(syntax.conjuncts(select.args.get("where")))
        if len(kept := [test for test in tests if not reads_itself(test)]) < len(tests):
            syntax.set_where(select, kept)
    drop_unused_ctes(tree)


def analyse(engine: Catalog, tree: exp.Query) -> Query:
    tree = tree.copy()
    if tree.find(exp.Pivot):
        raise Unsupported("it has a PIVOT or an UNPIVOT")
    if any(node.args.get("by_name") for node in tree.find_all(exp.SetOperation)):
        raise Unsupported("it has a UNION BY NAME")
    reads = _label(engine, tree)
    columns = {label: dict.fromkeys(read.names, "unknown") for label, read in reads.items()}
    schema = MappingSchema(dict(columns), dialect=engine.dialect, normalize=False)
    tree = qualify(tree, dialect=engine.dialect, schema=schema, max_nodes=_NODES)
    for select in list(tree.find_all(exp.Select)):
        if select.is_star or syntax.own(select, exp.Columns):
            raise Unsupported("the columns behind a * or a COLUMNS() are not known")
        _spell_out_semi_joins(select)
    if calls := list(tree.find_all(exp.Anonymous)):
        aggregates, readers = engine.aggregates(), engine.readers()
        for call in calls:
            call.meta[syntax.AGGREGATE] = call.name.lower() in aggregates
            call.meta[syntax.HIDDEN] = call.name.lower() in readers
    for node in filter(_reader, tree.find_all(exp.Table, exp.Lateral)):
        node.meta[syntax.HIDDEN] = True
    uses = Counter(node.name for node in tree.find_all(exp.Table))
    ctes = {cte.alias: cte.this for cte in tree.find_all(exp.CTE)}
    for clause in list(tree.find_all(exp.With)):
        clause.pop()
    return Query(tree, {label: query.pop() for label, query in ctes.items()}, reads, uses)


def _label(engine: Catalog, tree: exp.Query) -> dict[str, Read]:
    nodes = [(node, _cte_for(node)) for node in tree.find_all(exp.Table) if _is_named(node)]
    for number, cte in enumerate(tree.find_all(exp.CTE)):
        cte.args["alias"].set("this", exp.to_identifier(f"{number}:{cte.alias}", quoted=True))
    qualified = {(node.db, node.name) for node, _ in nodes if node.db}
    for column in tree.find_all(exp.Column):
        if (column.db, column.table) in qualified:
            column.set("db", None)
            column.set("catalog", None)
    reads: dict[str, Read] = {}
    for node, named in nodes:
        label = named.alias if named else table_of(node).sql
        if not named and label not in reads:
            table = engine.resolve(table_of(node))
            columns = engine.columns(table)
            reads[label] = Read(table, columns, [engine.fold(c.name) for c in columns])
        if not node.alias:
            node.set("alias", exp.TableAlias(this=exp.to_identifier(node.name, quoted=True)))
        node.set("this", exp.to_identifier(label, quoted=True))
        node.set("db", None)
        node.set("catalog", None)
    return reads


def _reader(source: exp.Expr) -> str:
    """The name of a table function that may read something."""
    if not isinstance(call := source.this, exp.Func) or isinstance(call, exp.UDTF):
        return ""
    name = (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()
    return "" if name.startswith(_GENERATORS) else name


def table_of(node: exp.Table) -> Table:
    return Table(node.name, node.db, node.catalog)


def _is_named(node: exp.Table) -> bool:
    return isinstance(node.this, exp.Identifier)


def _cte_for(table: exp.Table) -> exp.CTE | None:
    """A CTE sees those before it, and under RECURSIVE all of them."""
    node: exp.Expr = table
    while node.parent and not table.db:
        child, node = node, node.parent
        visible: list[exp.CTE] = []
        if isinstance(node, exp.With):
            visible = node.expressions if node.recursive else node.expressions[: child.index]
        elif (clause := node.args.get("with_")) and clause is not child:
            visible = clause.expressions
        if found := [cte for cte in visible if cte.alias == table.name]:
            return found[0]
    return None


def drop_unused_ctes(tree: exp.Query) -> None:
    used, pending = set[int](), list[exp.Expr]([tree])
    while pending:
        for node in pending.pop().dfs(prune=lambda node: isinstance(node, exp.CTE)):
            if isinstance(node, exp.Table) and (cte := _cte_for(node)) and id(cte) not in used:
                used.add(id(cte))
                pending.append(cte.this)
    for cte in [cte for cte in tree.find_all(exp.CTE) if id(cte) not in used]:
        clause = cte.parent
        cte.pop()
        if clause and not clause.expressions:
            clause.pop()


def _spell_out_semi_joins(select: exp.Select) -> None:
    for join in syntax.joins(select):
        if join.kind not in ("SEMI", "ANTI"):
            continue
        later = syntax.joins(select)[join.index :]
        if join.method == "ASOF" or any(other.side in ("RIGHT", "FULL") for other in later):
            raise Unsupported("it has a SEMI or ANTI join that is ASOF, or before an outer join")
        matches = exp.select("1").from_(join.pop().this).where(join.args.get("on"))
        test = exp.Exists(this=matches)
        select.where(test if join.kind == "SEMI" else exp.Not(this=test), copy=False)
