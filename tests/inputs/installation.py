"""An installation with one of everything, in which all that users gave is awkward text."""

import csv
import io
import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from django.db import connection, transaction
from django.test import Client

from graphs.models import Dataset, Job, Run, Version
from lineage_core.accounts import token_create, user_grant
from lineage_core.models import Work
from lineage_core.work import run_here
from tests.inputs.texts import SCRIPT, address, name, prose
from tests.support.folders import stage, write_folder, zipped
from triage.models import Destination, RowGroup

JSON = "application/json"
EPOCH = datetime(1970, 1, 2, tzinfo=UTC)  # No event may be older.
DELIVERIES = ("triage.tasks.deliver_message", "triage.tasks.call_webhook")
NS, TEAM, COLUMN = name("namespace"), name("team"), name("column")
RAW, CLEAN, BOARD = (
    {"namespace": NS, "dataset": prose(label)} for label in ("raw", "clean", "board")
)
PIPELINE = {"namespace": NS, "pipeline": name("pipeline"), "run": name("broken")}
ENTITY = {"type": name("type"), "id": prose("entity")}


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    body: Any = None
    media_type: str = JSON
    before: Any = None
    """The `Contents` in which it is accepted, if they were kept."""

    def send(self, client):
        data = self.body if isinstance(self.body, bytes) else json.dumps(self.body)
        query = urlencode(self.query, doseq=True, errors="surrogatepass")
        data = "" if self.method == "GET" else data
        return client.generic(self.method, f"{self.path}?{query}", data, self.media_type)


class Contents:
    """All the rows of the database, to be put back."""

    def __init__(self):
        with connection.cursor() as cursor:
            self.rows = {
                table: cursor.execute(f'SELECT * FROM "{table}"').fetchall()
                for table in connection.introspection.django_table_names(only_existing=True)
            }

    def restore(self):
        with transaction.atomic(), connection.cursor() as cursor:
            for table, rows in self.rows.items():
                cursor.execute(f'DELETE FROM "{table}"')
                if rows:
                    values = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
                    cells = [cell for row in rows for cell in row]
                    cursor.execute(f'INSERT INTO "{table}" VALUES {values}', cells)


def settle():
    """Do the work that waits, but deliver nothing: an address may be anyone's."""
    tried = []
    waiting = Work.objects.pending().exclude(task__in=DELIVERIES).order_by("pk")
    while work := waiting.exclude(pk__in=tried).first():
        tried.append(work.pk)
        run_here(work)


