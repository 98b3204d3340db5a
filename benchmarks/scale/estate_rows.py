"""The estate's events, and the rows that folding them stores, as text for COPY.

Columns that are not named here are blank. `estate.check` holds all this to the real fold.
"""

import hashlib
import json
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from backtrail._columns.graph import How
from benchmarks.scale.estate_shape import HISTORY, Attempt, Shape, Table, Task
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import id_for
from graphs.analysis.rhythm import Rhythm

COLUMNS = {
    "graphs_event": "id digest run_id kind subject at received_at sender size body state",
    "graphs_run": "id uid name origin kind job_id state started_at finished_at at code_version "
    "parameters rows_out error",
    "graphs_version": "id uid whole_id run_id dataset_id name from_events is_current status "
    "written_at mode mode_evidence row_count schema_id derivation_id",
    "graphs_read": "id run_id dataset_id feeds",
    "graphs_assertion": "id run_id dataset_id name column outcome",
    "graphs_job": "id namespace name facts stated_owner",
    "graphs_dataset": "id namespace name facts group_id latest_id last_attempt_id usual_id due_at",
    "graphs_document": "digest content",
}
SENDER = "token tests"

_NULL, _ERROR = r"\N", "The warehouse closed the connection."
_FIELDS = ("id", "day", "region", "amount", "status", "customer", "channel", "units", "price")
_MODES = {"table": "replace", "incremental": "append"}

_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class Rows:
    def __init__(self, shape: Shape, now: datetime) -> None:
        self._shape, self._began = shape, now - timedelta(seconds=HISTORY)
        self._lines: dict[str, list[str]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)
        self._documents: dict[str, str] = {}
        self._ids = {table: str(table.name.id) for table in shape.tables}
        self._told = {task: _Told(task, self._ids, self._documents) for task in shape.tasks}
        self._stamps: dict[Task, str] = {}
        self._latest: dict[Table, int] = {}
        self._last_attempt: dict[Table, int] = {}
        self._time = cache(lambda at: self.moment(at).isoformat(timespec="microseconds"))

    def moment(self, second: int) -> datetime:
        return self._began + timedelta(seconds=second)

    def chunks(self) -> Iterator[dict[str, str]]:
        """By table. Runs come in the order of time, as they would have arrived."""
        for count, attempt in enumerate(self._shape.attempts(), 1):
            self._run(attempt)
            if count % 20_000 == 0:
                yield self._flush()
        self._catalog()
        yield self._flush()

    def run_id(self, attempt: Attempt) -> str:
        seed = f"{attempt.task.name} {attempt.number}".encode()
        return str(uuid.UUID(bytes=hashlib.sha256(seed).digest()[:16], version=4))

    def _flush(self) -> dict[str, str]:
        return {table: "".join(self._lines.pop(table)) for table in list(self._lines)}

    def _add(self, table: str, cells: str) -> int:
        """Returns the row's id."""
        pk = self._counts[table] = self._counts[table] + 1
        self._lines[table].append(f"{pk}\t{cells}\n")
        return pk

    def _run(self, attempt: Attempt) -> None:
        task, number = attempt
        told, uid, failed = self._told[task], self.run_id(attempt), number in task.failed
        start, end = self._time(task.starts[number]), self._time(task.ends[number])
        luck = int(uid[:8], 16)
        rows, passed = told.usual_rows + luck % 97, luck % 50 != 0
        if task.reports_start:
            self._event(task, uid, "START", start, told.start % {"at": start, "run": uid})
        kind, rank, facets = ("FAIL", 5, told.error) if failed else ("COMPLETE", 3, "")
        filled = {"at": end, "run": uid, "kind": kind, "facets": facets, "rows": rows}
        digest = self._event(task, uid, kind, end, told.end % (filled | {"passed": _json(passed)}))
        self._stamps[task] = f"{end} {rank} {digest[:16]}"

        run = self._add(
            "graphs_run",
            f"{uid}\t{uid}\tevents\tordinary\t{told.job}\t{'failed' if failed else 'complete'}\t"
            f"{start}\t{end}\t{end}\t{told.code}\t{{}}\t{rows * len(task.outputs)}\t"
            f"{_ERROR if failed else ''}",
        )
        for table in task.inputs:
            self._add("graphs_read", f"{run}\t{self._ids[table]}\t{told.feeds}")
        for table in task.outputs:
            dataset = self._ids[table]
            version = str(id_for("version", uid, dataset))
            self._last_attempt[table] = self._add(
                "graphs_version",
                f"{version}\t{version}\t{run}\t{dataset}\t{uid}\tt\t{number == told.current}\t"
                f"{'failed' if failed else 'published'}\t{end}\t{told.mode}\t{rows}\t"
                f"{told.schemas.get(table, _NULL)}\t{told.derivation}",
            )
            if not failed:
                self._latest[table] = self._last_attempt[table]
            if task.has_tests:
                outcome = "passed" if passed else "failed"
                self._add("graphs_assertion", f"{run}\t{dataset}\tunique\tid\t{outcome}")

    def _event(self, task: Task, run: str, kind: str, at: str, text: str) -> str:
        body = text.encode()
        digest = hashlib.sha256(body).hexdigest()
        packer = zlib.compressobj(1, wbits=10, memLevel=3)  # It starts far sooner than the usual.
        packed = (packer.compress(body) + packer.flush()).hex()
        self._add(
            "graphs_event",
            f"{digest}\t{run}\t{kind}\t{task.name.name}\t{at}\t{at}\t{SENDER}\t{len(body)}\t"
            f"\\\\x{packed}\tfolded",
        )
        return digest

    def _catalog(self) -> None:
        def add(table: str, *cells: object) -> None:
            texts = (_NULL if cell is None else str(cell) for cell in cells)
            self._lines[table].append("\t".join(texts) + "\n")

        for task, told in self._told.items():
            stamp = self._stamps[task]
            facts = {"owner": [stamp, task.owner]} if task.owner else {}
            add("graphs_job", told.job, *task.name, _json(facts), task.owner)
            times = [self.moment(at) for n, at in enumerate(task.ends) if n not in task.failed]
            due_at = Rhythm.of(times).due_at if times else None
            for table in task.outputs:
                said = {"schema": told.schemas.get(table), "tags": _tags(table)}
                stated = _json({topic: [stamp, value] for topic, value in said.items() if value})
                latest, last, id_ = (
                    self._latest.get(table),
                    self._last_attempt[table],
                    self._ids[table],
                )
                add(
                    "graphs_dataset",
                    id_,
                    *table.name,
                    stated,
                    id_,
                    latest,
                    last,
                    latest or last,
                    due_at,
                )
        for digest, content in self._documents.items():
            add("graphs_document", digest, content)


