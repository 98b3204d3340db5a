"""Two weeks of the estate's OpenLineage events, with the mishaps that a real fortnight has."""

import hashlib
import random
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from typing import Any

from graphs.analysis.names import Name, id_for
from lineage_site.demo import estate
from lineage_site.demo.estate import Task
from lineage_site.demo.formulas import column_lineage

Json = dict[str, Any]

_DAY, _MINUTE = timedelta(days=1), timedelta(minutes=1)
_TYPES = {"cents": "bigint", "at": "timestamp", "rate": "numeric", "score": "float", "day": "date"}


@dataclass
class Execution:
    job: Name
    start: datetime
    end: datetime
    outcome: str = "COMPLETE"
    inputs: list[Json] = field(default_factory=list)
    outputs: list[Json] = field(default_factory=list)
    facets: Json = field(default_factory=dict)
    job_facets: Json = field(default_factory=dict)

    @property
    def id(self) -> str:
        return str(id_for(*self.job, self.start.isoformat()))

    def events(self) -> Iterator[Json]:
        for kind, at in (("START", self.start), (self.outcome, self.end)):
            yield {
                "eventType": kind,
                "eventTime": at.isoformat(),
                "run": {"runId": self.id, "facets": self.facets},
                "job": {**self.job._asdict(), "facets": self.job_facets},
                "inputs": self.inputs,
                "outputs": self.outputs,
            }


def fortnight(last_day: date) -> Iterator[Json]:
    midnight = datetime.combine(last_day, time(), UTC)
    for age in reversed(range(estate.DAYS)):
        runs = {task.name: _run(task, midnight - age * _DAY, age) for task in estate.TASKS}
        runs["test_invoices"] = _test(runs["invoices"], failures=3 if age == 5 else 0)
        _mishaps(runs, age)
        for run in (*runs.values(), *_parents(list(runs.values()))):
            yield from run.events()
    yield from _stream(midnight).events()
    yield _regulator_filing(midnight)


def rerun(task: Task, last_day: date, now: datetime) -> Execution:
    """The last day's run, done again and done well. An incremental model is built in full."""
    run = _run(task, datetime.combine(last_day, time(), UTC), 0)
    run.start = run.end = now
    run.inputs = [read for read in run.inputs if read["name"] != task.writes.name]
    run.facets["dbt_run"] = {"full_refresh": task.write == "incremental"}
    return run


def _run(task: Task, day: datetime, age: int) -> Execution:
    end = datetime.combine(day, time.fromisoformat(task.at), UTC)
    start = end - 3 * _MINUTE / (4 if task.write == "view" else 1)
    rows = round(task.rows * random.Random(f"{task.name}{age}").uniform(0.96, 1.04))
    is_new = {estate.SERVED_METERS: age > 2}  # The meter pipeline has only run for three days.
    inputs = [name._asdict() for name in task.reads if not is_new.get(name)]
    run = Execution(Name(task.tool, task.name), start, end, inputs=inputs)
    run.outputs = [_output(task, day, rows)]
    code = hashlib.sha256(f"{task.tool}{age // 6}".encode()).hexdigest()[:7]
    run.job_facets = {
        "jobType": {"integration": task.tool, "jobType": "MODEL" if task.tool == "dbt" else "TASK"},
        "sourceCodeLocation": {"url": f"https://git.example.com/{task.tool}", "version": code},
    }
    log = f"https://scheduler.example.com/runs/{run.id}"
    run.facets = {
        "nominalTime": {"nominalStartTime": f"{day - _DAY}", "nominalEndTime": f"{day}"},
        "executionParameters": {"parameters": [{"key": "day", "value": f"{day - _DAY:%F}"}]},
        "backtrail": {"ranBy": "scheduler", "logUrl": log, "rowsFailed": 0},
    }
    for read in inputs[:1]:
        read["inputFacets"] = {"backtrail": {"watermark": f"{day:%FT%TZ}"}}
    return run


def _output(task: Task, day: datetime, rows: int) -> Json:
    columns = task.columns.split()
    fields = [{"name": c, "type": _TYPES.get(c.split("_")[-1], "text")} for c in columns]
    facets: Json = {"schema": {"fields": fields}, **task.facets}
    if rows:
        facets["outputStatistics"] = {"rowCount": rows}
    if task.tool == "dbt":
        facets["dbt_model"] = {"config": {"materialized": task.write}}
    elif task.write == "partition":
        partitions = [{"dimensions": {"day": f"{day - _DAY:%F}"}}]
        facets["subset"] = {"outputCondition": {"type": "partition", "partitions": partitions}}
    else:
        facets["lifecycleStateChange"] = {"lifecycleStateChange": "OVERWRITE"}
    return {**task.writes._asdict(), "facets": facets | column_lineage(task)}


