"""A corner of the estate that nobody looks after, and the refresh that finds it."""

import json
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from graphs.analysis.names import Name
from graphs.intake.openlineage.receive import receive
from graphs.intake.specs import load_files
from lineage_core.work import working_here
from lineage_site.demo import estate
from lineage_site.demo.fortnight import Execution, Json
from triage.services.coverage import coverage_request

_SAMPLES = Name("postgres://lab-db:5432", "lab.public.samples")
_GRADES = estate.table("quality.sample_grades")
_DECLARED = {
    "mappings": [
        {
            "source_system": _SAMPLES.namespace,
            "source_entity": _SAMPLES.name,
            "source_field": "nitrate",
            "target_system": _GRADES.namespace,
            "target_entity": _GRADES.name,
            "target_field": "grade",
        }
    ],
    "contracts": [
        {
            "system": _GRADES.namespace,
            "entity": _GRADES.name,
            "version": "1",
            "fields": ["grade"],
            "owner": "network-ops",
        }
    ],
}


def leave_blind_spots(last_day: date, *, actor: str) -> None:
    with working_here():
        receive(list(_events(datetime.combine(last_day, time(5), UTC))), sender=actor)
        load_files([("quality.json", json.dumps(_DECLARED).encode())], actor=actor)
    with working_here():
        coverage_request()


def _events(last: datetime) -> Iterator[Json]:
    yield {"eventTime": last.isoformat(), "dataset": estate.report("Water quality")._asdict()}
    # It counts nothing, and someone changed its query by hand.
    for end, measure in ((last - timedelta(days=1), "nitrate"), (last, "nitrite")):
        grade = {"inputFields": [{**_SAMPLES._asdict(), "field": measure}]}
        facets = {"columnLineage": {"fields": {"grade": grade}}}
        yield from Execution(
            Name("airflow", "quality.grade_samples"),
            end - timedelta(minutes=2),
            end,
            inputs=[_SAMPLES._asdict()],
            outputs=[{**_GRADES._asdict(), "facets": facets}],
            job_facets={"sourceCodeLocation": {"version": "4be07d1"}},
        ).events()
