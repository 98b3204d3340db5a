"""The walk from column to column. It rides on a walk over datasets or versions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from backtrail._columns.graph import How
from graphs.analysis.derivations import Derivation, enclosing
from graphs.analysis.names import Name
from graphs.analysis.reach import Link, Reach, along, reach
from graphs.analysis.versions import Evidence, Node

ANY = ""
"""Stands for all of a table's columns, where nothing tells which of them count."""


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


Hops = Callable[[Sequence[Node]], Iterable[Hop]]


class _Table:
    """Columns are numbered as they are met: numbers hash and sort far faster than nodes."""

    __slots__ = ("hops", "node", "numbers")

    def __init__(self, node: Node) -> None:
        self.node, self.numbers = node, dict[str, int]()
        self.hops: list[tuple[Hop, _Table]] | None = None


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
        follows: Callable[[How], bool] | None = None,
    ) -> None:
        self._hops, self._upstream, self._follows = hops, upstream, follows
        self._tables: dict[Node, _Table] = {}
        self._columns: list[tuple[_Table, str]] = []
        self._has_gaps = False
        self.starts = [self._number(self._table(node), name) for node, name in sorted(starts)]
        self.reached = reach(self.starts, self._step, depth)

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
        sure, columns = self.reached.certain.depth, self._columns
        crossed = {
            (columns[near][0], columns[far][0], certain and near in sure, why)
            for near, far, certain, why in self.reached.links
        }
        links = (Link(a.node, b.node, certain, why) for a, b, certain, why in crossed if a is not b)
        found = reach(map(self.node, self.starts), along(links))
        return replace(found, unfinished=set(map(self.node, self.reached.unfinished)))

    def has_neighbours(self, node: Node) -> bool:
        """Whether any table lies beyond this one, even if none of its columns led there."""
        return bool(self._tables[node].hops)

    def how(self, link: Link[int]) -> How | None:
        (table, near), (other, far) = self._columns[link.near], self._columns[link.far]
        for hop, _ in (each for each in table.hops or () if each[1] is other):
            for _, name, how in self._edges(hop, {near.casefold(): link.near}):
                if hop.derivation and name.casefold() == far.casefold():
                    return hop.derivation.hows[how]
        return None

    def _step(self, columns: Sequence[int]) -> Iterator[Link[int]]:
        active = defaultdict[_Table, dict[str, int]](dict)
        for column in columns:
            table, name = self._columns[column]
            active[table][name.casefold()] = column
        self._load([table for table in active if table.hops is None])
        for table, named in active.items():
            for hop, far in table.hops or ():
                yield from self._across(hop, named, far)

    def _across(self, hop: Hop, named: dict[str, int], far: _Table) -> Iterator[Link[int]]:
        number, derivation, (*_, certain, why) = self._number, hop.derivation, hop.link
        if why == Evidence.COPY:
            yield from (Link(n, number(far, self.name(n)), certain, why) for n in named.values())
            return
        if ANY in named:  # Rows may be missing, and then no column is spared.
            yield Link(named[ANY], number(far, ANY), certain, why)
        if derivation:
            follows, hows = self._follows, derivation.hows if self._follows else []
            for near, name, how in self._edges(hop, named):
                if follows is None or follows(hows[how]):
                    yield Link(near, number(far, name), certain, why)
        for near, name in self._gaps(hop, named):
            self._has_gaps = True
            yield Link(near, number(far, name), False, Evidence.NO_COLUMNS)

    def _edges(self, hop: Hop, named: dict[str, int]) -> Iterator[tuple[int, str, int]]:
        """From these columns: each with the name at its far end, and its index into `hows`."""
        inputs = hop.derivation.inputs if hop.derivation else {}
        fields = defaultdict(list)
        for name in (name for name in named if "." in name):
            for structure in enclosing(name):
                fields[structure].append(named[name])
        for source in hop.source_names:
            for near, far, how in inputs.get(source, ()):
                if self._upstream:
                    near, far = far, near
                if (name := near.casefold()) in named:
                    yield named[name], far, how
                if fields or "." in name:
                    around = (named[outer] for outer in enclosing(name) if outer in named)
                    yield from ((n, far, how) for n in (*fields.get(name, ()), *around))

    def _gaps(self, hop: Hop, named: dict[str, int]) -> Iterator[tuple[int, str]]:
        """What may depend on these columns, for all that is recorded."""
        derivation, near = hop.derivation, [n for name, n in named.items() if name != ANY]
        if not near or (derivation and derivation.content.get("adds")):  # See derivation_from.
            return
        if derivation is None or not hop.is_described:
            yield near[0], ANY
        elif not self._upstream:
            yield from ((near[0], name) for name in derivation.undescribed)
        else:
            described = {name.casefold() for name in derivation.columns}
            yield from ((n, ANY) for n in near if self.name(n).casefold() not in described)

    def _load(self, tables: list[_Table]) -> None:
        found = defaultdict(list)
        for hop in self._hops([table.node for table in tables]) if tables else ():
            found[self._tables[hop.link.near]].append(hop)
        for table in tables:
            hops = sorted(found[table], key=lambda hop: hop.link[1:])
            table.hops = [(hop, self._table(hop.link.far)) for hop in hops]

    def _table(self, node: Node) -> _Table:
        return self._tables.get(node) or self._tables.setdefault(node, _Table(node))

    def _number(self, table: _Table, name: str) -> int:
        number = table.numbers.setdefault(name.casefold(), len(self._columns))
        if number == len(self._columns):
            self._columns.append((table, name))
        return number
