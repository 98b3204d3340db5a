"""The run that `backtrail.record` yields."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from backtrail._errors import BacktrailError, needing_extra
from backtrail._record import frames
from backtrail._record.columns import Made, by_column, described
from backtrail._record.destinations import ToFolder, ToServer
from backtrail._record.draft import Draft
from backtrail._record.fields import StageFields, key_of, stage_fields
from backtrail._record.fields import name as checked_name
from backtrail._record.linking import link
from backtrail._record.relations import Relation, by_input
from backtrail._record.reports import Mapped, report_fields
from backtrail._record.stages import Stage
from backtrail._record.tables import Table
from backtrail._send.sender import Outcome
from backtrail._text import plain

if TYPE_CHECKING:
    from backtrail._record.queries import Queries

Rows = TypeVar("Rows")
Columns = str | Sequence[str]

logger = logging.getLogger("backtrail")


class Run:
    """Made by `record`."""

    outcome: Outcome | None = None
    """What became of the run, once its block has ended without an exception."""

    def __init__(self, draft: Draft, to: ToFolder | ToServer) -> None:
        self._draft, self._to = draft, to
        self._names: set[str] = set()
        self._is_open = False
        self._failure: Exception | None = None
        self._tables: dict[Any, str] = {}

    def __enter__(self) -> Self:
        if self._names:
            raise BacktrailError("A run is recorded once. Call backtrail.record() again.")
        self._is_open = True
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        """A pipeline that failed leaves nothing, so that its retry may take the same name."""
        self._is_open = False
        try:
            if kind is None or (isinstance(error, SystemExit) and not error.code):
                self.outcome = self._deliver()
        finally:
            self._draft.spool.close()

    def stage(
        self,
        name: str,
        rows: Rows,
        *,
        key: Columns,
        inputs: Mapping[str, Relation | Sequence[Relation] | None] | None = None,
        columns: Mapping[str, Made] | None = None,
        **fields: Unpack[StageFields],
    ) -> Rows:
        """Records rows as they are now, and returns them untouched.

        `inputs` says, for each earlier stage that was read, which of its rows fed which of these.
        `columns` says, for each column, which of theirs it is made of.
        """
        frame, relations = frames.read(rows), by_input(inputs or {}, self._names)
        stated = by_column({} if columns is None else columns)
        stage = self._begin(name, key, fields)
        with self._recording(stage.name):
            draft = self._draft
            stage = replace(stage, rows=draft.spool.frame(frame))
            parents = [(draft.stages[source], how) for source, how in relations.items()]
            edges = [link(stage, parent, how, draft.spool) for parent, how in parents]
            draft.add(described(replace(stage, inputs=edges), stated, parents))
        return rows

    def table(
        self,
        name: str,
        connection: Any,
        *,
        key: Columns,
        table: str | None = None,
        **fields: Unpack[StageFields],
    ) -> None:
        """Records a table or a view, by default the one called `name`, for queries to link to."""
        queries = self._sql(connection)
        stage = self._begin(name, key, fields)
        with self._recording(stage.name):
            queries.table(stage, table or name)

    def sql(
        self,
        name: str,
        connection: Any,
        query: str,
        *,
        key: Columns,
        table: str | None = None,
        **fields: Unpack[StageFields],
    ) -> None:
        """Records a SELECT's rows, linked to the recorded tables that it reads.

        `table` names the table in which the pipeline stored them, if it did. A query that gives
        one row, such as a grand total, takes `key=()`.
        """
        queries = self._sql(connection)
        stage = self._begin(name, key, fields, is_total=key in ((), []))
        with self._recording(stage.name):
            queries.query(stage, query, table)

    def report(
        self,
        *,
        mapping: Sequence[Mapped] | None = None,
        valid: bool | None = None,
        note: str = "",
        source_checksum: object = None,
        target_checksum: object = None,
        exceptions: object = None,
    ) -> None:
        """Tells how a backfill or migration went. What is never given stays unknown.

        `exceptions` are the rows that it left behind, with why in a column `reason`.
        """
        draft = self._draft
        if not (self._is_open and "kind" in draft.facts):
            raise BacktrailError('Report inside `with backtrail.record(..., kind="backfill")`.')
        checksums = {"source_checksum": source_checksum, "target_checksum": target_checksum}
        draft.report |= report_fields(mapping, valid, note, **checksums)
        if exceptions is not None:
            frame = frames.read(exceptions)
            try:
                draft.exceptions = draft.spool.frame(frame)
            except Exception as error:
                self._failure = self._failure or error

    def _begin(
        self, name: str, key: Columns, fields: Mapping[str, object], is_total: bool = False
    ) -> Stage:
        if not self._is_open:
            raise BacktrailError("Record stages inside `with backtrail.record(...) as run:`.")
        if (name := checked_name("A stage's name", name)) in {*self._names, *self._draft.stages}:
            raise BacktrailError(f"The run already has a stage named {name!r}.")
        columns = () if is_total else key_of(name, key)
        stage = Stage(name, columns, Table(()), stage_fields(name, fields), is_total=is_total)
        self._names.add(name)
        return stage

    def _sql(self, connection: Any) -> "Queries":
        with needing_extra():
            from backtrail._record.queries import Queries  # noqa: PLC0415
        return Queries(self._draft, connection, self._tables)

    @contextmanager
    def _recording(self, stage: str) -> Iterator[None]:
        try:
            yield
            self._draft.warn_of_gaps(stage)
        except Exception as error:
            self._failure = self._failure or error

    def _deliver(self) -> Outcome:
        """With a stage missing, a run would read as if its rows had been lost."""
        if not self._failure:
            try:
                return self._draft.deliver(self._to)
            except Exception as error:
                self._failure = error
        cause = plain(f"{type(self._failure).__name__}: {self._failure}")
        logger.error("The run of %s is not recorded. %s", self._draft.facts["pipeline"], cause)
        return "failed"
