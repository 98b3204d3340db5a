"""What a script writes, as SELECTs."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

import sqlglot
from sqlglot import exp

from backtrail._sql.errors import Unsupported
from backtrail._sql.parsing import table_of
from backtrail._sql.tables import Table

_MOST = 20  # Each clause of a MERGE counts, and follows its source again.
_CTES, _TABLES = 200, 1_000


class By(Enum):
    RESULT = auto()
    """By name, and the table has no other columns."""
    NAME = auto()
    POSITION = auto()


@dataclass(frozen=True)
class Write:
    target: Table | None
    """None for a bare SELECT."""
    query: exp.Query | None
    """None where the statement is not followed."""
    columns: list[str] | By = By.RESULT
    """Those that the query fills. With none, it only picks rows."""


def writes_in(sql: str, dialect: str) -> list[Write]:
    statements = [_lowered(each) for each in sqlglot.parse(sql, dialect) if each]
    writes = list(islice((write for each in statements for write in _writes(each)), _MOST + 1))
    if len(writes) > _MOST:
        raise Unsupported("it has too many statements")
    return [write for write in writes if write.target] or writes


def _writes(statement: exp.Expr) -> Iterator[Write]:
    if isinstance(statement, exp.Command | exp.Block):
        raise Unsupported("one of its statements may write anything")
    ctes, tables = list(statement.find_all(exp.CTE)), list(statement.find_all(exp.Table))
    if len(ctes) > _CTES or len(tables) > _TABLES:
        raise Unsupported("it is too large")
    if any(isinstance(cte.this, exp.DML) for cte in ctes):
        raise Unsupported("one of its CTEs writes")
    query = statement.args.get("expression")
    match statement:
        case exp.Query():
            into = statement.args.get("into")
            yield Write(into and _target(into.pop())[0], statement)
        case exp.Create() if isinstance(query, exp.Query):
            target, columns = _target(statement)
            # MySQL matches typed columns by name, and others by position.
            is_clear = not statement.this.find(exp.DataType) or columns == query.named_selects
            yield Write(
                target, _under(statement, query) if is_clear else None, columns or By.RESULT
            )
        case exp.Insert() if isinstance(query, exp.Query) and _only_inserts(statement):
            target, columns = _target(statement)
            order = By.NAME if statement.args.get("by_name") else By.POSITION
            yield Write(target, _under(statement, query), columns or order)
        case exp.Merge():
            yield from _merged(statement)
        case exp.Delete() if len(tables) == 1:
            pass  # It makes room for what is inserted next.
        case exp.DML() | exp.Alter():
            yield Write(_target(statement)[0], None)


def _target(statement: exp.Expr) -> tuple[Table, list[str]]:
    named = statement.this
    if isinstance(named, exp.Schema):
        return table_of(named.this), [each.name for each in named.expressions]
    if not isinstance(named, exp.Table):
        raise Unsupported("it writes to no table")
    return table_of(named), named.alias_column_names


def _only_inserts(insert: exp.Insert) -> bool:
    """An upsert counts if it sets each column to what would have been inserted."""
    conflict = insert.args.get("conflict")
    return not conflict or all(
        each.right == exp.column(each.left.name, "excluded", quoted=True)
        for each in conflict.expressions
    )


def _merged(merge: exp.Merge) -> Iterator[Write]:
    target, source = _target(merge)[0], merge.args["using"]

    def write(values: dict[str, exp.Expr] | None, when: exp.Expr | None, is_matched: bool) -> Write:
        """With no `values`, it takes the source's columns by name."""
        star = exp.Column(this=exp.Star(), table=exp.to_identifier(source.alias_or_name, True))
        selects = [star] if values is None else list(values.values()) or [exp.true()]
        query = exp.select(*(each.copy() for each in selects)).from_(source.copy())
        if is_matched:
            query = query.join(merge.this.copy(), on=merge.args["on"].copy())
        query = query.where(when and when.copy())
        return Write(target, _under(merge, query), By.NAME if values is None else list(values))

    yield write({}, None, is_matched=True)
    for when in merge.args["whens"].expressions:
        then, condition = when.args["then"], when.args.get("condition")
        is_matched = not isinstance(then, exp.Insert)
        if not isinstance(then, exp.Insert | exp.Update):
            yield write({}, condition, is_matched)
        elif any(isinstance(part, exp.Star) for part in then.iter_expressions()):
            yield write(None, condition, is_matched)
        elif then.expressions and all(map(_sets_one, then.expressions)):
            yield write({e.left.name: e.right for e in then.expressions}, condition, is_matched)
        elif isinstance(then, exp.Insert) and isinstance(then.this, exp.Tuple):
            given = zip(then.this.expressions, then.expression.expressions, strict=True)
            yield write({name.name: value for name, value in given}, condition, is_matched)
        else:
            yield Write(target, None)


def _sets_one(assignment: exp.Expr) -> bool:
    return isinstance(assignment, exp.EQ) and isinstance(assignment.left, exp.Column)


def _under(statement: exp.Expr, query: exp.Query) -> exp.Query:
    """The query by itself, with the CTEs of its statement."""
    query = query.copy()
    while isinstance(query, exp.Subquery) and query.is_wrapper:
        query = query.this.pop()
    if ctes := statement.args.get("with_"):
        whole = ctes.copy()
        for cte in query.ctes:
            whole.append("expressions", cte)
        query.set("with_", whole)
    return query


def _lowered(statement: exp.Expr) -> exp.Expr:
    """Producers change the letter case of names, so it cannot count."""
    for name in statement.find_all(exp.Identifier):
        name.set("this", name.name.lower())
        name.set("quoted", True)
    return statement
