"""How suspicion spreads: down the version graph and, in doubt, along what is only declared."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.reach import Link
from graphs.analysis.timeline import NEVER, Status
from graphs.analysis.versions import Evidence, Node, VersionGraph

_FOR_EVER = NEVER - timedelta(seconds=1)


class Declared(NamedTuple):
    source: UUID
    target: UUID
    job: UUID | None
    evidence: Evidence
    recorded_from: datetime | None
    """Its first recorded write. From then on there are versions to mark."""


class Spread:
    def __init__(
        self,
        graph: VersionGraph,
        declared: Callable[[Collection[UUID]], Iterable[Declared]],
        repaired: Mapping[UUID, datetime],
    ) -> None:
        """`repaired`: when a person vouched for a dataset whose writes are not recorded."""
        self._graph, self._declared, self._repaired = graph, declared, repaired
        self._unrecorded: dict[tuple[UUID, datetime], Node] = {}
        self.declarers: dict[UUID, UUID | None] = {}
        """The job said to write each dataset that was reached with no version."""

    def step(self, nodes: Sequence[Node]) -> Iterator[Link[Node]]:
        yield from self._graph.downstream(nodes)
        onward = defaultdict(list)
        for each in self._declared({node.dataset for node in nodes}):
            onward[each.source].append(each)
        arrivals = ((self._arrival(node), node) for node in nodes if node.dataset in onward)
        for since, node in sorted((since, node) for since, node in arrivals if since):
            for each in onward[node.dataset]:
                if target := self._unrecorded_target(each, since):
                    yield Link(node, target, False, each.evidence)

    def lasts(self, node: Node) -> bool | None:
        """True if a reader would now certainly meet it, False if possibly, None if not."""
        if node.during and node.during[1] < _FOR_EVER:
            return None
        if node.is_unrecorded:
            return True
        timeline = self._graph.timeline(node.dataset)
        index, end = timeline.position.get(node.id), len(timeline.writes)
        life = None if index is None else timeline.life(index)
        return life.certain == end if life and life.possible == end else None

    def last_good(self, dataset: UUID, bad: Container[UUID]) -> UUID | None:
        """The newest version as of which nothing bad is in the dataset."""
        timeline, found, spoilt_until = self._graph.timeline(dataset), None, 0
        for index, write in enumerate(timeline.writes):
            if write.id in bad and (life := timeline.life(index)):
                spoilt_until = max(spoilt_until, life.possible)
            elif write.status == Status.PUBLISHED and spoilt_until <= index:
                found = write.id
        return found

    def _arrival(self, node: Node) -> datetime | None:
        if node.during:
            return node.during[0]
        timeline = self._graph.timeline(node.dataset)
        index = timeline.position.get(node.id)
        if index is None or timeline.writes[index].status == Status.UNFINISHED:
            return None
        return timeline.time(index)

    def _unrecorded_target(self, edge: Declared, since: datetime) -> Node | None:
        repaired = self._repaired.get(edge.target, NEVER)
        until = min(edge.recorded_from or NEVER, repaired if repaired > since else NEVER)
        if until <= since:
            return None
        # One node stands for all that reach the dataset later, or its readers would repeat.
        node = Node.unrecorded(edge.target, since, until)
        node = min(node, self._unrecorded.get((edge.target, until), node))
        if until == edge.recorded_from and not any(self._graph.downstream([node])):
            return None  # It is replaced, and nothing read it.
        self._unrecorded[edge.target, until] = node
        self.declarers.setdefault(edge.target, edge.job)
        return node
