"""The walk from column to column. It rides on a walk over datasets or versions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from backtrail._columns.graph import How
from graphs.analysis.derivations import Derivation, Edges, enclosing
from graphs.analysis.names import Name
from graphs.analysis.reach import Link, Reach, along, reach
from graphs.analysis.versions import Evidence, Node

ANY = ""
"""Stands for all of a table's columns, where nothing tells which of them count."""
_STAR = "*"
"""As a producer, or SQL with no schema, says the same."""


class Hop(NamedTuple):
    """A link between tables, with what is known of their columns."""

    link: Link[Node]
    derivation: Derivation | None
    """That of the downstream end."""
    source_names: Collection[Name]
    """All those of the upstream end."""

    @property
    def is_described(self) -> bool:
        """An input that no column names may still pick the rows."""
        inputs = self.derivation.inputs if self.derivation else {}
        return any(name in inputs for name in self.source_names)

    @property
    def carries_over(self) -> bool:
        """A merge or an incremental load keeps the old rows, which no column edge tells."""
        near, far = self.link[:2]
        return near.dataset == far.dataset and near != far


Hops = Callable[[Sequence[Node]], Iterable[Hop]]


class _Table:
    """Tables and columns are numbered as they are met: numbers hash and sort faster than nodes."""

    __slots__ = ("hops", "node", "number", "numbers", "settled")

    def __init__(self, node: Node, number: int) -> None:
        self.node, self.number = node, number
        self.numbers: dict[str, int] = {}
        self.hops: list[tuple[Hop, _Table]] | None = None
        self.settled: set[str] = set()
        """Those that certain links have reached."""


class _Frontier(dict[str, Sequence[int]]):
    """The columns that a level reached in one table, by any name that matches them."""

    def __init__(self, names: Mapping[str, int]) -> None:
        self.columns = {name.casefold(): column for name, column in names.items()}
        self._fields = defaultdict(list)
        if "." not in "".join(names):
            super().__init__(zip(names, zip(names.values()), strict=True))
            return
        for name, column in self.columns.items():
            for structure in enclosing(name):
                self._fields[structure].append(column)

    def __missing__(self, spelt: str) -> Sequence[int]:
        if (name := spelt.casefold()) == _STAR:
            return list(self.columns.values())
        around = [self.columns[each] for each in (name, *enclosing(name)) if each in self.columns]
        return self.setdefault(spelt, around + self._fields.get(name, []))


