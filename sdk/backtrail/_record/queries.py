"""`Run.table` and `Run.sql`."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from backtrail import _sql
from backtrail._record.captures import FAILURES, Captures, unrecorded
from backtrail._record.draft import Draft
from backtrail._record.stages import Edge, Stage

logger = logging.getLogger("backtrail")


class Queries:
    def __init__(self, draft: Draft, connection: Any, tables: dict[Any, str]) -> None:
        """`tables` outlives this object, and names the stage that each table was recorded as."""
        self._draft, self._tables = draft, tables
        self._engine = _sql.engine_for(connection)
        self._captures = Captures(self._engine, draft.spool, self._stage_of)

    def table(self, stage: Stage, name: str) -> None:
        try:
            table = self._resolved(name)
            stage = self._captures.table(stage, table)
        except FAILURES as error:
            self._draft.add_captured([self._failed(stage, error, [])])
        else:
            self._tables[table] = stage.name
            self._draft.add_captured([stage])

    def query(self, stage: Stage, sql: str, stored_as: str | None) -> None:
        stage = replace(stage, sql=sql)
        reads: list[_sql.Table] = []
        with suppress(_sql.SqlError):
            reads = _sql.tables_read(self._engine, sql)
        stored = None
        try:
            stored = None if stored_as is None else self._resolved(stored_as)
            reads = [table for table in reads if table != stored]
            keys = {table: key for table in reads if (key := self._key_of(table))}
            ignore = stage.fields.get("ignore", ())
            plan = _sql.plan(
                self._engine, sql, key=stage.key, keys=keys, stored=stored, ignore=ignore
            )
            stages = self._captures.query(stage, plan)
            if plan.reason and not stages[-1].inputs:  # With no input it would pass for a source.
                unknown = Edge(f"{stage.name[:150]}/inputs", reason=plan.reason)
                stages = [replace(stages[-1], inputs=[unknown])]
        except FAILURES as error:
            stages = [self._failed(stage, error, reads)]
        self._draft.add_captured(stages)
        if stored:
            self._tables[stored] = stage.name

    def _failed(self, stage: Stage, error: Exception, reads: Sequence[_sql.Table]) -> Stage:
        logger.warning("%s: %s", stage.name, error)
        failed = self._captures.failed(stage, error, map(self._stage_of, reads))
        return replace(failed, is_opaque=True)

    def _key_of(self, table: _sql.Table) -> Sequence[str]:
        stage = self._draft.stages.get(self._stage_of(table))
        if stage is None or stage.keyless:
            return ()
        return stage.rows.columns[:1] if stage.is_total else stage.key

    def _resolved(self, name: str) -> _sql.Table:
        return self._engine.resolve(_sql.Table.parse(name, self._engine.dialect))

    def _stage_of(self, table: _sql.Table) -> str:
        """A frame that was recorded and then loaded into the database keeps its name."""
        if table in self._tables:
            return self._tables[table]
        stage = self._draft.stages.get(table.name)
        is_frame = stage and not (
            stage.sql or stage.is_opaque or stage.name in self._tables.values()
        )
        return table.name if is_frame else unrecorded(table)
