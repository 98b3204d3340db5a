"""The few things that are derived from versions and also stored. Call these under the lock.

Every fold comes here, so none of it may read a dataset's whole history if that can be helped.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db.models import Case, F, JSONField, OuterRef, Q, QuerySet, Subquery, When, Window
from django.db.models.functions import Coalesce, FirstValue

from graphs.analysis.rhythm import WRITES_AVERAGED, Rhythm
from graphs.analysis.timeline import Status
from graphs.analysis.versions import BY_PEOPLE
from graphs.models import Dataset, Declaration, Job, Run, Version
from graphs.signals import graph_changed
from lineage_core import bulk
from lineage_core.batches import batches
from lineage_core.planner import switched_off

DERIVATION = "derivation of "

_PUBLISHED, _ORDINARY = Q(status=Status.PUBLISHED), Q(run__kind=Run.Kind.ORDINARY)
_PUBLISHED_FIRST = Case(When(_PUBLISHED, then=0), default=1)
_ORDINARY_FIRST = Case(When(_ORDINARY, then=0), default=1)
_SUMMARY = ("latest", "last_attempt", "usual", "due_at")


class _Items(Subquery):
    """All the values of a query's one column, which is called `item`."""

    template = "(SELECT %(gather)s(item) FROM (%(subquery)s) AS items)"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, gather="jsonb_agg")

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, gather="json_group_array")


def derived_refresh(datasets: Collection[UUID], advanced: Collection[Version] = ()) -> None:
    """After any change to the graph, with the datasets that were written or regrouped.

    Those whose only change is in `advanced` versions may be left out, which is much quicker.
    See `set_back_by` for the versions that may not be given so.
    """
    written = {*datasets, *(version.dataset_id for version in advanced)}
    group_of: dict[UUID, UUID] = {}
    for batch in batches(written):
        group_of.update(Dataset.objects.filter(pk__in=batch).values_list("pk", "group"))
    unsettled, challengers = {group_of[pk] for pk in datasets}, defaultdict(list)
    for version in advanced:
        challengers[group_of[version.dataset_id]].append(version.pk)

    for groups in batches(set(group_of.values())):
        _attach_parts(_writes_to(groups))
        _summarise(groups)
    for groups in batches(unsettled):
        _choose_current(_writes_to(groups))
    for groups in batches(challengers.keys() - unsettled):
        for some in batches(pk for group in groups for pk in challengers[group]):
            holders = _writes_to(groups).filter(is_current=True).values_list("pk", flat=True)
            _choose_current(Version.objects.filter(pk__in=[*holders, *some]))
    graph_changed.send(Dataset, written=written)


def set_back_by(versions: Iterable[Version]) -> set[UUID]:
    """Of these, about to be overwritten, the datasets where an older one may become current."""
    by_uid, found = {version.uid: version for version in versions}, set()
    for batch in batches(by_uid):
        stored = Version.objects.filter(uid__in=batch, is_current=True)
        for uid, job, status, at in stored.values_list("uid", "run__job", "status", "written_at"):
            new = by_uid[uid]
            withdrawn = status == Status.PUBLISHED and new.status != Status.PUBLISHED
            if withdrawn or new.written_at < at or new.run.job_id != job:
                found.add(new.dataset_id)
    return found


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


def _writes_to(groups: Collection[UUID]) -> QuerySet[Version]:
    return Version.objects.filter(dataset__group__in=groups, is_copy=False)


def _attach_parts(writes: QuerySet[Version]) -> None:
    """A stage or artifact describes the version that events give the same run or the same name."""
    alike = Version.objects.filter(from_events=True, dataset__group=OuterRef("dataset__group"))
    by_run = alike.filter(run__uid=OuterRef("run__openlineage_id")).order_by("uid")
    by_name = alike.filter(name=OuterRef("name")).order_by(_PUBLISHED_FIRST, "written_at", "uid")
    whole = Coalesce(by_run.values("uid")[:1], by_name.values("uid")[:1], "uid")
    moved = writes.filter(from_events=False).annotate(now=whole).exclude(whole=F("now"))
    for pk, now in list(moved.values_list("pk", "now")):
        Version.objects.filter(pk=pk).update(whole=now)


def _choose_current(contenders: QuerySet[Version]) -> None:
    """What a backfill read must not push its job's usual inputs out of today's graph."""
    order = _PUBLISHED_FIRST, _ORDINARY_FIRST, "-written_at", "-run__uid"
    # A run may write one dataset under two names, and then both are current.
    best = Window(FirstValue("run"), partition_by=["dataset__group", "run__job"], order_by=order)
    won, changes = Q(best=F("run")), defaultdict(list)
    wrong = contenders.annotate(best=best).filter(won ^ Q(is_current=True))
    for pk, was_current in wrong.values_list("pk", "is_current"):
        changes[not was_current].append(pk)
    for is_current, pks in changes.items():
        for batch in batches(pks):
            Version.objects.filter(pk__in=batch).update(is_current=is_current)


@switched_off("enable_sort")  # Expecting few versions, PostgreSQL would read all and sort them.
def _summarise(groups: Collection[UUID]) -> None:
    """A backfill sets no rhythm, and does not stand in for a run that is due."""
    own = Version.objects.filter(dataset=OuterRef("pk"), is_copy=False).newest_first()

    def newest(*conditions: Q) -> Subquery:
        return Subquery(own.filter(*conditions).values("pk")[:1])

    regular = own.writes().filter(_ORDINARY, _PUBLISHED).values(item=F("run__at"))
    members = Dataset.objects.filter(group__in=groups).values_list(
        "pk",
        "group",
        newest(_PUBLISHED),
        newest(),
        Coalesce(newest(_ORDINARY, _PUBLISHED), newest(_ORDINARY)),
        _Items(regular[:WRITES_AVERAGED]),
    )
    rows, times = [], defaultdict[UUID, list[datetime]](list)
    for pk, group, latest, last, ordinary, moments in members:
        usual = ordinary or latest or last
        rows.append(
            Dataset(id=pk, group_id=group, latest_id=latest, last_attempt_id=last, usual_id=usual)
        )
        times[group] += map(_moment, moments or ())
    for row in rows:
        row.due_at = Rhythm.of(times[row.pk]).due_at if times[row.pk] else None
    bulk.upsert(rows, fields=_SUMMARY)


def _moment(text: str) -> datetime:
    """SQLite gives no offset."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
