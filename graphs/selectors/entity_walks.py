"""The walk over links between entities. A node is an entity's key in the database."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

from django.db import connection
from django.db.models import Count, Max

from graphs.analysis.reach import Link, Reach, reach
from graphs.models import Entity, EntityLink
from graphs.selectors.lineage import Direction
from lineage_core import limits
from lineage_core.batches import batches
from lineage_core.planner import switched_off

_ENDS = {Direction.DOWN: ("source_id", "target_id"), Direction.UP: ("target_id", "source_id")}
_AHEAD = 1_000
_ON_A_PAGE = 2_000
_OF_A_HUB = 50
_STEPS_PAST_HUBS = 50

_LINKS_OF = """
    SELECT {near}, {far}, id FROM graphs_entitylink
    WHERE {near} IN ({nodes}) AND id <= %(as_of)s LIMIT %(rows)s
"""
# Both databases yield the starts first, and stop recursing at the limit. With `=` for BETWEEN,
# PostgreSQL would judge every node by the statistics of a hub, and read all links for each.
_LINKS_AHEAD = """
    WITH RECURSIVE ahead (node) AS (
        SELECT id FROM graphs_entity WHERE id IN ({nodes})
        UNION
        SELECT {far} FROM ahead
        JOIN graphs_entitylink ON {near} BETWEEN node AND node AND id <= %(as_of)s
    )
    SELECT node, {far}, id FROM (SELECT node FROM ahead LIMIT %(ahead)s) AS nearest
    LEFT JOIN graphs_entitylink ON {near} BETWEEN node AND node AND id <= %(as_of)s LIMIT %(rows)s
"""


class _StoredLinks:
    """A step that reads ahead, so that a chain costs a query for many levels, and not for each.

    A link's evidence is its id.
    """

    def __init__(self, direction: Direction, max_links: int, as_of: int) -> None:
        self._direction, self._max_links, self._as_of = direction, max_links, as_of
        self._read: dict[int, Sequence[Link[int]]] = {}
        self._reads_ahead = True

    def __call__(self, nodes: Sequence[int]) -> Iterator[Link[int]]:
        for batch in batches(nodes):
            unread = [node for node in batch if node not in self._read]
            if self._reads_ahead and 0 < len(unread) < _AHEAD:
                self._read_ahead(unread)
                unread = [node for node in unread if node not in self._read]
            for node in batch:
                yield from self._read.get(node, ())
            for near, far, link in self._rows(_LINKS_OF, unread) if unread else ():
                yield Link(near, far, True, str(link))

    def _read_ahead(self, nodes: list[int]) -> None:
        rows = self._rows(_LINKS_AHEAD, nodes)
        if len(rows) > self._max_links:  # Cut short, so any node's links may be incomplete.
            self._reads_ahead = False
            return
        found: dict[int, list[Link[int]]] = {near: [] for near, _, _ in rows}
        for near, far, link in rows:
            if link:
                found[near].append(Link(near, far, True, str(link)))
        self._read |= found

    def _rows(self, query: str, nodes: list[int]) -> list[tuple[int, int, int]]:
        near, far = _ENDS[self._direction]
        with connection.cursor() as cursor:
            cursor.execute(
                query.format(near=near, far=far, nodes=",".join(f"{node:d}" for node in nodes)),
                {"as_of": self._as_of, "ahead": _AHEAD, "rows": self._max_links + 1},
            )
            return list(cursor.fetchall())


def _walk(
    starts: Collection[int],
    direction: Direction,
    max_links: int,
    depth: int | None = None,
    as_of: int = limits.COUNT,
) -> Reach[int]:
    """PostgreSQL expects a walk to be vast, and would scan and compile for it."""
    with switched_off("enable_seqscan"):
        return reach(starts, _StoredLinks(direction, max_links, as_of), depth, max_links)


@dataclass(frozen=True)
class Walk:
    depths: list[tuple[int, int]]
    """Nearest first, without the start."""
    complete: bool
    as_of: int
    """The last link that it could see."""


def walk_from(
    start: Entity, direction: Direction, *, depth: int | None = None, as_of: int | None = None
) -> Walk:
    """With `as_of`, an earlier walk again: its pages neither shift nor cost a walk each."""
    newest = EntityLink.objects.aggregate(newest=Max("pk", default=0))["newest"]
    if as_of is None:
        return _walk_as_of(start.pk, direction, depth, newest)
    return _walk_again(start.pk, direction, depth, min(as_of, newest))


def _walk_as_of(start: int, direction: Direction, depth: int | None, as_of: int) -> Walk:
    reached = _walk([start], direction, limits.LINKS_PER_WALK, depth, as_of)
    return Walk(list(reached.depth.items())[1:], reached.complete, as_of)


_walk_again = lru_cache(maxsize=4)(_walk_as_of)


@dataclass(frozen=True)
class Sketch:
    """As much of a walk as a page can show."""

    reached: Reach[int]
    hubs: dict[int, int] = field(default_factory=dict)
    """Those whose newest links alone were followed, with how many neighbours each has in all."""

    @property
    def complete(self) -> bool:
        return self.reached.complete and not self.hubs


def sketch_from(starts: Collection[int], direction: Direction) -> Sketch:
    whole = _walk(starts, direction, _ON_A_PAGE)
    if whole.complete:
        return Sketch(whole)
    (near, far), hubs = _ENDS[direction], dict[int, int]()

    def past_hubs(nodes: Sequence[int]) -> Iterator[Link[int]]:
        links = EntityLink.objects.filter(**{f"{near}__in": nodes})
        sizes = links.values_list(near).annotate(
            links=Count("*"), neighbours=Count(far, distinct=True)
        )
        wide = {node: neighbours for node, _, neighbours in sizes.filter(links__gt=_OF_A_HUB)}
        hubs.update(wide)
        narrow = EntityLink.objects.filter(**{f"{near}__in": set(nodes).difference(wide)})
        newest = (EntityLink.objects.filter(**{near: hub}).order_by("-pk") for hub in wide)
        for some in (narrow, *(links[:_OF_A_HUB] for links in newest)):
            for node, beyond, link in some.values_list(near, far, "pk"):
                yield Link(node, beyond, True, str(link))

    folded = reach(starts, past_hubs, _STEPS_PAST_HUBS, _ON_A_PAGE)
    return Sketch(folded, hubs) if hubs else Sketch(whole)


def links_between(starts: Collection[int], ends: Collection[int]) -> list[tuple[int, int]]:
    """Source and target of every link on a path from a start to an end, and of some others.

    No limit cuts it short. It tries from both sides, so it costs about what the smaller one does.
    """
    for attempt in count() if starts and ends else ():
        max_links = (_AHEAD + len(starts) + len(ends)) * 4**attempt
        if (down := _walk(starts, Direction.DOWN, max_links)).complete:
            return [(link.near, link.far) for link in down.links]
        if (up := _walk(ends, Direction.UP, max_links)).complete:
            return [(link.far, link.near) for link in up.links]
    return []
