"""Where an incident's walk starts. It is worked out anew each time, so late events count."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from graphs.analysis.columns import ANY
from graphs.analysis.reach import Link, reach
from graphs.analysis.timeline import NEVER, Mode, Status, Timeline, Write
from graphs.analysis.versions import Node
from graphs.models import Assertion, Dataset, Read, Run, Version
from graphs.models.versions import VersionQuerySet
from graphs.selectors.columns import column_names
from graphs.selectors.history import StoredHistory
from graphs.selectors.jobs import outputs_of
from graphs.selectors.profiles import profile_of
from graphs.selectors.today import dependencies
from graphs.selectors.versions import versions_called
from triage.models import Cause, Incident, Step

_UNDATED_REACHES_BACK = timedelta(days=1)


@dataclass(frozen=True)
class Start:
    node: Node
    at: datetime
    certain: bool
    cause: Cause

    def overlaps(self, other: "Start") -> bool:
        a, b = self.node.during, other.node.during
        in_time = not (a and b) or (a[0] <= b[1] and b[0] <= a[1] and a[2] == b[2])
        return self.node.id == other.node.id and in_time


def causes_of(incident: Incident) -> QuerySet[Cause]:
    return incident.causes.select_related(
        "dataset", "version__dataset", "run__job", "trace", "baseline"
    )


def repairs_in(incident: Incident) -> dict[UUID, datetime]:
    """When a person said of a dataset with no recorded writes that it is right again."""
    ticked = Step.objects.filter(incident=incident, broken=None)
    return {group: at for group, at in ticked.values_list("dataset__group", "ticked_at") if at}


def starts_of(causes: Iterable[Cause], repaired: Mapping[UUID, datetime] = {}) -> list[Start]:
    return [start for cause in causes for start in _Resolver(cause, repaired).starts()]


def bad_columns(incident: Incident) -> dict[UUID, set[str]]:
    """By each dataset that was reported, and stays open so that it can be repaired."""
    found: dict[UUID, set[str]] = {}
    for cause in causes_of(incident).filter(by_hand=False):
        named = [cause.dataset.group_id] if cause.dataset else []
        for group in named or [start.node.dataset for start in starts_of([cause])]:
            found.setdefault(group, set()).update(cause.columns or [ANY])
    return found


def columns_of(causes: Sequence[Cause]) -> list[str]:
    """Those to which the causes of one dataset can be narrowed."""
    assert causes[0].dataset
    profile, versions = profile_of(causes[0].dataset), [cause.version for cause in causes]
    names = (
        name for each in dict.fromkeys([*versions, None]) for name in column_names(profile, each)
    )
    return list(dict.fromkeys(names))


class _Resolver:
    def __init__(self, cause: Cause, repaired: Mapping[UUID, datetime]) -> None:
        self._cause, self._repaired = cause, repaired

    def starts(self) -> list[Start]:
        cause = self._cause
        if cause.version:
            return self._version(cause.version)
        if cause.run and cause.dataset:
            return self._tested(cause.run, cause.dataset)
        if cause.run:
            return list(self._of_run(cause.run))
        assert cause.dataset
        if cause.kind == Cause.Kind.NEWEST and cause.until:
            return self._newest(cause.dataset.group_id, cause.until)
        if cause.since:
            return self._window(cause.dataset.group_id, cause.since, cause.until)
        return self._named(cause.dataset, cause.version_name)

    def _versions(self, found: QuerySet[Version]) -> list[Start]:
        rows = found.values_list("dataset__group", "whole__uid", "written_at", "status")
        return [
            Start(Node(group, whole), at, status == Status.PUBLISHED, self._cause)
            for group, whole, at, status in rows.order_by("written_at", "uid")
        ]

    def _unrecorded(
        self, group: UUID, since: datetime, until: datetime | None, name: str = ""
    ) -> Start:
        """With no end that has come, it lasts until it is replaced or a person vouches for it."""
        if until is None or until > timezone.now():
            vouched = self._repaired.get(group, NEVER)
            vouched = max(vouched, since) if vouched > self._cause.reported_at else NEVER
            until = min(self._replaced(group, since), vouched)
        return Start(Node.unrecorded(group, since, until, name), since, True, self._cause)

    def _replaced(self, group: UUID, since: datetime) -> datetime:
        """By a write of the whole dataset, or of the interval that a bad run was to write."""
        interval = self._cause.run.interval if self._cause.run else None
        writes = StoredHistory().writes([group]).get(group, ())
        later = (w for w in writes if w.at > since and w.status == Status.PUBLISHED)
        return min((write.at for write in later if _replaces(write, interval)), default=NEVER)

    def _newest(self, group: UUID, at: datetime) -> list[Start]:
        published = _writes(group).filter(status=Status.PUBLISHED, written_at__lte=at)
        newest = self._versions(Version.objects.filter(pk__in=published.newest_first()[:1]))
        return newest or [self._unrecorded(group, at - _UNDATED_REACHES_BACK, None)]

    def _window(self, group: UUID, since: datetime, until: datetime | None) -> list[Start]:
        """The writes in it. Readers in it count too, unless a recorded version answers for them."""
        end = until or max(self._cause.reported_at, since)
        streaming = Q(run__streaming=True) & ~Q(run__finished_at__lt=since)
        within = _writes(group).filter(Q(written_at__gte=since) | streaming, written_at__lte=end)
        found = self._versions(within)
        published = [start.at for start in found if start.certain]
        if until is None:  # What was under way when it was reported is no repair.
            under_way = _writes(group).filter(run__started_at__lte=end, written_at__gt=end)
            found += (replace(start, certain=False) for start in self._versions(under_way))
        if not published:
            return [*found, self._unrecorded(group, since, until)]
        if since < published[0] and not _writes(group).filter(written_at__lt=since).exists():
            early = Read.objects.filter(dataset__group=group, run__started_at__lt=published[0])
            if early.exclude(run__finished_at__lt=since).exists():
                found.append(self._unrecorded(group, since, published[0]))
        return found

    def _named(self, dataset: Dataset, name: str) -> list[Start]:
        """A repair may reuse the name, so of later writes only the first counts."""
        written = self._versions(versions_called(dataset.full_name, name).filter(is_copy=False))
        if written:
            first = next((start for start in written if start.certain), written[0])
            return [each for each in written if each.at <= max(self._cause.reported_at, first.at)]
        naming = Read.objects.filter(dataset__group=dataset.group_id, version=name)
        found = naming.aggregate(start=Min("run__started_at"), end=Min("run__at"))
        since = found["start"] or found["end"]
        return [self._unrecorded(dataset.group_id, since, None, name)] if since else []

    def _version(self, version: Version) -> list[Start]:
        """What a bad copy was taken from may well be bad, unless a healthy run copied it too."""
        own, group = self._versions(Version.objects.filter(pk=version.pk)), version.dataset.group_id
        if not version.is_copy:
            return own
        baseline = self._cause.baseline
        twins = baseline.children.filter(job=version.run.job_id) if baseline else []
        sound = {start.node for twin in twins for start in self._read_by(twin, group)}
        copied = self._read_by(version.run, group)
        return own + [replace(start, certain=False) for start in copied if start.node not in sound]

    def _tested(self, run: Run, dataset: Dataset) -> list[Start]:
        group = dataset.group_id
        found = self._versions(_writes(group).filter(run=run)) or self._read_by(run, group)
        return found or [self._unrecorded(group, run.started_at or run.at, None)]

    def _read_by(self, run: Run, group: UUID) -> list[Start]:
        """Of many appends, the newest: it is the one that made the difference."""
        history = StoredHistory()
        timeline = Timeline(history.writes([group]).get(group, ()))
        readings = history.readings(Run.objects.filter(pk=run.pk))
        seen = [i for _, read, each in readings if read == group for i in timeline.seen_by(each)]
        published = [i for i in seen if timeline.writes[i].status == Status.PUBLISHED]
        began = run.started_at or run.at
        newest = max((i for i in published if timeline.time(i) <= began), default=-1)
        read = [timeline.writes[index].id for index in seen if index >= newest]
        return self._versions(Version.objects.filter(uid__in=read))

    def _of_run(self, run: Run) -> Iterator[Start]:
        """A parent stands for its failed children, and a test for what it tested."""
        family = reach([run.uid], _failed_children).depth
        for each in Run.objects.filter(uid__in=family).order_by("uid"):
            found = self._versions(outputs_of(each).filter(dataset__incidental=False))
            tests = each.assertions.filter(outcome=Assertion.Outcome.FAILED)
            for dataset in Dataset.objects.filter(assertions__in=tests).distinct().order_by("pk"):
                found += self._tested(each, dataset)
            if not found:  # It died before naming its outputs, so those of its job stand in.
                began = each.started_at or each.at
                usual = (self._unrecorded(g, began, None) for g in sorted(_usual_outputs(each)))
                found = [replace(start, certain=False) for start in usual]
            yield from found


def _failed_children(parents: Sequence[str]) -> Iterator[Link[str]]:
    failed = Run.objects.filter(parent__uid__in=parents, state=Run.State.FAILED, skipped=False)
    return (Link(*ends) for ends in failed.values_list("parent__uid", "uid"))


def _replaces(write: Write, interval: tuple[datetime, datetime] | None) -> bool:
    if write.mode == Mode.APPEND or write.streaming:
        return False
    is_whole = not write.partitions and bool(write.mode or not write.interval)
    return is_whole or (interval is not None and write.interval == interval)


def _writes(group: UUID) -> VersionQuerySet:
    return Version.objects.filter(dataset__group=group, is_copy=False)


def _usual_outputs(run: Run) -> set[UUID]:
    current = Version.objects.filter(
        run__job=run.job_id, is_current=True, dataset__incidental=False
    )
    declared = {each.target for each in dependencies(job=[run.job_id]) if each.declared}
    return declared | set(current.values_list("dataset__group", flat=True))
