"""The events of one run, as rows of the record. The result depends on their set alone."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from graphs.analysis import names
from graphs.intake.loose import Loose
from graphs.intake.openlineage.accumulate import Accumulated, Use, is_streaming
from graphs.intake.openlineage.assertions import assertions_in, was_skipped
from graphs.intake.openlineage.events import RUN_KINDS, Envelope
from graphs.intake.openlineage.feeds import feeds_of
from graphs.intake.openlineage.reports import derive_from_mapping, report_in
from graphs.intake.openlineage.statements import tags_of
from graphs.intake.openlineage.subsets import partitions_of
from graphs.intake.openlineage.writes import versions_of
from graphs.models import Document, Read, Run
from graphs.services.observations import Observation
from lineage_core import limits

_STATES = {"COMPLETE": Run.State.COMPLETE, "ABORT": Run.State.ABORTED, "FAIL": Run.State.FAILED}
_LONGEST_TEXT = 64_000  # The whole of it stays in the event.


def observe(told: Accumulated) -> Observation:
    facets = Loose(told.run_facets)
    reported = report_in(told, _dag_run(facets))
    run = Run(
        origin=Run.Origin.EVENTS,
        job_id=told.events[-1].subject.name.id,
        streaming=is_streaming(told.job_facets),
        lineage_is_partial=_is_partial(facets),
        warnings=[*_warnings(told.events, facets), *reported.warnings],
        **_identity(told.events[0].run_id, facets),
        **_times(told.events, facets),
        **_code(Loose(told.job_facets)),
        **_circumstances(facets),
    )
    versions = versions_of(run, told)
    derive_from_mapping(told, versions, reported)
    assertions = list(assertions_in(told, run))
    run.skipped = was_skipped(told, run, assertions)
    run.rows_in = _total(map(_rows_read, told.inputs.values()))
    run.rows_out = _total(version.row_count for version in versions)
    return Observation(run, versions, list(_reads(told, run)), assertions, reported.fields)


def _dag_run(facets: Loose) -> Loose:
    return (facets["airflow"] or facets["airflowDagRun"])["dagRun"]


def _identity(uid: str, facets: Loose) -> dict[str, Any]:
    parent = names.run_id((facets["parent"] or facets["parentRun"])["run"]["runId"].text.strip())
    return {
        "uid": uid,
        "name": _dag_run(facets)["run_id"].text[: limits.NAME_LENGTH] or uid,
        "parent_id": parent if parent != uid and 0 < len(parent) <= limits.RUN_ID_LENGTH else None,
    }


def _times(events: list[Envelope], facets: Loose) -> dict[str, Any]:
    """A repeated START or COMPLETE does not move them, nor does an event after the end."""
    last_word = max(events, key=lambda event: RUN_KINDS.index(event.kind))
    finished_at = last_word.at if last_word.kind in _STATES else None
    started_at = next((event for event in events if event.kind == "START"), events[0]).at
    start = facets["nominalTime"]["nominalStartTime"].moment
    end = facets["nominalTime"]["nominalEndTime"].moment or start
    covers = start and end and start <= end
    return {
        "state": _STATES.get(last_word.kind, Run.State.RUNNING),
        "started_at": min(started_at, finished_at or started_at),
        "finished_at": finished_at,
        "at": finished_at or events[-1].at,
        "interval_start": start if covers else None,
        "interval_end": end if covers else None,
    }


def _code(job: Loose) -> dict[str, Any]:
    location = job["sourceCodeLocation"]
    return {
        "code_version": location["version"].text or location["tag"].text,
        "code_url": location["url"].url or location["repoUrl"].url,
        "sql": Document.of(job["sql"]["query"].text),
    }


def _circumstances(facets: Loose) -> dict[str, Any]:
    ours, spark = facets["backtrail"], facets["spark_applicationDetails"]
    dag_run = _dag_run(facets)
    parameters = {name: value.as_shown for name, value in dag_run["conf"].items()}
    for given in facets["executionParameters"]["parameters"]:
        if key := given["key"].text:
            parameters[key] = given["value"].as_shown if given["value"] else ""
    if facets["dbt_run"]["full_refresh"].flag:
        parameters["full_refresh"] = "true"
    logs = ours["logUrl"], facets["airflow"]["taskInstance"]["log_url"], spark["historyUrl"]
    people = ours["ranBy"], dag_run["triggering_user_name"], spark["userName"]
    return {
        "parameters": parameters,
        "tags": tags_of(facets["tags"]),
        "ran_by": next(filter(None, (person.text for person in people)), ""),
        "log_url": next(filter(None, (log.url for log in logs)), spark["uiWebUrl"].url),
        "rows_failed": ours["rowsFailed"].count,
        "error": facets["errorMessage"]["message"].text[:_LONGEST_TEXT],
        "stack_trace": facets["errorMessage"]["stackTrace"].text[:_LONGEST_TEXT],
    }


def _warnings(events: list[Envelope], facets: Loose) -> Iterator[str]:
    if any(event.lacks_offset for event in events):
        yield "An eventTime had no offset, and was read as UTC."
    if any(time.lacks_offset for _, time in facets["nominalTime"].items()):
        yield "A nominal time had no offset, and was read as UTC."
    if _is_partial(facets):
        yield "Its producer could not extract all of its lineage: inputs or outputs may be missing."


def _reads(told: Accumulated, run: Run) -> Iterator[Read]:
    outputs = {name: use.facets for name, use in told.outputs.items()}
    feeds = feeds_of(
        {name: use.symlinks for name, use in told.inputs.items()}, outputs, told.job_facets
    )
    until = _end_of_retries(told.events, run)
    of_all = Loose(told.run_facets)["backtrail"]["watermark"].text
    for name, use in told.inputs.items():
        # A stream moves on from version to version, so its latest word narrows nothing.
        for version in [""] if run.streaming else sorted(use.versions) or [""]:
            yield Read(
                run=run,
                dataset_id=name.id,
                version=version,
                partitions=[] if run.streaming else partitions_of(use.every_subset),
                until=until,
                watermark=Loose(use.facets)["backtrail"]["watermark"].text or of_all,
                row_count=_rows_read(use),
                feeds=None if feeds is None else {str(o.id): why for o, why in feeds[name].items()},
            )


def _end_of_retries(events: list[Envelope], run: Run) -> datetime | None:
    """A run that starts again under the same id reads again."""
    restarts = (
        e for e in events if e.kind == "START" and run.finished_at and e.at > run.finished_at
    )
    return events[-1].at if any(restarts) else None


def _is_partial(facets: Loose) -> bool:
    error = facets["extractionError"]
    return bool(error["failedTasks"].count) or any(error["errors"])


def _rows_read(use: Use) -> int | None:
    facets = Loose(use.facets)
    return (facets["inputStatistics"]["rowCount"] or facets["dataQualityMetrics"]["rowCount"]).count


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return min(sum(known), limits.COUNT) if known else None
