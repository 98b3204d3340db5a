"""A valid input for each reader, with as many of its fields as may be."""

import csv
import io
import json
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import yaml

from lineage_site import demo
from tests.entities import conftest as entities
from tests.support import events
from tests.support.events import NS, at, ds

DEMO = Path(demo.__file__).parent
ROWS = [
    ["id", "day", "v", "note"],
    ["1", "2026-03-01", "1.50", "a, b"],
    ["2", "2026-03-02", "2", "13/02/2026"],
    ["3", "2026-03-02", "", "2026-03-08T02:00:00+01:00"],
]
ORIGIN = {"stage": "src", "column": "v"}
REPORT = {
    "kind": "backfill",
    "mapping": [{"source": "v", "target": "v", "rule": "copied"}],
    "validation": "passed",
}
MANIFEST = {
    **{"format": 1, "namespace": "prod", "pipeline": "p", "run": "r", "healthy": True},
    **{"started_at": at(0), "finished_at": at(1), "interval": {"start": at(0), "end": at(1)}},
    **{"parameters": {"a": 1}, "log_url": "http://logs/1", "exceptions": "x.csv", **REPORT},
    "stages": [
        {
            **{"name": "src", "key": ["id"], "rows": "src.csv", "value": "v", "period": "day"},
            **{"ignore": ["note"], "dates": "dmy", "decimal": ".", "owner": "ingestion"},
            "controls": [{"period": "2026-03-01", "rows": 1, "total": 1.5}],
        },
        {
            **{"name": "total", "key": ["id"], "rows": "total.csv", "value": "v", "served": True},
            **{"tolerance": 0.1, "mode": "replace", "partition": "a", "rows_failed": 0},
            "inputs": [{"stage": "src", "links": "links.csv", "watermark": "offset 3"}],
            "derivation": [{"column": "v", "expression": "sum(v)", "inputs": [ORIGIN]}],
            "picked_by": [{**ORIGIN, "kind": "filter"}],
            "sql": "select sum(v) from src",
        },
    ],
}
EXCEPTIONS = [["id", "reason"], ["1", "no such customer"]]
TABLES = {
    "src.csv": ROWS,
    "total.csv": [["id", "v"], ["all", "3.5"]],
    "links.csv": [["out_id", "in_id"], ["all", "1"], ["all", "2"]],
    "x.csv": EXCEPTIONS,
}
SQL = """
create table b as with recent as ( select c , d , row_number ( ) over ( partition by c order by d )
as n from a where d in ( select max ( d ) from a group by c ) ) select r . c , case when n = 1 then
sum ( x . d ) end as d from recent r left join a x on x . c = r . c group by 1 , n union all select
* from a ; merge into b using a on a . c = b . c when not matched then insert ( c ) values ( a . c )
"""
_COLUMNS = {"schema": {"fields": [{"name": "c", "type": "int"}, {"name": "d", "fields": []}]}}
_OUTPUT = events.made("b", where="a.d", c="a.c", d="a.d")
_OUTPUT["facets"] |= {
    **events.version("v1"),
    **events.partition(day="2026-03-02"),
    **events.symlink("b2"),
    **events.dbt("incremental"),
    "ownership": {"owners": [{"name": "team:finance"}]},
    "tags": {"tags": [{"key": "pii", "value": "true", "field": "c"}]},
    "outputStatistics": {"rowCount": 3, "size": 10},
    "lifecycleStateChange": {"lifecycleStateChange": "RENAME", "previousIdentifier": ds("old")},
    "backtrail": {"sha256": "a" * 64, "contractVersion": "2", "corrects": "v0"},
}
_INPUT = ds(
    "a",
    **_COLUMNS,
    backtrail={"watermark": "offset 3"},
    subset={"inputCondition": {"type": "location", "locations": ["s3://a/day=01"]}},
    dataQualityAssertions={"assertions": [{"assertion": "unique", "success": False}]},
)
EVENT = events.event(
    *("COMPLETE", 5, "load1", [_INPUT], [_OUTPUT]),
    job_facets={"sql": {"query": "select 1"}, "sourceCodeLocation": {"url": "http://git/a"}},
    **events.nominal(0, 1),
    parent={"run": {"runId": "dag1"}, "job": {"namespace": "jobs", "name": "dag"}},
    errorMessage={"message": "failed", "stackTrace": "here"},
    executionParameters={"parameters": [{"key": "k", "value": "v"}]},
    backtrail={"ranBy": "cron", "rowsFailed": 1, **REPORT},
)
DECLARED = yaml.load((DEMO / "declared.yaml").read_text(), yaml.BaseLoader)
_ENDS = [f"{end}_{part}" for end in ("source", "target") for part in ("system", "entity", "field")]
_BIGQUERY = json.dumps([{"project_id": "p", "dataset_id": "s", "table_id": "t"}])

JSON_BY_ROUTE = {
    "lineage": EVENT,
    "lineage/batch": [
        events.event(None, 0, None, "a", "c", job="plan"),
        *events.run("job1", 0, 1, "a", "c"),
    ],
    "derivations": json.loads((DEMO / "safety_summary.json").read_text()),
    "declared?name=a.yaml": DECLARED,
    "entities/links": [entities.link("order:1", "invoice:1", at=at(0), run_id="load1")],
    "entities/events": [entities.event("e1", 1), entities.event("e2", 2, causation_id="e1")],
    "entities/projections": [entities.report("e1", 1, handles=["Changed"])],
    "alerts": {
        "alerts": [
            {
                "labels": {"alertname": "Late", "dataset": "b", "dataset_namespace": NS},
                "annotations": {"summary": "Late", "description": "By an hour"},
                **{"status": "firing", "startsAt": at(9), "generatorURL": "http://monitor/1"},
            }
        ]
    },
}
ROWS_BY_ROUTE = {
    "declared?name=a.csv": [[*_ENDS, "version"], [NS, "a", "c", NS, "m", "c", "1"]],
    "flows/upload": [
        ["source_namespace", "source_table", "target_namespace", "target", "owner", "review_on"],
        [NS, "b", "drive://finance", "pack.xlsx", "treasury", "2027-03-01"],
    ],
    "read-logs": [["user", "table", "time"], ["bi", "b", at(0)], ["bi", _BIGQUERY, "1772409600"]],
    "backfills/load1/exceptions": EXCEPTIONS,
}


def with_sql(sql, run_id):
    facets = {"sql": {"query": sql, "dialect": "postgres"}}
    return events.event("COMPLETE", 5, run_id, [ds("a", **_COLUMNS)], "b", job_facets=facets)


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(errors="replace")


def as_json_lines(rows):
    return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:]).encode()


def as_parquet(frame, **options):
    file = io.BytesIO()
    frame.write_parquet(file, **options)
    return file.getvalue()


def typed_frame():
    cells = [1.5, "text", b"\0", True, Decimal("1.50"), [1, 2], {"a": date(2026, 3, 8)}]
    cells += [datetime(2026, 3, 8, tzinfo=UTC), time(2), timedelta(1)]
    return pl.DataFrame({"id": [1, 2, 3], **{f"c{n}": [c, c, None] for n, c in enumerate(cells)}})


def as_zip(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def run_files(manifest=MANIFEST, **tables):
    files = {name: as_csv(rows) for name, rows in (TABLES | tables).items()}
    return {"run.json": json.dumps(manifest).encode(), **files}
