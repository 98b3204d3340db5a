"""OpenLineage events from a few lines of Python, and the API that takes them."""

import json
from datetime import UTC, datetime, timedelta

from graphs.analysis.names import Name
from lineage_core.work import working_here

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


class Estate:
    """Sends events and asks about them, through the API and the real tasks."""

    def __init__(self, client):
        self.client = client

    def call(self, method, route, body=None, status=None):
        with working_here():
            data = json.dumps(body)
            response = self.client.generic(method, f"/api/v1/{route}", data, "application/json")
        assert response.status_code in ([status] if status else [200, 201, 204]), response.content
        return response.json() if response.content else None

    def send(self, *groups):
        events = [e for group in groups for e in (group if isinstance(group, list) else [group])]
        assert self.call("POST", "lineage/batch", events)["failed_events"] == []
        assert self.get("rejections")["results"] == []

    def get(self, route, **query):
        response = self.client.get(f"/api/v1/{route}", {"limit": 1_000, **query})
        assert response.status_code == 200, response.content
        return response.json()

    def dataset(self, name, namespace=NS):
        return self.get(f"datasets/{dataset_id(name, namespace)}")

    def versions(self, name, namespace=NS):
        return self.get(f"datasets/{dataset_id(name, namespace)}/versions")["results"]

    def walk(self, direction, start, namespace=NS, **query):
        dataset, _, named = start.partition("@")
        query |= {"version": named} if named else {}
        return self.get(direction, namespace=namespace, dataset=dataset, **query)

    def up(self, start, **query):
        return brief(self.walk("upstream", start, **query)["results"])

    def down(self, start, **query):
        return brief(self.walk("downstream", start, **query)["results"])


def brief(stops):
    """Such as "a@load1 b@load2?": a question mark for what is only possible."""
    return " ".join(
        "@".join(filter(None, [stop["dataset"], stop["version"]]))
        + "?" * (stop.get("certainty") == "possible")
        for stop in stops
    )
