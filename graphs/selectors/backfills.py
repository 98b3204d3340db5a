"""Backfills and migrations, and what is told of each."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from graphs.analysis.backfills import Checksums, Validation
from graphs.analysis.timeline import Status
from graphs.models import Backfill, Dataset, Edge, Read, Run, Version
from graphs.selectors.families import families
from graphs.selectors.jobs import run_by_id, runs
from lineage_core.batches import batches
from lineage_core.wording import count, some

_RESULTS = ["validation", "source_checksum", "target_checksum", "exception_count", "mapping"]
_NAMED = 5


def backfill_runs(*, q: str = "", kind: str = "") -> QuerySet[Run]:
    """A task or a stage is listed apart from its parent only if it has something more to tell."""
    kinds = [kind] if kind else [Run.Kind.BACKFILL, Run.Kind.MIGRATION]
    in_parent = Exists(Run.objects.filter(uid=OuterRef("parent"), kind=OuterRef("kind")))
    tells = (
        Q(backfill__reported__has_any_keys=_RESULTS)
        | Q(backfill__said__has_any_keys=_RESULTS)
        | Q(backfill__exceptions_kept__isnull=False)
        | Q(backfill__decided_at__isnull=False)
    )
    found = runs(q=q, everything=True).filter(~in_parent | tells, kind__in=kinds)
    return found.select_related("backfill")


def backfills_of(found: Iterable[Run]) -> list[Backfill]:
    """Unsaved, for a run of which nothing is told."""
    backfills = []
    for family in families(found).values():
        own, *tasks = (getattr(run, "backfill", None) or Backfill(run=run) for run in family)
        own.within = tasks
        backfills.append(own)
    return backfills


def doubted_writes(since: datetime) -> set[UUID]:
    """The versions that failed or rolled-back backfills have written since then."""
    doubted = (
        each for each in backfills_of(backfill_runs().filter(at__gte=since)) if each.is_doubted
    )
    runs = {member.run.pk for each in doubted for member in (each, *each.within)}
    writes = Version.objects.filter(status=Status.PUBLISHED, is_copy=False)
    return {
        version
        for batch in batches(runs)
        for version in writes.filter(run__in=batch).values_list("whole__uid", flat=True)
    }


def backfill_by_id(uid: str) -> Backfill:
    """Of any run, so that an ordinary one can be called a backfill. A stage's is its folder's."""
    run = run_by_id(uid)
    return backfills_of([run_by_id(str(run.parent_id)) if run.is_stage else run])[0]


def datasets_of(backfill: Backfill) -> tuple[list[Dataset], list[Dataset]]:
    """Those that it and the runs within it read, and those that they wrote."""
    read, written = set[UUID](), set[UUID]()
    for batch in batches(each.run for each in (backfill, *backfill.within)):
        read.update(Read.objects.filter(run__in=batch).values_list("dataset", flat=True))
        read.update(Edge.objects.filter(run__in=batch).values_list("source__dataset", flat=True))
        versions = Version.objects.filter(run__in=batch, is_copy=False)
        written.update(versions.values_list("dataset", flat=True))
    named = sorted(Dataset.objects.in_bulk(read | written).values(), key=lambda d: d.full_name)
    return [d for d in named if d.pk in read - written], [d for d in named if d.pk in written]


def summary(backfill: Backfill) -> str:
    run = backfill.run
    name = f"{run.job} of {run.at:%Y-%m-%d}" if run.name == run.uid else run
    if run.is_ordinary:
        return f"{name} is an ordinary run, so later runs may be compared with it."
    findings = "; ".join(_findings(backfill))
    return f"{run.kind.capitalize()} {name}: {findings}. {_cutover(backfill)}".strip()


def _findings(backfill: Backfill) -> Iterator[str]:
    report, exceptions = backfill.report, backfill.exception_count
    yield from backfill.objections[:_NAMED]
    if unnamed := len(backfill.objections[_NAMED:]):
        yield f"there are {count(unnamed, 'more objection')}"
    if report.validation != Validation.FAILED:
        yield "validation passed" if report.validation else "validation is not known"
    if report.checksums == Checksums.EQUAL:
        yield "the checksums are equal"
    elif report.checksums == Checksums.UNKNOWN:
        yield "a checksum is not known"
    if exceptions is not None:
        yield f"it left {count(exceptions, 'exception row')}"


def _cutover(backfill: Backfill) -> str:
    if not backfill.decision:
        return "No cutover is decided." if backfill.run.kind == Run.Kind.MIGRATION else ""
    decided = f"{backfill.decided_by} decided to {backfill.get_decision_display()}"
    if backfill.unforeseen:
        return f"{decided} before it was known that {some(backfill.unforeseen)}."
    return (
        f"{decided} although {some(backfill.overruled)}." if backfill.overruled else f"{decided}."
    )
