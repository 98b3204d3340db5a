"""The few things that are derived from versions and also stored. Call these under the lock."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, When, Window
from django.db.models.functions import Coalesce, RowNumber

from graphs.analysis.rhythm import WRITES_AVERAGED, Rhythm
from graphs.analysis.timeline import Status
from graphs.analysis.versions import BY_PEOPLE
from graphs.models import Dataset, Declaration, Job, Run, Version
from graphs.signals import graph_changed
from lineage_core.batches import batches

DERIVATION = "derivation of "

_PUBLISHED_FIRST = Case(When(status=Status.PUBLISHED, then=0), default=1)
_ORDINARY_FIRST = Case(When(run__kind=Run.Kind.ORDINARY, then=0), default=1)


def derived_refresh(datasets: Collection[UUID]) -> None:
    """After any change to the graph, with the datasets that were written or regrouped."""
    newest = Version.objects.filter(dataset=OuterRef("pk"), is_copy=False).newest_first()
    usual = newest.order_by(_ORDINARY_FIRST, _PUBLISHED_FIRST, "-written_at", "-run__uid", "-uid")
    for batch in batches(datasets):
        touched = Dataset.objects.filter(pk__in=batch)
        touched.update(
            latest=Subquery(newest.filter(status=Status.PUBLISHED).values("pk")[:1]),
            last_attempt=Subquery(newest.values("pk")[:1]),
            usual=Subquery(usual.values("pk")[:1]),
        )
        writes = Version.objects.filter(dataset__group__in=touched.values("group"), is_copy=False)
        _attach_parts(writes)
        _choose_current(writes)
        _note_when_due(touched, writes)
    graph_changed.send(Dataset, written=datasets)


def declarations_refresh(declarers: Sequence[Job | Dataset]) -> None:
    for declarer in (each for each in declarers if "declared" in each.facts):
        job = declarer if isinstance(declarer, Job) else None
        own = Declaration.objects.filter(Q(job=job) if job else Q(job=None, target=declarer))
        own.exclude(evidence__in=BY_PEOPLE).delete()
        stated = declarer.stated
        Declaration.objects.bulk_create(
            Declaration(
                source_id=source,
                target_id=target,
                job=job,
                evidence=why,
                derivation_id=stated.get(f"{DERIVATION}{target}"),
            )
            for source, target, why in stated.get("declared", ())
        )


def _attach_parts(writes: QuerySet[Version]) -> None:
    """A stage or artifact describes the version that events give the same run or the same name."""
    alike = Version.objects.filter(from_events=True, dataset__group=OuterRef("dataset__group"))
    by_run = alike.filter(run__uid=OuterRef("run__openlineage_id")).order_by("uid")
    by_name = alike.filter(name=OuterRef("name")).order_by(_PUBLISHED_FIRST, "written_at", "uid")
    whole = Coalesce(by_run.values("uid")[:1], by_name.values("uid")[:1], "uid")
    moved = writes.filter(from_events=False).annotate(now=whole).exclude(whole=F("now"))
    for pk, now in list(moved.values_list("pk", "now")):
        Version.objects.filter(pk=pk).update(whole=now)


def _choose_current(writes: QuerySet[Version]) -> None:
    """What a backfill read must not push its job's usual inputs out of today's graph."""
    order = _PUBLISHED_FIRST, _ORDINARY_FIRST, "-written_at", "-run__uid"
    place = Window(RowNumber(), partition_by=["dataset__group", "run__job"], order_by=order)
    newest = writes.annotate(place=place).filter(place=1).values_list("run", "dataset__group")
    # A run may write one dataset under two names, and then both are current.
    current, changes = set(newest), {True: list[int](), False: list[int]()}
    candidates = writes.filter(Q(is_current=True) | Q(run__in=newest.values("run")))
    for pk, was, *identity in candidates.values_list("pk", "is_current", "run", "dataset__group"):
        if was != (tuple(identity) in current):
            changes[not was].append(pk)
    for is_current, pks in changes.items():
        for batch in batches(pks):
            Version.objects.filter(pk__in=batch).update(is_current=is_current)


def _note_when_due(touched: QuerySet[Dataset], writes: QuerySet[Version]) -> None:
    """A backfill sets no rhythm, and does not stand in for a run that is due."""
    Dataset.objects.filter(pk__in=touched.values("group")).exclude(due_at=None).update(due_at=None)
    place = Window(RowNumber(), partition_by="dataset__group", order_by="-written_at")
    ordinary = writes.filter(run__kind=Run.Kind.ORDINARY)
    published = ordinary.filter(status=Status.PUBLISHED, whole=F("uid")).annotate(place=place)
    times = defaultdict(list)
    for group, at in published.filter(place__lte=WRITES_AVERAGED).values_list(
        "dataset__group", "run__at"
    ):
        times[group].append(at)
    due = {group: Rhythm.of(each).due_at for group, each in times.items()}
    # An upsert, since bulk_update takes several times as long.
    Dataset.objects.bulk_create(
        [Dataset(id=group, group_id=group, due_at=at) for group, at in due.items() if at],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["due_at"],
    )
