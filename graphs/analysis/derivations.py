"""How the columns of one version were made from the columns of its inputs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from backtrail._columns.diff import Change, diff
from backtrail._columns.graph import DIRECT, INDIRECT, Column, Graph, How
from graphs.analysis.names import Name
from lineage_core import limits

_PRECEDENCE = {kind: rank for rank, kind in enumerate((*DIRECT, *INDIRECT))}


class ColumnEdge(NamedTuple):
    source: Name
    source_column: str
    column: str
    """Blank for a consumer or a metric that depends on the source column as a whole."""
    how: How = How()


@dataclass(slots=True)
class Edges:
    """Those from one input, as indexes: lists of small numbers load far faster than of names."""

    names: list[str]
    source_columns: list[int]
    columns: list[int]
    hows: list[int]

    def __iter__(self) -> Iterator[tuple[str, str, int]]:
        name = self.names.__getitem__
        return zip(map(name, self.source_columns), map(name, self.columns), self.hows, strict=True)

    def __len__(self) -> int:
        return len(self.hows)

    def reversed(self) -> "Edges":
        return Edges(self.names, self.columns, self.source_columns, self.hows)


class Derivation:
    """A view of the stored content, which is the same however a producer ordered or repeated it."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content
        self.columns: list[str] = content["columns"]
        """Those that it describes. One with no edge, such as a constant, comes from no column."""
        self.undescribed: list[str] = content["undescribed"]
        """The version's other columns, which may come from anything."""
        self.inputs = {
            Name(namespace, name): Edges(content["names"], *edges)
            for namespace, name, *edges in content["inputs"]
        }
        self.only_adds: bool = content["only_adds"]
        """People have declared some edges. What is left in doubt, another link tells."""

    @classmethod
    def of(
        cls,
        edges: Iterable[ColumnEdge],
        columns: Iterable[str],
        schema: Iterable[str] = (),
        *,
        only_adds: bool = False,
    ) -> "Derivation | None":
        """`columns`: those whose edges are all given. None if there are too many, or nothing."""
        given = list(islice(edges, limits.EDGES_PER_DERIVATION + 1))
        described = set(columns) - {""}
        if not (described or given) or len(given) > limits.EDGES_PER_DERIVATION:
            return None
        repeats = defaultdict(list)
        for edge in (edge for edge in given if edge.source_column):
            repeats[edge[:3]].append(edge.how)
        names, hows, inputs = dict[str, int](), dict[How, int](), defaultdict(list)
        for (source, *ends), told in sorted(repeats.items()):
            numbers = [names.setdefault(name, len(names)) for name in ends]
            inputs[source].append([*numbers, hows.setdefault(_merged(told), len(hows))])
        return cls(
            {
                "columns": sorted(described),
                "undescribed": _undescribed({*schema, *(e.column for e in given)}, described),
                "inputs": [
                    [*source, *map(list, zip(*found, strict=True))]
                    for source, found in inputs.items()
                ],
                "names": list(names),
                "hows": [[list(how.kinds), *how[1:]] for how in hows],
                "only_adds": only_adds,
            }
        )

    @cached_property
    def hows(self) -> list[How]:
        return [How(tuple(kinds), *rest) for kinds, *rest in self.content["hows"]]

    @property
    def edges(self) -> Iterator[ColumnEdge]:
        for source, edges in self.inputs.items():
            for source_column, column, how in edges:
                yield ColumnEdge(source, source_column, column, self.hows[how])

    @property
    def size(self) -> int:
        """Its edges, and as many as take the memory of the rest."""
        names = len(self.columns) + len(self.undescribed) + len(self.content["names"])
        return sum(map(len, self.inputs.values())) + 2 * names + 20 * len(self.content["hows"])

    @property
    def picks_rows(self) -> bool:
        """Whether it tells of any filter, join or grouping."""
        return any(kind in INDIRECT for how in self.hows for kind in how.kinds)

    @property
    def by_column(self) -> list[tuple[str, dict[How, list[ColumnEdge]]]]:
        """For people. What picks the rows of every column comes once, last, under no name."""
        made: dict[str, dict[How, list[ColumnEdge]]] = {name: {} for name in self.columns}
        edges = sorted(self.edges, key=lambda edge: not edge.how.is_direct)
        reach = Counter(edge[:2] for edge in edges)
        shared = dict[ColumnEdge, None]()
        for edge in edges:
            if not edge.how.is_direct and reach[edge[:2]] >= len(self.columns) > 1:
                shared[edge._replace(column="")] = None
            else:
                made.setdefault(edge.column, {}).setdefault(edge.how, []).append(edge)
        for edge in shared:
            made.setdefault("", {}).setdefault(edge.how, []).append(edge)
        return list(made.items())

    def graph(self, dataset: Name) -> Graph[Name]:
        return Graph(
            [Column(dataset, name) for name in (*self.columns, *self.undescribed)],
            {
                (Column(edge.source, edge.source_column), Column(dataset, edge.column)): edge.how
                for edge in self.edges
            },
        )

    def changes_since(self, earlier: "Derivation", dataset: Name) -> list[Change[Name]]:
        """Anyone may read a dataset, so whatever it loses or changes is breaking."""
        return diff(earlier.graph(dataset), self.graph(dataset))


def enclosing(column: str) -> Iterator[str]:
    """For `a.b.c`, the structures `a.b` and `a`."""
    while column := column.rpartition(".")[0]:
        yield column


def is_among(column: str, folded: Collection[str]) -> bool:
    """Among these names in folded case. A structure matches its fields, and they match it."""
    name = column.casefold()
    if name in folded or any(outer in folded for outer in enclosing(name)):
        return True
    return any(other.startswith(f"{name}.") for other in folded)


def _undescribed(columns: Collection[str], described: Collection[str]) -> list[str]:
    known = {name.casefold() for name in described}
    covered = known.union([""], *map(enclosing, known))
    return sorted(
        name
        for name in columns
        if name.casefold() not in covered and known.isdisjoint(enclosing(name.casefold()))
    )


def _merged(hows: Sequence[How]) -> How:
    """A column may count in several ways. It is masked only if every value that passes is."""
    if len(hows) == 1 and len(hows[0].kinds) <= 1:
        return hows[0]
    passing = [how for how in hows if how.is_direct] or hows
    kinds = {kind for how in hows for kind in how.kinds}
    if not any(how.kinds for how in passing):
        kinds = set()  # An indirect kind would then come first, and hide that a value passes.
    expressions = sorted({how.expression for how in passing} - {""})
    conditions = sorted({how.expression for how in hows} - {"", *expressions})
    return How(
        tuple(sorted(kinds, key=lambda kind: (_PRECEDENCE.get(kind, -1), kind))),
        " | ".join(expressions + conditions),
        ", ".join(sorted({how.rule for how in hows} - {""})),
        all(how.masks for how in passing),
    )