def sheet(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


class Installation:
    """`writes` has each request that made it, and `ids` what each route's `{id}` may be."""

    def __init__(
        self, scratch, start=datetime(2026, 3, 2, tzinfo=UTC), count=1, *, rewindable=False
    ):
        self._scratch, self._start, self._count = scratch, start, count
        self._rewindable = rewindable
        secret = token_create(name=name("token"), role="admin", actor=name("actor"))
        self.headers = {"Authorization": f"Bearer {secret}"}
        self.user = user_grant(username="on-call", role="admin", actor=name("actor"))
        self.api = Client(headers=self.headers)
        self.writes, self.answers, self.ids = [], [], defaultdict(list)
        self._catalog()
        self._rows()
        self._declared()
        self._beyond()
        self._incident()
        self._upkeep()
        self._find_ids()
        self.contents = Contents()

    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    def get(self, route, **query):
        response = self.api.get(f"/api/v1/{route}", query)
        assert response.status_code == 200, response.content
        return response.json()

    def post(self, route, body=None, method="POST", media_type=JSON, **query):
        before = Contents() if self._rewindable else None
        request = Request(method, f"/api/v1/{route}", query, body or {}, media_type, before)
        response = request.send(self.api)
        self.writes.append(request)
        self.answers.append(response)
        assert response.status_code < 300, (route, response.text)
        settle()
        answer = response.json() if response.content else {}
        if "id" in answer and method == "POST":
            self.ids[route].append(answer["id"])
        return answer

    def at(self, hours, earliest=None):
        return (max(self._start, earliest or self._start) + timedelta(hours=hours)).isoformat()

    def _event(self, run, hour, source, target, ends="COMPLETE"):
        origin = {"namespace": NS, "name": source["dataset"], "field": COLUMN}
        how = {"type": "DIRECT", "subtype": "TRANSFORMATION", "description": prose("expression")}
        test = {"assertion": name("assertion"), "success": False, "actual": prose("actual")}
        part = {"dimensions": {name("dimension"): name("partition")}}
        column = {"name": COLUMN, "type": name("column_type"), "description": prose("description")}
        written = {
            "schema": {"fields": [column]},
            "version": {"datasetVersion": name(f"version{hour}")},
            "columnLineage": {
                "fields": {COLUMN: {"inputFields": [{**origin, "transformations": [how]}]}}
            },
            "outputStatistics": {"rowCount": self._count, "size": self._count},
            "subset": {"outputCondition": {"type": "partition", "partitions": [part]}},
            "documentation": {"description": prose("description")},
        }
        read = {"backtrail": {"watermark": name("watermark")}}
        read |= {"dataQualityAssertions": {"assertions": [test]}} if ends == "FAIL" else {}
        told = {
            "nominalTime": {"nominalStartTime": self.at(0), "nominalEndTime": self.at(1)},
            "backtrail": {"ranBy": name("ran_by"), "logUrl": SCRIPT, "rowsFailed": self._count},
            "executionParameters": {"parameters": [{"key": "day", "value": name("parameter")}]},
            "tags": {"tags": [{"key": name("tag"), "value": name("tag_value")}]},
        }
        if ends == "FAIL":
            told["errorMessage"] = {"message": prose("error"), "stackTrace": prose("stack")}
        code = {
            "sourceCodeLocation": {"url": SCRIPT, "version": name("commit")},
            "sql": {"query": prose("sql")},
        }
        return {
            "eventType": ends,
            "eventTime": self.at(hour, EPOCH),
            "run": {"runId": name(run), "facets": told},
            "job": {"namespace": NS, "name": name(run.rstrip("0123456789")), "facets": code},
            "inputs": [{"namespace": NS, "name": source["dataset"], "facets": read}],
            "outputs": [{"namespace": NS, "name": target["dataset"], "facets": written}],
        }

    def _catalog(self):
        team = self.post("teams", {"name": TEAM, "contacts": prose("contacts")})
        self.team = f"teams/{team['id']}"
        self.post(self.team, {"runbook_url": address("runbook")}, "PATCH")
        self.post("claims", {"team": TEAM, "level": "namespace", "namespace": NS})
        self.post("sources", {"namespace": NS, "name": name("pattern")})
        self.post("lineage", self._event("load1", 1, RAW, CLEAN))
        events = [
            self._event("load2", 2, RAW, CLEAN),
            self._event("show1", 3, CLEAN, BOARD),
            self._event("check1", 4, CLEAN, {"dataset": name("audit")}, "FAIL"),
        ]
        self.post("lineage/batch", [*events, {"eventTime": prose("refused")}])
        self.clean = Dataset.objects.get(name=CLEAN["dataset"])
        settings = {"criticality": "high", "dashboard_url": address("dashboard")}
        self.post(f"datasets/{self.clean.pk}", settings, "PATCH")
        model = {"namespace": NS, "dataset": name("model"), "version": name("artifact")}
        more = {"sha256": "ab" * 32, "written_at": self.at(5), "contract_version": name("contract")}
        self.post(
            "artifacts", {**model, **more, "inputs": [{**CLEAN, "version": name("version2")}]}
        )
        self.post("edges", {"source": {**BOARD, "version": name("version3")}, "target": model})
        alias = {"namespace": NS, "name": name("alias")}
        self.post("lineage", {"eventTime": self.at(0, EPOCH), "dataset": alias})
        self.post("aliases", {"dataset": {**RAW, "dataset": name("alias")}, "same_as": RAW})
        job = Job.objects.get(name=name("load"))
        template = """printf '%s\\n' {namespace} "{job}" '{run}' {param.day}"""
        self.post(f"jobs/{job.pk}/command", {"template": template}, "PUT")

    def _rows(self):
        def stages(keys):
            rows = [{name("key_column"): key, COLUMN: prose("cell"), "v": 2} for key in keys]
            sums = [{"id": name("served_key"), "v": 2 * len(keys)}]
            source = stage(name("source"), rows, value="v", owner=TEAM, sql=prose("sql"))
            links = {name("source"): [(name("served_key"), key) for key in keys]}
            total = stage(name("total"), sums, inputs=links, value="v", served=True)
            return [source | {"key": [name("key_column")]}, total]

        keys = [name("key"), prose("lost_key")]
        for hour, run, kept in ((1, "healthy", keys), (2, "broken", keys[:1])):
            told = {"run": name(run), "finished_at": self.at(hour), "healthy": run == "healthy"}
            told |= {"code_version": name(f"code{hour}"), "ran_by": name("ran_by")}
            folder = write_folder(self._scratch / run, stages(kept), **PIPELINE | told)
            self.post("imports", zipped(folder), media_type="application/zip")
        self.healthy, self.run = (Run.objects.get(name=name(run)) for run in ("healthy", "broken"))
        self.post(f"runs/{self.run.uid}", {"healthy": False}, "PATCH")
        self.post(f"jobs/{self.run.job_id}/policy", {"on_finding": "list"}, "PATCH")
        row = {"stage": name("total"), "key": [name("served_key")]}
        self.trace = self.post("traces", PIPELINE | row)["id"]
        self.post("comparisons", PIPELINE)

    def _declared(self):
        def end(side, dataset):
            parts = {"system": NS, "entity": dataset, "field": COLUMN}
            return {f"{side}{part}": text for part, text in parts.items()}

        shared = {"owner": TEAM, "version": name("spec"), "documentation_url": address("docs")}
        ends = end("source_", name("model")) | end("target_", name("mapped"))
        reader = {"system": NS, "entity": name("consumer"), "fields": [COLUMN]}
        contract = {"system": NS, "entity": name("mapped"), "fields": [COLUMN]}
        metric = {"entity": name("metric"), "sources": [end("", name("mapped"))]}
        for route, body in {
            "mappings": {**ends, "rule": name("rule"), "transformation": name("how")},
            "contracts": {**contract, "consumers": [reader], "producer": name("producer")},
            "metrics": {**metric, "definition": name("definition")},
        }.items():
            made = self.post(route, shared | body)
            self.post(f"{route}/{made['id']}", {**body, "active": True}, "PATCH")
        ends |= end("target_", name("listed"))
        self.post("declared", sheet(ends, ends.values()), media_type="text/csv", name=name("file"))
        nodes = [{"id": name(table), "columns": [COLUMN]} for table in ("model", "derived")]
        edge = {"source": name("model"), "target": name("derived"), "expression": name("formula")}
        edge |= {"source_column": COLUMN, "target_column": COLUMN}
        document = {"format_version": 1, "nodes": nodes, "edges": [edge]}
        self.post("derivations", document, namespace=NS, version="1", written_at=self.at(6, EPOCH))
        self.post("derivations/check", document, namespace=NS)

    def _beyond(self):
        sheet_ = {"namespace": NS, "dataset": name("sheet")}
        model = {"namespace": NS, "dataset": name("model")}
        flow = {"source": model, "target": sheet_, "owner": TEAM, "note": name("flow_note")}
        made = self.post("flows", flow)
        self.post(f"flows/{made['id']}", {"kind": "notebook", "review_on": "2026-03-02"}, "PATCH")
        self.post(f"flows/{made['id']}/review")
        reads = [
            (name(who), name("model"), "2026-03-02") for who in ("reader", "reader2", "reader3")
        ]
        log = sheet(("reader", "table", "time"), *reads)
        self.post("read-logs", log, media_type="text/csv", name=name("log"), namespace=NS)
        first, second, _ = (each["id"] for each in self.get("readers")["results"])
        self.post(f"readers/{first}/dismiss", {"everywhere": True})
        self.post(f"readers/{second}/register", {"note": name("flow_note")})

        when = {"at": self.at(8), "correlation_id": name("correlation")}
        link = {"source": ENTITY, "target": {**ENTITY, "id": name("entity2")}, **when}
        link |= {"relationship": name("relationship"), "transformation": name("step")}
        self.post("entities/links", [link | {"run_id": name("load1")}])
        of = {"aggregate": ENTITY, "aggregate_version": self._count}
        self.post(
            "entities/events", [{"id": name("event"), "name": name("happened"), **of, **when}]
        )
        report = {"projection": name("projection"), "projection_version": self._count}
        self.post(
            "entities/projections", [{**report, **of, "event_id": name("event"), "at": self.at(8)}]
        )

        times = {"started_at": self.at(8), "finished_at": self.at(9)}
        times |= {"since": self.at(0), "until": self.at(1)}
        backfill = {
            "kind": "migration",
            "name": name("migration"),
            "source": model,
            "rows": self._count,
        }
        backfill |= {"target": {**model, "dataset": name("moved")}, "watermark": name("watermark")}
        backfill |= {"mapping": [{"source": COLUMN, "target": COLUMN, "rule": name("rule")}]}
        if self._start > datetime.now(UTC):  # None may end in the future.
            del times["started_at"], times["finished_at"]
        route = f"backfills/{quote(self.post('backfills', backfill | times)['id'])}"
        checked = {"validation": "failed", "validation_note": name("validation")}
        self.post(route, {**checked, "source_checksum": name("checksum")}, "PATCH")
        exceptions = sheet((COLUMN, "reason"), (name("exception"), prose("why")))
        self.post(f"{route}/exceptions", exceptions, media_type="text/csv")
        self.post(f"{route}/cutover", {"decision": "go", "reason": prose("cutover")})

    def _incident(self):
        opening = {**CLEAN, "version": name("version2"), "title": name("title")}
        made = self.post("incidents", {**opening, "note": prose("note"), "assignee": "on-call"})
        self.incident = route = f"incidents/{made['id']}"
        reason = {"reason": prose("reason")}
        self.post(route, {"severity": "critical", **reason}, "PATCH")
        self.post(f"{route}/acknowledge")
        self.post(f"{route}/comments", {"text": prose("comment")})
        self.post(f"{route}/narrow", {"columns": [COLUMN], **reason})
        self.post(f"{route}/clear", {**BOARD, **reason})
        self.post(f"{route}/mark", {**BOARD, "version": name("version3"), **reason})
        # Nothing listens on port 0, and nothing here delivers.
        self.post(f"{self.team}/destinations", {"url": "json://127.0.0.1:0", "label": name("chat")})
        self.post("webhooks", {"url": "http://127.0.0.1:0", "label": name("hook")})
        self.post(f"{self.team}/messages")
        self.post(f"{route}/pause", {"notify": True, **reason})
        self.post(f"{route}/messages", {"note": prose("told")})
        self.post("gate", {"datasets": [BOARD], "override": name("override")})
        self.post(f"{route}/resume", {"datasets": [BOARD], **reason})
        self.ids["replay"] = [step["id"] for step in self.get(f"{route}/replay")["steps"]]
        self.post(f"{route}/replay/{self.ids['replay'][-1]}", reason)
        other = self.post("incidents", {"trace": self.trace, "title": name("of_rows")})["id"]
        self.post(f"incidents/{other}/close", {"outcome": "fixed", "confirm": True, **reason})
        self.post(f"incidents/{other}/reopen", reason)
        alert = {"namespace": NS, "dataset": name("moved"), "title": name("alert")}
        self.post("alerts", {**alert, "at": self.at(9), "key": name("alert_key")})

    def _upkeep(self):
        change = {**RAW, "column": COLUMN, "kind": "unit", "note": prose("plan_note")}
        route = f"changes/{self.post('changes', change)['id']}"
        everyone = [each["id"] for each in self.get(f"{route}/consumers")["results"]]
        filled = {"requirement": name("requirement"), "fixture": prose("fixture")}
        self.post(f"{route}/consumers", {"consumers": everyone[:1], **filled}, "PATCH")
        self.post(route, {"state": "dropped", "reason": prose("reason")}, "PATCH")
        self.post("sensitive/tags", {**CLEAN, "column": COLUMN, "label": name("sensitive")})
        self.post(f"sensitive/{self.clean.pk}/tick", {"note": name("purged")})
        self.post("coverage/refresh")
        spot = self.get("coverage")["results"][0]["id"]
        self.post(f"coverage/{spot}/acceptance", {"reason": prose("accepted")})
        days = {"rows_days": 36_500, "history_days": 36_500}
        self.post(f"jobs/{self.run.job_id}/retention", days, "PUT")
        erasure = {"reference": name("reference"), "column": name("key_column")}
        self.post("erasures", {**erasure, "values": [name("key")]})

    def _find_ids(self):
        """Those that no list gives, or that it does not give first."""
        self.ids["versions"] = [Version.objects.get(name=name("version2")).uid]
        self.ids["groups"] = [RowGroup.objects.order_by("name").first().pk]
        self.ids["destinations"] = [Destination.objects.get().pk]
        self.ids["datasets"] = self.ids["sensitive"] = [self.clean.pk]
        self.ids["runs"] = [self.run.uid, name("check1")]
        self.ids["jobs"] = [self.run.job_id, Job.objects.get(name=name("load")).pk]
