"""The way in, and the walk over a query: set operations, DISTINCT, and each SELECT."""

from dataclasses import replace

from sqlglot import exp

from backtrail._sql import syntax
from backtrail._sql.engines import Engine
from backtrail._sql.errors import Unsupported
from backtrail._sql.keys import Dependencies, Keys
from backtrail._sql.parsing import Query
from backtrail._sql.rewriting import sets
from backtrail._sql.rewriting.carriers import Relation, call, name_of
from backtrail._sql.rewriting.subqueries import bind
from backtrail._sql.rewriting.windows import window_carriers
from backtrail._sql.rewriting.workspace import Step, Workspace


def rewrite(engine: Engine, query: Query, keys: Keys) -> tuple[list[Step], str, Relation]:
    """The steps to run first, the query with its columns as `c0`, `c1`..., and its shape."""
    for tree in (query.tree, *query.ctes.values()):
        if tree.find(exp.TableSample):
            raise Unsupported("it takes a sample")
        calls = {function.name.lower() for function in tree.find_all(exp.Anonymous)}
        if calls & {"nextval", "setval"} or tree.find(exp.NextValueFor, exp.Lock):
            raise Unsupported("it advances a sequence or locks rows")
    tree = query.tree.copy()
    if not syntax.is_limited(tree):
        tree.set("order", None)
    space = Workspace(engine, query, keys, _relation)
    relation = space.relation(tree)
    return space.steps, space.view(relation.query, relation.columns), relation


def _relation(space: Workspace, query: exp.Expr) -> Relation:
    query = syntax.bare(query)
    if isinstance(query, exp.SetOperation):
        return sets.combine(space, query)
    if not isinstance(query, exp.Select):
        raise Unsupported(f"it has {query.key.upper()} where a SELECT was expected")
    distinct = query.args.get("distinct")
    if not distinct or distinct.args.get("on"):
        return _select(space, query)
    ending = sets.take_ending(query)
    query.set("distinct", None)
    return sets.ended(sets.deduplicate(space, _select(space, query)), ending)


def _select(space: Workspace, select: exp.Select) -> Relation:
    names = [column.alias_or_name for column in select.selects]
    rules = Dependencies(select, space.keys)
    carriers, late = bind(space, select, rules)
    groups = syntax.grouping(select)
    if groups is not None:
        constant = [] if syntax.has_grouping_sets(select) else groups
        carriers = [carrier.collected(constant) for carrier in carriers]
    carriers += late
    has_windows = bool(syntax.windows(select))
    carriers += window_carriers(space, select, carriers, rules)
    repeatable = groups is None and not has_windows and not syntax.may_break_ties(select)
    relation = Relation(select, names, space.carry(select, carriers), repeatable)
    return relation if groups is None else _grouped(space, relation, select, groups)


def _grouped(
    space: Workspace, relation: Relation, select: exp.Select, groups: list[exp.Expr]
) -> Relation:
    shown = [column.unalias() for column in select.selects[: len(relation.names)]]
    columns = [
        (relation.columns[shown.index(value)], relation.names[shown.index(value)])
        if value in shown
        else (space.add(select, value).name, name_of(value))
        for value in groups
    ]
    if groups and syntax.has_grouping_sets(select):  # A subtotal's null is not a group's null.
        level = call("grouping", *(value.copy() for value in groups))
        columns.append((space.add(select, level).name, "grouping"))
    return replace(relation, groups=columns)
