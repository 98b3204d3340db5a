"""The readers in the logs, set beside the graph as it is now."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from uuid import UUID

from django.db.models import QuerySet

from graphs.analysis.names import Name
from graphs.analysis.table_names import TableNames
from graphs.models import Dataset, DismissedReader, Job, ManualFlow, Read, Readership, ReadLog
from graphs.selectors.today import dependencies
from lineage_core.batches import batches
from lineage_core.wording import count


class State(StrEnum):
    UNKNOWN = "unknown"
    AMBIGUOUS = "ambiguous"
    UNMATCHED = "unmatched"
    KNOWN = "known"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Reader:
    logged: Readership
    state: State
    datasets: list[Name]
    """Those that the table's name may mean."""

    @property
    def source(self) -> Name:
        """What a flow would start from, unless it is ambiguous."""
        return next(iter(self.datasets), Name(self.logged.namespace, self.logged.table))


def read_logs() -> QuerySet[ReadLog]:
    return ReadLog.objects.order_by("-compared_at", "-pk")


def table_names(namespaces: Collection[str] | None = None) -> dict[str, TableNames]:
    """Of these namespaces, or of all."""
    found = Dataset.objects.filter(incidental=False).values_list("namespace", "name", "group")
    groups = {namespace: dict[Name, UUID]() for namespace in namespaces or ()}
    parts = (
        [found] if namespaces is None else [found.filter(namespace__in=b) for b in batches(groups)]
    )
    for namespace, name, group in (row for part in parts for row in part):
        groups.setdefault(namespace, {})[Name(namespace, name)] = group
    return {namespace: TableNames(named) for namespace, named in groups.items()}


class Readers:
    def __init__(self, logged: Collection[Readership]) -> None:
        self._logged = logged
        self._names = table_names({each.namespace for each in logged})
        self._matches = cache(lambda namespace, table: self._names[namespace].matches(table))

    @classmethod
    def of_all_logs(cls) -> "Readers":
        return cls(list(Readership.objects.all()))

    @cached_property
    def all(self) -> list[Reader]:
        """The busiest first."""
        ranked = sorted(self._logged, key=lambda each: (-each.reads, each.reader, each.table))
        return [self._reader(each) for each in ranked]

    def matching(self, *, state: str = "", q: str = "") -> list[Reader]:
        words = q.casefold().split()
        return [
            each
            for each in self.all
            if state in ("", each.state)
            and all(w in f"{each.logged} {each.logged.namespace}".casefold() for w in words)
        ]

    @cached_property
    def counts(self) -> dict[str, int]:
        found = Counter(each.state for each in self.all)
        return {state.value: found[state] for state in State}

    @property
    def summary(self) -> str:
        if not self.all:
            return "No read log has been compared with the graph."
        unknown = self.matching(state=State.UNKNOWN)
        who, what = {e.logged.reader.casefold() for e in unknown}, {e.source for e in unknown}
        told = (
            f"The graph does not know of {count(len(who), 'reader')} of "
            f"{count(len(what), 'dataset')}."
            if unknown
            else "No unknown reader was found among the datasets that were matched."
        )
        for state, which in (
            (State.AMBIGUOUS, "several datasets"),
            (State.UNMATCHED, "no dataset"),
        ):
            if tables := {each.logged.table.casefold() for each in self.matching(state=state)}:
                verb = "matches" if len(tables) == 1 else "match"
                told += f" {count(len(tables), 'table name')} {verb} {which}."
        return told

    def _reader(self, logged: Readership) -> Reader:
        datasets, who = self._matches(logged.namespace, logged.table), logged.reader.casefold()
        if logged.flow_id:
            state = State.KNOWN
        elif logged.dismissed or (logged.namespace, who) in self._dismissed:
            state = State.DISMISSED
        elif len(datasets) != 1:
            state = State.AMBIGUOUS if datasets else State.UNMATCHED
        else:
            group = self._names[logged.namespace].group_of(datasets[0])
            state = State.KNOWN if who in self._known[group] else State.UNKNOWN
        return Reader(logged, state, datasets)

    @cached_property
    def _dismissed(self) -> set[tuple[str, str]]:
        return set(DismissedReader.objects.values_list("namespace", "reader"))

    @cached_property
    def _known(self) -> dict[UUID, set[str]]:
        groups = {
            self._names[namespace].group_of(name)
            for namespace, table in {(each.namespace, each.table) for each in self._logged}
            for name in self._matches(namespace, table)
        }
        known = defaultdict(set)
        for group, reader in (pair for batch in batches(groups) for pair in _readers_of(batch)):
            known[group].add(reader.casefold())
        return known


def _readers_of(groups: list[UUID]) -> Iterator[tuple[UUID, str]]:
    """By name: the jobs that read each, what it feeds, and those who are known to copy it."""
    reads = Read.objects.filter(dataset__group__in=groups)
    yield from reads.values_list("dataset__group", "run__job__name").distinct()
    flows = ManualFlow.objects.filter(source__group__in=groups)
    yield from flows.values_list("source__group", "owner")
    yield from flows.filter(readerships__isnull=False).values_list(
        "source__group", "readerships__reader"
    )
    onward = {each[:3] for each in dependencies(source=groups)}
    targets = Dataset.objects.only("name").in_bulk({target for _, target, _ in onward})
    jobs = Job.objects.only("name").in_bulk({job for *_, job in onward if job})
    for source, target, job in onward:
        yield source, targets[target].name
        if job:
            yield source, jobs[job].name
