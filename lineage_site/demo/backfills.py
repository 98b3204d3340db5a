"""A backfill of the night that payments failed, and a migration that was not quite clean."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from graphs.analysis.names import Name
from graphs.intake.exception_rows import read_exceptions
from graphs.intake.openlineage.receive import receive
from graphs.services.backfills import cutover_decide, exceptions_replace
from lineage_core.work import working_here
from lineage_site.demo import estate
from lineage_site.demo.fortnight import Execution, rerun

_ACTOR = "demo"
_OLD_REGISTER = Name("oracle://assets-db:1521", "ASSETS.METER_REGISTER")
_REGISTER = Name("postgres://field-db:5432", "field.public.meters")
_MAPPING = [
    {"source": "MTR_NO", "target": "meter_id", "rule": "lpad(MTR_NO, 8, '0')"},
    {"source": "SUBSCR", "target": "subscriber"},
    {"source": "INST_DT", "target": "installed_on", "rule": "to_date(INST_DT, 'DD/MM/YYYY')"},
    {"source": "BORE_IN", "target": "bore_mm", "rule": "round(BORE_IN * 25.4)"},
    {"source": "ROUND_CD"},
]
_EXCEPTIONS = b"""\
MTR_NO,SUBSCR,INST_DT,BORE_IN,reason
40117,A017,31/02/1998,0.75,INST_DT is no date
40242,A042,00/00/0000,0.5,INST_DT is no date
40388,,14/06/2004,1,It has no subscriber
41905,A113,03/11/2011,3/4,BORE_IN is no number
"""


def record_backfills(last_day: date) -> None:
    migration = _migration(datetime.combine(last_day - timedelta(days=3), time(21), UTC))
    with working_here():
        receive([*_backfill(last_day).events(), *migration.events()], sender=_ACTOR)
    exceptions = read_exceptions("exceptions.csv", _EXCEPTIONS)
    exceptions_replace(run_id=migration.id, exceptions=exceptions, actor=_ACTOR)
    cutover_decide(
        run_id=migration.id,
        decision="go",
        reason="The four exceptions explain the checksums. Field crews will enter them by hand.",
        actor=_ACTOR,
    )


def _backfill(last_day: date) -> Execution:
    """Its source had only reached the evening, so its watermark falls short of its interval."""
    failed_on = last_day - timedelta(days=8)
    start = datetime.combine(failed_on, time(9, 40), UTC)
    run = rerun(estate.TASK_NAMED["ingest.payments"], failed_on, start)
    name = f"backfill__{failed_on - timedelta(days=1)}"
    run.facets["airflow"] = {"dagRun": {"run_id": name, "run_type": "backfill"}}
    run.facets["backtrail"] |= {"validation": "passed", "validationNote": "No id repeats."}
    watermark = f"{failed_on - timedelta(days=1)}T21:30:00Z"
    run.inputs[0]["inputFacets"] = {"backtrail": {"watermark": watermark}}
    return replace(run, end=start + timedelta(minutes=4))


def _migration(start: datetime) -> Execution:
    owned = {"ownership": {"owners": [{"name": "team:network-ops"}]}}
    read = {"backtrail": {"watermark": "52400"}, "inputStatistics": {"rowCount": 12_400}}
    columns = [{"name": each["target"]} for each in _MAPPING if "target" in each]
    written = {"outputStatistics": {"rowCount": 12_396}, "schema": {"fields": columns}}
    report = {
        "kind": "migration",
        "mapping": _MAPPING,
        "validation": "passed",
        "validationNote": "Each migrated meter has a subscriber, and no id repeats.",
        "sourceChecksum": "md5:5d0c3f6be1a94c7f8e2b1d40a7c96e13",
        "targetChecksum": "md5:b47e19c02a5d4f83906c7e1fd3a8c250",
    }
    return Execution(
        Name("airflow", "assets.migrate_meters"),
        start,
        start + timedelta(minutes=26),
        inputs=[{**_OLD_REGISTER._asdict(), "facets": read | owned | estate.tagged(type="source")}],
        outputs=[{**_REGISTER._asdict(), "facets": written | owned}],
        facets={"backtrail": report},
        job_facets=owned,
    )
