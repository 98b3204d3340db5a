"""`backtrail.record`, and the run that it yields."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from backtrail._errors import BacktrailError, needing_extra
from backtrail._record import frames
from backtrail._record.destinations import ToFolder, ToServer, destination
from backtrail._record.draft import Draft, run_facts
from backtrail._record.fields import Moment, StageFields, key_of, stage_fields
from backtrail._record.fields import name as checked_name
from backtrail._record.linking import link
from backtrail._record.privacy import Privacy
from backtrail._record.relations import Relation
from backtrail._record.stages import Stage
from backtrail._record.tables import Table
from backtrail._send.sender import WAIT, Outcome
from backtrail._text import plain

if TYPE_CHECKING:
    from backtrail._record.queries import Queries

Rows = TypeVar("Rows")
Columns = str | Sequence[str]

logger = logging.getLogger("backtrail")


def record(
    pipeline: str,
    *,
    run: str | None = None,
    namespace: str = "default",
    healthy: bool = False,
    interval: tuple[Moment, Moment] | None = None,
    started_at: Moment | None = None,
    finished_at: Moment | None = None,
    code_version: str | None = None,
    parameters: Mapping[str, object] | None = None,
    ran_by: str | None = None,
    log_url: str | None = None,
    hashed: Columns = (),
    omit: Columns = (),
    hash_key: str | None = None,
    out: str | PathLike[str] | None = None,
    url: str | None = None,
    token: str | None = None,
    wait: float = WAIT,
) -> "Run":
    """Records the stages of a `with` block; then writes them to `out`, or else sends them.

    A wrong argument or setting raises `BacktrailError`. Data, disks and servers never do.
    """
    facts = run_facts(
        pipeline,
        run,
        namespace,
        healthy=healthy,
        interval=interval,
        started_at=started_at,
        finished_at=finished_at,
        code_version=code_version,
        parameters=parameters,
        ran_by=ran_by,
        log_url=log_url,
    )
    privacy, to = Privacy.of(hashed, omit, hash_key), destination(out, url, token, wait)
    return Run(Draft(facts, privacy), to)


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
        **fields: Unpack[StageFields],
    ) -> Rows:
        """Records rows as they are now, and returns them untouched.

        `inputs` says, for each earlier stage that was read, which of its rows fed which of these.
        """
        frame, relations = frames.read(rows), self._relations(inputs or {})
        stage = self._begin(name, key, fields)
        with self._guarded():
            draft = self._draft
            stage = replace(stage, rows=draft.spool.frame(frame))
            edges = [link(stage, draft.stages[s], how, draft.spool) for s, how in relations.items()]
            draft.add(replace(stage, inputs=edges))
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
        with self._guarded():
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
        with self._guarded():
            queries.query(stage, query, table)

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

    def _relations(self, inputs: object) -> dict[str, list[Relation]]:
        example = 'inputs={"orders": backtrail.same_key()}'
        if not isinstance(inputs, Mapping):
            raise BacktrailError(f"Give a relation for each input: {example}.")
        relations = {}
        for source, given in inputs.items():
            if (source := str(source).strip()) not in self._names:
                raise BacktrailError(f"The input {source!r} is no earlier stage of this run.")
            how = list(given) if isinstance(given, Iterable) else [given] * (given is not None)
            if not all(isinstance(relation, Relation) for relation in how):
                raise BacktrailError(f"The input {source!r} needs a relation, as in {example}.")
            relations[source] = how
        return relations

    def _sql(self, connection: Any) -> "Queries":
        with needing_extra():
            from backtrail._record.queries import Queries  # noqa: PLC0415
        return Queries(self._draft, connection, self._tables)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failure = self._failure or error

    def _deliver(self) -> Outcome:
        """With a stage missing, a run would read as if its rows had been lost."""
        if not self._failure:
            with self._guarded():
                return self._draft.deliver(self._to)
        cause = plain(f"{type(self._failure).__name__}: {self._failure}")
        logger.error("The run of %s is not recorded. %s", self._draft.facts["pipeline"], cause)
        return "failed"