class _Told:
    """What is the same in each run of a job: its events, with gaps to fill, and some cells."""

    error = f'"facets":{_json({"errorMessage": {"message": _ERROR}})},'

    def __init__(self, task: Task, ids: dict[Table, str], documents: dict[str, str]) -> None:
        def document(content: object) -> str:
            text = json.dumps(content, sort_keys=True)
            documents[digest := hashlib.sha256(text.encode()).hexdigest()] = text
            return digest

        self.job = str(task.name.id)
        self.code, self.usual_rows = self.job[:7], 1_000 + int(self.job[-5:], 16)
        published = [n for n in range(len(task.ends)) if n not in task.failed]
        self.current = max(published, default=len(task.ends) - 1)
        self.mode = "\t"
        if task.materialized:
            self.mode = f"{_MODES[task.materialized]}\tdbt's materialisation ({task.materialized})"
        self.schemas = {
            table: document([{**each, "description": ""} for each in _schema(table)])
            for table in task.outputs
            if task.has_columns
        }
        self.feeds = self.derivation = _NULL
        if task.has_derivation:
            self.feeds = _json({ids[task.outputs[0]]: "column_lineage"})
            columns = _columns(task.outputs[0])
            derivation = Derivation.of(_column_edges(task), columns, columns)
            self.derivation = document(derivation and derivation.content)

        job_facets: dict[str, Any] = {"sourceCodeLocation": {"version": self.code}}
        if task.owner:
            job_facets["ownership"] = {"owners": [{"name": f"team:{task.owner}"}]}
        job = task.name._asdict()
        event = {"eventTime": "%(at)s", "run": {"runId": "%(run)s"}}
        self.start = _json(event | {"eventType": "START", "job": job})
        end = {
            "eventType": "%(kind)s",
            "job": job | {"facets": job_facets},
            "inputs": [table.name._asdict() for table in task.inputs],
            "outputs": [_output(task, table) for table in task.outputs],
        }
        self.end = _json(event | end).replace('"runId"', '%(facets)s"runId"')
        for bare in ("%(rows)s", "%(passed)s"):
            self.end = self.end.replace(f'"{bare}"', bare)


def _output(task: Task, table: Table) -> dict[str, Any]:
    facets: dict[str, Any] = {"outputStatistics": {"rowCount": "%(rows)s"}}
    if task.materialized:
        facets["dbt_model"] = {"config": {"materialized": task.materialized}}
    if task.has_columns:
        facets["schema"] = {"fields": _schema(table)}
    if task.has_derivation:
        fields: dict[str, Any] = defaultdict(lambda: {"inputFields": []})
        for edge in _column_edges(task):
            source = edge.source._asdict() | {"field": edge.source_column}
            fields[edge.column]["inputFields"].append(source)
        facets["columnLineage"] = {"fields": fields}
    if task.has_tests:
        test = {"assertion": "unique", "column": "id", "success": "%(passed)s"}
        facets["dataQualityAssertions"] = {"assertions": [test]}
    if table.role:
        facets["tags"] = {"tags": _tags(table)}
    return table.name._asdict() | {"facets": facets}


def _columns(table: Table) -> list[str]:
    """Any two tables share their first four."""
    return [*_FIELDS[: 4 + len(table.name.name) % 6], table.name.name.partition(".")[2]]


def _schema(table: Table) -> list[dict[str, str]]:
    return [{"name": column, "type": "text"} for column in _columns(table)]


def _column_edges(task: Task) -> Iterator[ColumnEdge]:
    """Each input gives the key, and they take turns at the rest."""
    key, *others = _columns(task.outputs[0])
    yield from (ColumnEdge(table.name, key, key, How()) for table in task.inputs)
    for n, column in enumerate(others):
        source = task.inputs[n % len(task.inputs)]
        taken = column if column in _columns(source) else "amount"
        yield ColumnEdge(source.name, taken, column, How())


def _tags(table: Table) -> list[dict[str, str]]:
    told = {"type": table.role, "criticality": table.criticality}
    return [{"key": key, "value": value} for key, value in told.items() if value]
