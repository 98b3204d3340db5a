"""OpenLineage events from a few lines of Python."""

from datetime import UTC, datetime, timedelta

from graphs.analysis.names import Name

NS = "db"


def at(minute):
    return (datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=minute)).isoformat()


def ds(name, namespace=NS, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def version(name):
    return {"version": {"datasetVersion": name}}


def partition(**dimensions):
    condition = {"type": "partition", "partitions": [{"dimensions": dimensions}]}
    return {"subset": {"outputCondition": condition}}


def dbt(materialized):
    return {"dbt_model": {"config": {"materialized": materialized}}}


def columns(*sources):
    fields = [{"namespace": NS, "name": source, "field": "c"} for source in sources]
    return {"columnLineage": {"fields": {"c": {"inputFields": fields}}}}


def made(name, where="", schema="", **sources):
    """An output whose columns come from "table.column" names. `where` filters all of them."""

    def fields(names, **step):
        ends = (each.split(".", 1) for each in names.split())
        return [
            {"namespace": NS, "name": t, "field": c, "transformations": [step]} for t, c in ends
        ]

    copied = {"type": "DIRECT", "subtype": "IDENTITY"}
    lineage = {
        "fields": {c: {"inputFields": fields(names, **copied)} for c, names in sources.items()},
        "dataset": fields(where, type="INDIRECT", subtype="FILTER"),
    }
    listed = {"fields": [{"name": column} for column in schema.split() or sources]}
    return ds(name, columnLineage=lineage, schema=listed)


def symlink(name, namespace=NS):
    return {"symlinks": {"identifiers": [{"namespace": namespace, "name": name}]}}


def nominal(start, end):
    return {"nominalTime": {"nominalStartTime": at(start), "nominalEndTime": at(end)}}


STREAM = {"jobType": {"processingType": "STREAMING"}}


def event(kind, minute, run_id, reads=(), writes=(), *, job=None, job_facets=None, **run_facets):
    """A dataset is a name or a `ds`; several names may share one string. The job is the run's id
    less its digits."""

    def listed(given):
        given = given.split() if isinstance(given, str) else given
        given = [given] if isinstance(given, dict) else given
        return [ds(each) if isinstance(each, str) else each for each in given]

    job = job or (run_id or "").rstrip("0123456789")
    return {
        "eventTime": at(minute),
        **({"eventType": kind, "run": {"runId": run_id, "facets": run_facets}} if run_id else {}),
        "job": {"namespace": "jobs", "name": job, "facets": job_facets or {}},
        "inputs": listed(reads),
        "outputs": listed(writes),
    }


def run(run_id, start, end, reads=(), writes=(), ends="COMPLETE", **more):
    """With no end it is still running."""
    kinds = [("START", start)] + [(ends, end)] * (end is not None)
    return [event(kind, minute, run_id, reads, writes, **more) for kind, minute in kinds]


def dataset_id(name, namespace=NS):
    return Name(namespace, name).id


def brief(stops):
    """Such as "a@load1 b@load2?": a question mark for what is only possible."""
    return " ".join(
        "@".join(filter(None, [stop["dataset"], stop["version"]]))
        + "?" * (stop.get("certainty") == "possible")
        for stop in stops
    )
