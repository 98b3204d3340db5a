from datetime import timedelta

import pytest
from django.utils import timezone

from graphs.analysis.names import Name
from graphs.models import Retention, Run
from graphs.services import lock
from graphs.services.retention import retention_apply
from lineage_core.models import Work
from tests.support.folders import one_to_one, source_and_total, stage, summed


def ago(days):
    return (timezone.now() - timedelta(days)).replace(microsecond=0).isoformat()


def reading(dataset, version, values):
    """Stages that copy another run's output, and add it up."""
    return [stage("src", values, inputs={(dataset, version): one_to_one(values)}), summed(values)]


class Keeper:
    """Records runs of some age, and works their retention through the API."""

    def __init__(self, lab, estate):
        self.lab, self.estate = lab, estate

    def record(self, name, days, stages=None, **fields):
        """`name` is "pipeline/run". By default, each run has a row of its own."""
        pipeline, run = name.split("/")
        stages = stages or source_and_total({"a": 1, "b": days})
        return self.lab.record(stages, pipeline=pipeline, run=run, finished_at=ago(days), **fields)

    def set(self, pipeline, rows=None, history=None, namespace="prod", status=200):
        days = {"rows_days": rows, "history_days": history}
        return self.estate.call(
            "PUT", f"jobs/{Name(namespace, pipeline).id}/retention", days, status
        )

    def plan(self, part="rows", **query):
        """By run, why it is kept; None if it is not."""
        entries = (e for e in self.estate.get("retention", **query)["results"] if e["part"] == part)
        return {e["run"]: e["kept"] and e["kept"]["reason"] for e in entries}

    def apply(self):
        """Also checks that it does just what the dry run said."""
        dry, before, was = self.estate.get("retention"), self.bytes(), self.expired()
        self.estate.call("POST", "retention", status=202)
        assert not Work.objects.filter(task=Retention.TASK).exclude(status="done").exists()
        listed = {(e["run_id"], e["part"]) for e in dry["results"] if not e["kept"]}
        assert self.expired() - was == listed
        assert {kind: before[kind] - size for kind, size in self.bytes().items()} == dry[
            "bytes_freed"
        ]
        return dry["bytes_freed"]

    def expire(self, pipeline, days=30):
        self.set(pipeline, days, days)
        retention_apply()

    def bytes(self):
        stored = self.estate.get("storage")
        for kind, size in stored["bytes"].items():
            assert sum(pipeline["bytes"][kind] for pipeline in stored["results"]) == size, kind
        return stored["bytes"]

    def expired(self):
        runs = [run for run in Run.objects.all() if not run.is_stage]
        parts = "rows", "history"
        return {(r.uid, part) for r in runs for part in parts if getattr(r, f"{part}_expired_at")}


@pytest.fixture
def keeper(lab, estate, monkeypatch):
    monkeypatch.setattr(lock, "give_way", lambda: None)
    return Keeper(lab, estate)
