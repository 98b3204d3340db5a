"""Turns what someone reports into causes, unsaved. What is unknown is refused here."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from django.utils import timezone

from graphs.analysis.names import Name
from graphs.analysis.timeline import Status
from graphs.intake.openlineage.fold import fold_waiting
from graphs.models import Assertion, Dataset, Read, Run, Version
from graphs.selectors.datasets import dataset_named
from graphs.selectors.events import events_waiting
from graphs.selectors.jobs import run_by_id
from graphs.selectors.versions import versions_named, versions_of
from graphs.services.catalog import Statement, catalog_note
from graphs.services.lock import record_lock
from lineage_core.errors import BacktrailError, NotFound
from lineage_core.wording import count
from triage.models import Cause, Trace

T = TypeVar("T")

_FOLDING_FOR = timedelta(seconds=5)


def once_folded(find: Callable[[], T]) -> T:
    """An alert may come on the heels of the events that it is about, or with no worker running."""
    behind = events_waiting()
    try:
        return find()
    except NotFound:
        if not behind:
            raise
    fold_waiting(until=timezone.now() + _FOLDING_FOR)
    try:
        return find()
    except NotFound as error:
        if waiting := events_waiting():
            still = f" Not yet in the graph: {count(waiting, 'event')}. Try again shortly."
            raise NotFound(error.message + still) from None
        raise


def of_subject(*, ahead: bool = False, **subject: Any) -> list[Cause]:
    """The fields are those of `triage.serializers.incidents.Subject`."""
    if "trace" in subject:
        trace = Trace.objects.filter(pk=subject["trace"]).first()
        if trace is None:
            raise NotFound("There is no such trace.")
        return of_trace(trace=trace, finding=subject.get("finding"))
    if "run_id" in subject:
        return of_run(run_id=subject["run_id"], assertion=subject.get("assertion", ""))
    if "version" in subject:
        return of_version(**subject, ahead=ahead)
    dataset = dataset_named(namespace=subject["namespace"], dataset=subject["dataset"])
    if "since" in subject:
        return of_window(dataset=dataset, since=subject["since"], until=subject.get("until"))
    return of_dataset(dataset=dataset)


def of_version(*, namespace: str, dataset: str, version: str, ahead: bool = False) -> list[Cause]:
    """`ahead`: its events are still to come."""
    try:
        found = versions_named(namespace=namespace, dataset=dataset, version=version)
    except NotFound:
        name = Name(namespace, dataset)
        if ahead:
            with record_lock():
                catalog_note([Statement(Dataset, name)])
        elif not Read.objects.filter(dataset__group__members=name.id, version=version).exists():
            dataset_named(namespace=namespace, dataset=dataset)
            raise
        known = dataset_named(namespace=namespace, dataset=dataset)
        return [Cause(kind=Cause.Kind.NAMED, dataset=known, version_name=version)]
    return [_of(each) for each in found]


def of_window(*, dataset: Dataset, since: datetime, until: datetime | None = None) -> list[Cause]:
    if until and until < since:
        raise BacktrailError("The window ends before it starts.")
    return [Cause(kind=Cause.Kind.WINDOW, dataset=dataset, since=since, until=until)]


def of_dataset(*, dataset: Dataset, at: datetime | None = None) -> list[Cause]:
    """Its newest version at that time, which late events may yet show to be another."""
    newest = newest_of(dataset)
    now = max(timezone.now(), newest.written_at) if newest else timezone.now()  # Clocks differ.
    return [Cause(kind=Cause.Kind.NEWEST, dataset=dataset, until=at or now)]


def newest_of(dataset: Dataset) -> Version | None:
    return versions_of(dataset).filter(status=Status.PUBLISHED).first()


def of_run(*, run_id: str, assertion: str = "") -> list[Cause]:
    run = run_by_id(run_id)
    if not assertion:
        return [Cause(kind=Cause.Kind.RUN, run=run)]
    failed = run.assertions.filter(name=assertion, outcome=Assertion.Outcome.FAILED)
    if not failed.exists():
        raise NotFound(f"No test named {assertion!r} failed in {run}.")
    tested = Dataset.objects.filter(pk__in=failed.values("dataset"))
    causes = [Cause(kind=Cause.Kind.TEST, run=run, dataset=dataset) for dataset in tested]
    return causes or of_run(run_id=run_id)


def of_trace(*, trace: Trace, finding: int | None = None) -> list[Cause]:
    """One finding, or all of them. With none, the version that was traced."""
    if trace.result is None:
        raise BacktrailError("That trace has no answer yet.")
    findings = trace.result["findings"]
    if finding is not None and finding >= len(findings):
        raise NotFound(f"That trace has {count(len(findings), 'finding')}, counted from 0.")
    chosen = findings if finding is None else [findings[finding]]
    found = Version.objects.select_related("dataset").order_by("pk")
    if not chosen:
        return [_of(found.get(run__parent=trace.run, run__name=trace.stage), trace)]
    against = {UUID(each["version_id"]): each["baseline_run_id"] for each in chosen}
    baselines = Run.objects.in_bulk(set(against.values()) - {None}, field_name="uid")
    told = {"kind": Cause.Kind.ROWS, "trace": trace}
    return [
        Cause(dataset=each.dataset, version=each, baseline=baselines.get(against[each.uid]), **told)
        for each in found.filter(uid__in=against)
    ]


def _of(version: Version, trace: Trace | None = None) -> Cause:
    return Cause(kind=Cause.Kind.VERSION, dataset=version.dataset, version=version, trace=trace)