class ColumnWalk:
    """Names match in any letter case, and a structure matches its fields.

    Where column lineage is missing, the walk goes on as `ANY`, over links that are not certain.
    """

    def __init__(
        self,
        starts: Iterable[tuple[Node, str]],
        hops: Hops,
        *,
        upstream: bool,
        depth: int | None = None,
        enough: int | None = None,
        follows: Callable[[How], bool] | None = None,
        every_link: bool = False,
    ) -> None:
        """Unless `every_link` is set, a column that is certainly reached gains no more links."""
        self._hops, self._upstream, self._follows = hops, upstream, follows
        self._tables: dict[Node, _Table] = {}
        self._columns: list[tuple[_Table, str]] = []
        self._has_gaps = False
        self.starts = [self._number(self._table(node), name) for node, name in sorted(starts)]
        self._sure = set(self.starts)
        step = partial(self._step, thin=not every_link)
        self.reached = reach(self.starts, step, depth, enough=enough)

    def node(self, column: int) -> Node:
        return self._columns[column][0].node

    def name(self, column: int) -> str:
        return self._columns[column][1]

    @cached_property
    def known(self) -> Reach[int]:
        """The part that column edges alone lead to."""
        if not self._has_gaps:
            return self.reached
        links = (link for link in self.reached.links if link.evidence != Evidence.NO_COLUMNS)
        return reach(self.starts, along(links))

    @cached_property
    def by_table(self) -> dict[Node, list[int]]:
        """The columns reached in each, nearest first."""
        found = defaultdict(list)
        for column in self.reached.depth:
            found[self._columns[column][0]].append(column)
        return {table.node: columns for table, columns in found.items()}

    @cached_property
    def tables(self) -> Reach[Node]:
        """The same walk, as one over tables."""
        sure, table = self.reached.certain.depth, [each.number for each, _ in self._columns]
        crossed = {
            (table[near], table[far], certain and near in sure, why)
            for near, far, certain, why in self.reached.links
        }
        links = (Link(*link) for link in crossed if link[0] != link[1])
        found, nodes = reach([table[n] for n in self.starts], along(links)), list(self._tables)
        return Reach(
            {nodes[number]: depth for number, depth in found.depth.items()},
            [Link(nodes[a], nodes[b], certain, why) for a, b, certain, why in found.links],
            set(map(self.node, self.reached.unfinished)),
        )

    def has_neighbours(self, node: Node) -> bool:
        """Whether any table lies beyond this one, even if none of its columns led there."""
        return bool(self._tables[node].hops)

    def links_from(self, columns: Iterable[int]) -> Iterator[Link[int]]:
        """All of them, and not only those that explain something."""
        return self._step([c for c in columns if c not in self.reached.unfinished], thin=False)

    def how(self, link: Link[int]) -> How | None:
        (table, near), (other, far) = self._columns[link.near], self._columns[link.far]
        frontier, wanted = _Frontier({near: link.near}), (far.casefold(), far or _STAR)
        for hop in (hop for hop, beyond in table.hops or () if beyond is other):
            for before, after, how in self._edges(hop):
                if hop.derivation and after.casefold() in wanted and frontier[before]:
                    return hop.derivation.hows[how]
        return None

    def _step(self, columns: Sequence[int], *, thin: bool) -> Iterator[Link[int]]:
        active = defaultdict[_Table, dict[str, int]](dict)
        for column in columns:
            table, name = self._columns[column]
            active[table][name] = column
        self._load([table for table in active if table.hops is None])
        for table, names in active.items():
            frontier = _Frontier(names)
            for hop, far in table.hops or ():
                if hop.link.evidence != Evidence.COPY:
                    yield from self._described(hop, frontier, far, thin=thin)
                yield from self._assumed(hop, frontier.columns, far)

    def _described(
        self, hop: Hop, frontier: _Frontier, far: _Table, *, thin: bool
    ) -> list[Link[int]]:
        """One certain link is always kept, to show that the two tables are linked."""
        (*_, certain, why), sure, links = hop.link, self._sure, []
        needless: Collection[str] = ()
        for before, after, _ in self._edges(hop):
            if after not in needless:
                for near in frontier[before]:
                    column = self._number(far, after)
                    links.append(Link(near, column, certain, why))
                    if thin and certain and near in sure:
                        sure.add(column)
                        far.settled.add(after)
                        needless = far.settled
        return links

    def _assumed(self, hop: Hop, named: dict[str, int], far: _Table) -> Iterator[Link[int]]:
        """The links that no derivation tells."""
        number, (*_, certain, why) = self._number, hop.link
        if why == Evidence.COPY:
            for near in named.values():
                yield Link(near, column := number(far, self.name(near)), certain, why)
                self._sure.update([column] if certain and near in self._sure else ())
            return
        if why == Evidence.MANUAL:  # A person may copy any column, under any name.
            yield from (Link(near, number(far, ANY), False, why) for near in named.values())
            return
        if ANY in named:  # Rows may be missing, and then no column is spared.
            yield Link(named[ANY], number(far, ANY), certain, why)
        if hop.carries_over:
            yield from (Link(n, number(far, self.name(n)), False, why) for n in named.values())
        for near, name in self._gaps(hop, named):
            self._has_gaps = True
            yield Link(near, number(far, name), False, Evidence.NO_COLUMNS)

    def _edges(self, hop: Hop) -> Iterable[tuple[str, str, int]]:
        """Those to follow: the near name, the far name, and an index into `hows`."""
        if (derivation := hop.derivation) is None:
            return ()
        found = filter(None, map(derivation.inputs.get, hop.source_names))
        edges = chain.from_iterable(map(Edges.reversed, found) if self._upstream else found)
        if follows := self._follows:
            return (edge for edge in edges if follows(derivation.hows[edge[2]]))
        return edges

    def _gaps(self, hop: Hop, named: dict[str, int]) -> Iterator[tuple[int, str]]:
        """What may depend on these columns, for all that is recorded."""
        derivation, first = hop.derivation, next((named[n] for n in named if n != ANY), None)
        if first is None or (derivation and derivation.only_adds):
            return
        if derivation is None or not hop.is_described:
            yield first, ANY
        elif not self._upstream:
            yield from ((first, name) for name in derivation.undescribed)
        else:
            described = {ANY, *map(str.casefold, derivation.columns)}
            yield from ((near, ANY) for name, near in named.items() if name not in described)

    def _load(self, tables: list[_Table]) -> None:
        found = defaultdict(list)
        for hop in self._hops([table.node for table in tables]) if tables else ():
            found[self._tables[hop.link.near]].append(hop)
        for table in tables:  # In a fixed order, which the numbers then keep.
            hops = sorted(found[table], key=lambda hop: (hop.link.far.id.int, hop.link[1:]))
            table.hops = [(hop, self._table(hop.link.far)) for hop in hops]

    def _table(self, node: Node) -> _Table:
        tables = self._tables
        return tables.get(node) or tables.setdefault(node, _Table(node, len(tables)))

    def _number(self, table: _Table, name: str) -> int:
        name = ANY if name == _STAR else name
        number = table.numbers.setdefault(name.casefold(), len(self._columns))
        if number == len(self._columns):
            self._columns.append((table, name))
        return number
