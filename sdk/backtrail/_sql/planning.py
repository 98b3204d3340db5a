"""Works out the statements of a capture without reading a row."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from backtrail._sql.engines import Engine
from backtrail._sql.errors import SqlError, Unsupported, understanding
from backtrail._sql.flows import Lineage
from backtrail._sql.keys import Keys
from backtrail._sql.lineage import derivations, lineage
from backtrail._sql.parsing import Query, analyse, drop_conditions_on, parse, tables_in
from backtrail._sql.questions import DeclaredKeys, output_names, resolved
from backtrail._sql.results import Derivation
from backtrail._sql.rewriting.carriers import Carrier
from backtrail._sql.rewriting.queries import rewrite
from backtrail._sql.rewriting.workspace import Step
from backtrail._sql.tables import Period, Table, position

RESULT = "_backtrail_result"


@dataclass(frozen=True)
class Plan:
    source: Table | str  # Where the rows to record are: the stored table, or else the query.
    key: tuple[str, ...]
    period: Period | None
    ignore: tuple[str, ...]
    tables: tuple[Table, ...] = ()
    derivation: tuple[Derivation, ...] = ()
    reason: str | None = None  # Why there will be no links.
    steps: tuple[Step, ...] = ()  # The last makes RESULT, whose columns begin `c0`, `c1`...
    names: tuple[str, ...] = ()  # What the query calls those columns.
    carriers: tuple[Carrier, ...] = ()
    input_keys: tuple[tuple[Table, tuple[str, ...]], ...] = ()

    @property
    def sql(self) -> str:
        if self.reason:
            return f"-- No row links: {' '.join(self.reason.split())}"
        return "\n".join(f"CREATE TEMPORARY TABLE {s.table} AS {s.sql};" for s in self.steps)


def plan(
    engine: Engine,
    sql: str,
    *,
    key: Sequence[str],
    keys: DeclaredKeys,
    stored: Table | None = None,
    period: Period | None = None,
    ignore: Sequence[str] = (),
) -> Plan:
    # Each stage of the work adds what it learnt, so that a failure keeps all that came before.
    draft = Plan(stored or sql, tuple(key), period, tuple(ignore))
    try:
        with engine.session(), understanding():
            itself = stored and engine.resolve(stored)
            draft = replace(draft, tables=_without(itself, _mentioned(engine, sql, keys)))
            tree = parse(engine, sql)
            draft = replace(draft, tables=_without(itself, tables_in(engine, tree)))
            if itself:
                drop_conditions_on(engine, itself, tree)
            query = analyse(engine, tree)
            names = output_names(engine, sql, query)
            flows = lineage(query, engine.dialect)
            derived = derivations(flows, names, engine.dialect)
            draft = replace(draft, derivation=tuple(derived), names=tuple(names))
            if any(read.table == itself for read in query.reads.values()):
                raise Unsupported("it reads the table that it writes, whose earlier rows are gone")
            return _completed(engine, draft, query, flows, keys)
    except SqlError as error:
        return replace(draft, reason=str(error))


def _completed(
    engine: Engine, draft: Plan, query: Query, flows: Lineage, declared: DeclaredKeys
) -> Plan:
    if flows.rows.dice:
        raise Unsupported("chance decides which rows it uses")
    keys = Keys(query, resolved(engine, declared, query))
    steps, result, relation = rewrite(engine, query, keys)
    if period := draft.period:
        column = relation.columns[position(period.column, draft.names, "the query")]
        result += f" WHERE {period.holds(column)}"
    columns = zip(draft.names, flows.columns, strict=True)
    return replace(
        draft,
        ignore=(*draft.ignore, *(name for name, flow in columns if flow.clock or flow.dice)),
        steps=(*steps, Step(RESULT, result)),
        carriers=tuple(relation.carriers),
        input_keys=tuple(
            (read.table, tuple(read.columns[n].name for n in key))
            for label, read in query.reads.items()
            for key in keys.of_label(label)
        ),
    )


def _without(itself: Table | None, tables: list[Table]) -> tuple[Table, ...]:
    return tuple(table for table in dict.fromkeys(tables) if table != itself)


def _mentioned(engine: Engine, sql: str, keys: DeclaredKeys) -> list[Table]:
    """The known tables whose names occur in the text: all that unparsed SQL can tell."""
    found = []
    for table in keys:
        if re.search(rf"(?<!\w){re.escape(table.name)}(?!\w)", sql, re.IGNORECASE):
            with suppress(SqlError):
                found.append(engine.resolve(table))
    return found
