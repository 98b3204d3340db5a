"""The version graph, as the two steps that `reach` takes: upstream and downstream."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple, Protocol
from uuid import UUID

import numpy as np

from graphs.analysis.reach import Link
from graphs.analysis.timeline import NEVER, Mode, Reading, Span, Status, Timeline, Write

_TICK = timedelta(microseconds=1)


class Evidence(StrEnum):
    """Why an input is taken to feed an output."""

    RUN_FOLDER = "run_folder"
    EXPLICIT = "explicit_lineage"
    COLUMNS = "column_lineage"
    SAME_RUN = "same_run"
    COPY = "copy"
    DECLARED_EDGE = "declared_edge"
    DECLARED = "declared"
    MANUAL = "manual"
    NO_COLUMNS = "no_column_lineage"


BY_PEOPLE = Evidence.DECLARED, Evidence.MANUAL
"""That of the declarations which no event makes, and so none may withdraw."""


class Node(NamedTuple):
    dataset: UUID
    id: UUID
    """The version's. Where a run read a version that nobody recorded, the dataset's again."""
    during: tuple[datetime, datetime, str] | tuple[()] = ()
    """A view shows its tables as they are now, so a walk passes through it at some time: that of
    a reading, with its run, or that in which a table's version was current. Walking down, what
    nobody recorded also has its time, with the name by which readers may know it."""

    @classmethod
    def unrecorded(cls, dataset: UUID, since: datetime, until: datetime, name: str = "") -> "Node":
        return cls(dataset, dataset, (since, until, name))

    @property
    def is_unrecorded(self) -> bool:
        return self.id == self.dataset


class Feed(NamedTuple):
    """A run read a dataset to write a version."""

    dataset: UUID
    reading: Reading
    target: Node
    evidence: Evidence
    published: bool


class History(Protocol):
    """Datasets go by the id of their group of aliases."""

    def writes(self, datasets: Collection[UUID]) -> Mapping[UUID, Sequence[Write]]: ...

    def feeds_into(self, versions: Collection[UUID]) -> Iterable[Feed]: ...

    def feeds_from(self, datasets: Collection[UUID], since: datetime) -> Iterable[Feed]:
        """It may leave out a reading that had ended by then, names no version and feeds no view."""

    def edges(self, versions: Collection[UUID], *, upstream: bool) -> Iterable[Link[Node]]:
        """The links from these versions that someone stated, version to version."""


class VersionGraph:
    """Remembers what it has read, so make one for each question."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._timelines: dict[UUID, Timeline] = {}
        self._readers: dict[UUID, _Readers] = {}
        self._since = NEVER

    def upstream(self, nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        by_id = _by_id(nodes)
        feeds = list(self._history.feeds_into(by_id))
        self._load({feed.dataset for feed in feeds} | {node.dataset for node in nodes})
        yield from self._stated(by_id, upstream=True)
        for feed in feeds:
            for node in by_id[feed.target.id]:
                yield from self._sources(node, feed)

    def downstream(self, nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        datasets = {node.dataset for node in nodes}
        self._load(datasets)
        self._look_back_to(min(map(self._earliest, nodes), default=NEVER))
        self._load_readers(datasets)
        self._load_readers({f.target.dataset for d in datasets for f in self._readers[d].views})
        yield from self._stated(_by_id(nodes), upstream=False)
        for node in nodes:
            readers = self._readers[node.dataset]
            if node.is_unrecorded and node.during:
                yield from readers.links_from_unrecorded(node)
                for feed in readers.views:
                    yield from self._while_in_use(node, feed, *node.during[:2], feed.published)
            elif (index := self._timelines[node.dataset].position.get(node.id)) is not None:
                yield from readers.links(node, index)
                for feed in readers.views:
                    yield from self._into_view(node, index, feed)

    def timeline(self, dataset: UUID) -> Timeline:
        if dataset not in self._timelines:
            self._load({dataset})
        return self._timelines[dataset]

    def _stated(self, by_id: dict[UUID, list[Node]], *, upstream: bool) -> Iterator[Link[Node]]:
        for link in self._history.edges(by_id, upstream=upstream):
            yield from (link._replace(near=node) for node in by_id[link.near.id])

    def _sources(self, node: Node, feed: Feed) -> Iterator[Link[Node]]:
        timeline, reading, for_life = self._timelines[feed.dataset], feed.reading, False
        if self._is_live_view(feed):
            for_life = not node.during
            start, end, run = node.during or (*self._lifetime(node), reading.run)
            reading = reading._replace(start=start, end=end, run=run, may_see_own=False)
        known = False
        for index, certain in timeline.seen_by(reading).items():
            write = timeline.writes[index]
            published = write.status == Status.PUBLISHED
            known |= certain or (published and write.at <= reading.start)
            certain |= for_life and published and write.at > reading.start
            source = Node(feed.dataset, write.id)
            if write.mode == Mode.VIEW:
                source = self._as_read(source, reading)
            yield Link(node, source, certain and feed.published, feed.evidence)
        if not known and feed.evidence != Evidence.COPY:
            yield Link(node, Node(feed.dataset, feed.dataset), feed.published, feed.evidence)

    def _as_read(self, view: Node, reading: Reading) -> Node:
        """A reader that names no version sees through each only while that one lasts."""
        start, end = reading.start, reading.end
        if not self._timelines[view.dataset].named_by(reading):
            born, last = self._lifetime(view)
            start, end = max(start, born), min(end, last)
        return view._replace(during=(start, end, reading.run))

    def _into_view(self, node: Node, index: int, feed: Feed) -> Iterator[Link[Node]]:
        timeline = self._timelines[node.dataset]
        write, life = timeline.writes[index], timeline.life(index, feed.reading.partitions)
        if life is None or write.status == Status.UNFINISHED:
            return
        doubtful_from = timeline.time(life.certain)
        periods = [
            (write.at, doubtful_from, write.status == Status.PUBLISHED and feed.published),
            (doubtful_from, timeline.time(life.possible), False),
        ]
        for start, end, certain in periods:
            if start < end:
                yield from self._while_in_use(node, feed, start, end - _TICK, certain)

    def _while_in_use(
        self, node: Node, view: Feed, start: datetime, end: datetime, certain: bool
    ) -> Iterator[Link[Node]]:
        in_use = [self._lifetime(view.target), *self._readers[view.target.dataset].naming]
        start = max(start, min(born for born, _ in in_use))
        end = min(end, max(last for _, last in in_use))
        if node.during:
            start, end = max(start, node.during[0]), min(end, node.during[1])
        if start <= end:
            yield Link(node, view.target._replace(during=(start, end, "")), certain, view.evidence)

    def _is_live_view(self, feed: Feed) -> bool:
        """A view that names a version of its table shows that one for ever."""
        timeline = self._timelines[feed.target.dataset]
        index = timeline.position.get(feed.target.id)
        if index is None or timeline.writes[index].mode != Mode.VIEW:
            return False
        pinned = self._timelines[feed.dataset].named_by(feed.reading)
        return feed.dataset != feed.target.dataset and not pinned

    def _lifetime(self, version: Node) -> tuple[datetime, datetime]:
        """Its first and last moment."""
        timeline = self._timelines[version.dataset]
        life = timeline.life(index := timeline.position[version.id])
        assert life is not None
        return timeline.time(index), max(timeline.time(index), timeline.time(life.possible) - _TICK)

    def _earliest(self, node: Node) -> datetime:
        """A run that had ended before then can have met it only by name, or as a view."""
        if node.during:
            return node.during[0]
        timeline = self._timelines[node.dataset]
        return timeline.time(timeline.position.get(node.id, len(timeline.writes)))

    def _look_back_to(self, moment: datetime) -> None:
        """A walk down seldom goes back in time, but a stream's version dates from its start."""
        if moment < self._since:
            self._since = moment
            self._readers.clear()

    def _load(self, datasets: set[UUID]) -> None:
        if new := datasets.difference(self._timelines):
            writes = self._history.writes(new)
            self._timelines |= {dataset: Timeline(writes.get(dataset, ())) for dataset in new}

    def _load_readers(self, datasets: set[UUID]) -> None:
        new = datasets.difference(self._readers)
        feeds = list(self._history.feeds_from(new, self._since))
        self._load(new | {feed.target.dataset for feed in feeds})
        runs: dict[UUID, list[Feed]] = defaultdict(list)
        views: dict[UUID, list[Feed]] = defaultdict(list)
        for feed in feeds:
            (views if self._is_live_view(feed) else runs)[feed.dataset].append(feed)
        self._readers |= {d: _Readers(self._timelines[d], runs[d], views[d]) for d in new}


class _Readers:
    """Those of one dataset, kept so that a version need not be tried against every one."""

    def __init__(self, timeline: Timeline, runs: list[Feed], views: list[Feed]) -> None:
        self.views, self._timeline, self._runs = views, timeline, runs
        self._spans: list[tuple[Feed, Span]] = [
            (feed, span) for feed in runs for span in timeline.spans(feed.reading)
        ]
        self.naming = [
            (feed.reading.start, feed.reading.end)
            for feed in runs
            if timeline.named_by(feed.reading)
        ]
        """When runs read it by a version's name, which may be long after that was replaced."""
        self._starts = np.array([span.start for _, span in self._spans])
        self._ends = np.array([span.end for _, span in self._spans])

    def links(self, node: Node, index: int) -> Iterator[Link[Node]]:
        if not self._spans:
            return
        life = self._timeline.life(index)
        assert life is not None
        for near in np.flatnonzero((self._ends > index) & (self._starts <= life.possible)):
            feed, span = self._spans[near]
            reading = feed.reading
            certain = self._timeline.sees(reading, span, index)
            if certain is None:
                continue
            if node.during:
                start, end, _ = node.during
                # The run that replaced the table may have read it in that same instant.
                just_after = reading.start == reading.end and reading.start - end == _TICK
                if (reading.end < start or reading.start > end) and not just_after:
                    continue
                certain &= start <= reading.start <= end
            yield Link(node, feed.target, certain and feed.published, feed.evidence)

    def links_from_unrecorded(self, node: Node) -> Iterator[Link[Node]]:
        assert node.during
        start, end, name = node.during
        for feed in self._runs:
            reading = feed.reading
            in_time = reading.end >= start and reading.start <= end
            if name and reading.version:
                if reading.version == name:
                    yield Link(node, feed.target, feed.published, feed.evidence)
            elif in_time and not self._timeline.named_by(reading):
                certain = not name and reading.start >= start and feed.published
                yield Link(node, feed.target, certain, feed.evidence)


def _by_id(nodes: Iterable[Node]) -> dict[UUID, list[Node]]:
    found = defaultdict(list)
    for node in nodes:
        found[node.id].append(node)
    return found
