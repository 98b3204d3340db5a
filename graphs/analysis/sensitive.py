"""Where the cells of tagged columns have got to. Whatever is in doubt counts as a copy."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import NamedTuple
from uuid import UUID

from backtrail._columns.graph import How
from graphs.analysis.columns import ColumnWalk, Hop
from graphs.analysis.derivations import ColumnEdge, Derivation, is_among
from graphs.analysis.reach import Link, along, reach
from graphs.analysis.versions import Evidence, Node

FORMER = "former"
"""The evidence of a link that only old versions took."""


class Basis(StrEnum):
    """Why a column is taken to be sensitive."""

    TAGGED = "tagged"
    ORIGINAL = "original"
    COPY = "copy"
    OLD_COPY = "old_copy"
    SAME_NAME = "same_name"


class Place(NamedTuple):
    table: UUID
    column: str


class Holding(NamedTuple):
    column: str
    basis: Basis
    label: str
    via: Place | None
    """The column next to it on the way from the tag."""


class Masking(NamedTuple):
    source: Place
    target: Place
    how: How


@dataclass
class SensitiveSpread:
    holdings: dict[UUID, list[Holding]] = field(default_factory=dict)
    """Nearest to a tag first."""
    doubts: dict[UUID, UUID] = field(default_factory=dict)
    """Tables that may hold more, for want of column lineage, each with the table before it."""
    maskings: list[Masking] = field(default_factory=list)
    complete: bool = True


Hops = Callable[[Sequence[Node], bool], Iterable[Hop]]
"""Those at these nodes; upstream, if the flag is set."""


def spread_of(
    tags: Mapping[Place, str], hops: Hops, columns: Mapping[UUID, set[str]]
) -> SensitiveSpread:
    """`tags` gives labels. `columns` has, in folded case, those of each table that `hops` met."""
    crossed: list[Hop] = []

    def step(upstream: bool, nodes: Sequence[Node]) -> Iterator[Hop]:
        found = list(hops(nodes, upstream))
        crossed.extend(() if upstream else found)
        return _or_by_name(found, columns, upstream=upstream)

    up = ColumnWalk(map(_start, tags), partial(step, True), upstream=True, follows=_is_plain)
    labels = {_folded(place): label for place, label in tags.items()}
    origins = _origins(up, labels)
    starts = (_start(Place(place.table, held.column)) for place, held in origins.items())
    down = ColumnWalk(
        starts, partial(step, False), upstream=False, follows=_passes, every_link=True
    )

    spread = SensitiveSpread(complete=up.reached.complete and down.reached.complete)
    copies = dict(_copies(down, origins))
    for number in down.reached.depth:
        table, held = down.node(number).dataset, copies.get(number)
        if held and (held.basis != Basis.SAME_NAME or is_among(held.column, columns[table])):
            spread.holdings.setdefault(table, []).append(held)
        elif link := down.reached.arrivals.get(number):
            spread.doubts.setdefault(table, down.node(link.near).dataset)
        elif held and held.via:
            spread.doubts.setdefault(table, held.via.table)
    spread.maskings = _maskings(crossed, spread.holdings)
    return spread


def _passes(how: How) -> bool:
    return how.is_direct and not how.masks


def _is_plain(how: How) -> bool:
    """An edge of which nothing is told may well be a copy."""
    return not how.masks and (how.kind == "identity" or not (how.kind or how.expression))


def _or_by_name(
    hops: list[Hop], columns: Mapping[UUID, set[str]], *, upstream: bool
) -> Iterator[Hop]:
    """Adds, where column lineage is missing, uncertain edges between columns of the same name."""
    described = defaultdict[Node, set[str]](set)
    for hop in hops:
        names = hop.derivation.columns if hop.derivation else ()
        described[hop.link.near if upstream else hop.link.far].update(map(str.casefold, names))
    for hop in hops:
        near, far = hop.link[:2]
        guess, target = hop.link._replace(certain=False), near if upstream else far
        if hop.derivation and hop.is_described:
            untold = (c for c in columns[target.dataset] if not is_among(c, described[target]))
            yield from (hop, *_same_names(hop, guess, {*hop.derivation.undescribed, *untold}))
        elif near != far and upstream and columns[far.dataset]:
            yield from _same_names(hop, guess, columns[far.dataset])
        elif near != far:
            yield from (hop, Hop(guess._replace(evidence=Evidence.COPY), None, ()))
        elif not (upstream or hop.derivation):  # An update in place may move cells anywhere.
            yield hop


def _same_names(hop: Hop, guess: Link[Node], names: Collection[str]) -> Iterator[Hop]:
    source = next(iter(hop.source_names))
    if names:
        assumed = Derivation.of((ColumnEdge(source, name, name) for name in names), names)
        yield Hop(guess, assumed, hop.source_names)


def _origins(up: ColumnWalk, labels: Mapping[Place, str]) -> dict[Place, Holding]:
    """The tagged columns, and those of which they are plain copies."""
    found, known = dict[Place, Holding](), up.known
    for number, depth in known.depth.items():
        place, link = _place(up, number), known.arrivals.get(number)
        basis = Basis.ORIGINAL if number in known.certain.depth else Basis.SAME_NAME
        label = labels[_folded(_place(up, known.path(number)[0]))]
        via = _place(up, link.near) if link else None
        found[_folded(place)] = Holding(place.column, basis if depth else Basis.TAGGED, label, via)
    return found


def _copies(down: ColumnWalk, origins: Mapping[Place, Holding]) -> Iterator[tuple[int, Holding]]:
    """Each by the surest way that leads to it."""
    starts = {number: origins[_folded(_place(down, number))] for number in down.starts}
    sure = [number for number, held in starts.items() if held.basis != Basis.SAME_NAME]
    certain = [link for link in down.known.links if link.certain]
    ways = {
        Basis.COPY: reach(sure, along(link for link in certain if link.evidence != FORMER)),
        Basis.OLD_COPY: reach(sure, along(certain)),
        Basis.SAME_NAME: down.known,
    }
    for number in down.known.depth:
        basis, way = next(each for each in ways.items() if number in each[1].depth)
        if link := way.arrivals.get(number):
            label = starts[way.path(number)[0]].label
            yield number, Holding(down.name(number), basis, label, _place(down, link.near))
        else:
            yield number, starts[number]


def _maskings(hops: Iterable[Hop], holdings: Mapping[UUID, list[Holding]]) -> list[Masking]:
    """A column that the cells also reach unmasked is a copy, and no such stop."""
    held = defaultdict[UUID, set[str]](set)
    held |= {table: {h.column.casefold() for h in found} for table, found in holdings.items()}
    found = {}
    for hop in hops:
        near, far = hop.link.near.dataset, hop.link.far.dataset
        for source, before, after, how in hop.derivation.edges if hop.derivation else ():
            stops = how.masks and how.is_direct and source in hop.source_names
            if stops and is_among(before, held[near]) and not is_among(after, held[far]):
                found[Place(near, before), Place(far, after)] = how
    return [Masking(*ends, how) for ends, how in found.items()]


def _start(place: Place) -> tuple[Node, str]:
    return Node(place.table, place.table), place.column


def _place(walk: ColumnWalk, number: int) -> Place:
    return Place(walk.node(number).dataset, walk.name(number))


def _folded(place: Place) -> Place:
    return Place(place.table, place.column.casefold())