def _test(model: Execution, failures: int) -> Execution:
    results = {"unique": failures, "not_null": 0}
    assertions = [
        {"name": test, "column": "invoice_id", "success": not n, "expected": 0, "actual": n}
        for test, n in results.items()
    ]
    tested = {**model.outputs[0], "facets": {"dataQualityAssertions": {"assertions": assertions}}}
    return Execution(
        model.job._replace(name=f"test_{model.job.name}"),
        model.end,
        model.end + _MINUTE,
        "FAIL" if failures else "COMPLETE",
        inputs=[tested],
        job_facets={"jobType": {"integration": "dbt", "jobType": "TEST"}},
    )


def _mishaps(runs: dict[str, Execution], age: int) -> None:
    def facets(name: str) -> Json:
        found: Json = runs[name].outputs[0]["facets"]
        return found

    def fail(name: str, message: str, outcome: str = "FAIL") -> None:
        runs[name].outcome = outcome
        runs[name].facets |= {"errorMessage": {"message": message}} if message else {}
        del facets(name)["outputStatistics"]

    # The tariffs changed four days ago under an unchanged version, and were put right a day later.
    release, rows = {4: ("12", 45), 3: ("13", 45)}.get(age, (str(16 - age + (age > 4)), 42))
    facets("ingest.tariffs")["version"] = {"datasetVersion": release}
    facets("ingest.tariffs")["outputStatistics"] = {"rowCount": rows}
    facets("ingest.tariffs")["backtrail"] = {"contractVersion": "2.1"}
    if age == 3:
        facets("ingest.tariffs")["backtrail"]["corrects"] = "12"
    if age > 6:
        runs["priced_usage"].inputs.append(estate.OLD_TARIFFS._asdict())
    if age == 8:
        fail("ingest.payments", "OperationalError: connection to billing-db timed out")
    if age < 2:
        del runs["ingest.tickets"]
    if age == 0:
        # The rates feed timed out, and a hasty fix then shipped only some of the currencies.
        rates = runs["treasury.load_rates"]
        runs["first try"] = replace(
            deepcopy(rates), start=rates.start - 40 * _MINUTE, end=rates.end - 38 * _MINUTE
        )
        fail("first try", "ReadTimeout: the rates feed did not answer in 300 s")
        runs["first try"].outputs = []
        rates.job_facets["sourceCodeLocation"]["version"] = "9f31c0e"
        facets("treasury.load_rates")["outputStatistics"] = {"rowCount": 19}
        hasty = column_lineage(estate.TASK_NAMED[rates.job.name], where="daily.currency < 'N'")
        facets("treasury.load_rates").update(hasty)
        fail("support_load", "SQL compilation error: invalid identifier 'TOPIC'")
        fail("churn_signals", "", "ABORT")
        runs["churn_signals"].start = runs["churn_signals"].end


def _parents(runs: list[Execution]) -> Iterator[Execution]:
    def parent_of(run: Execution) -> Name:
        dag = "build" if run.job.namespace == "dbt" else run.job.name.rpartition(".")[0]
        return run.job._replace(name=dag)

    for job, group in groupby(sorted(runs, key=parent_of), parent_of):
        children = list(group)
        if job.name:
            last_tries = {child.job: child for child in sorted(children, key=lambda c: c.end)}
            failed = any(child.outcome == "FAIL" for child in last_tries.values())
            start, end = min(c.start for c in children), max(c.end for c in children)
            parent = Execution(job, start, end, "FAIL" if failed else "COMPLETE")
            for child in children:
                child.facets["parent"] = {"run": {"runId": parent.id}, "job": job._asdict()}
            yield parent


def _stream(midnight: datetime) -> Execution:
    sensors = {**estate.topic("pressure.raw")._asdict(), "facets": estate.tagged(type="source")}
    return Execution(
        Name("flink", "network.clean_pressure"),
        midnight - estate.DAYS * _DAY,
        midnight + timedelta(hours=7),
        "RUNNING",
        inputs=[sensors],
        outputs=[estate.topic("pressure.cleaned")._asdict()],
        job_facets={"jobType": {"integration": "flink", "processingType": "STREAMING"}},
    )


def _regulator_filing(midnight: datetime) -> Json:
    """A job that runs once a quarter, and so far has only declared itself."""
    filing = Name("sftp://regulator", "/filings/quarterly.csv")._asdict()
    return {
        "eventTime": (midnight - 9 * _DAY).isoformat(),
        "job": {"namespace": "airflow", "name": "regulator.quarterly_filing"},
        "inputs": [estate.table("finance.revenue_by_region")._asdict()],
        "outputs": [{**filing, "facets": estate.tagged(type="export", criticality="high")}],
    }
