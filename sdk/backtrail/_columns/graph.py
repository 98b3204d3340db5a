"""Column lineage as plain values. The server's derivations are made of the same."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)

DIRECT = ("aggregation", "transformation", "identity")
INDIRECT = ("join", "filter", "group_by", "sort", "window", "conditional", "indirect")
"""These pick, group or order rows, and pass on no value. The last is for one that is not told."""


class How(NamedTuple):
    """What an edge does."""

    kinds: tuple[str, ...] = ()
    """The first speaks for all. With none, the edge is direct and no more is known."""
    expression: str = ""
    rule: str = ""
    masks: bool = False

    def __str__(self) -> str:
        told = (*self.kinds, "masked" * self.masks, self.rule and f"rule {self.rule}")
        return ": ".join(filter(None, [", ".join(filter(None, told)), self.expression]))

    @property
    def kind(self) -> str:
        return self.kinds[0] if self.kinds else ""

    @property
    def is_direct(self) -> bool:
        return self.kind not in INDIRECT


class Column(NamedTuple, Generic[T]):
    table: T
    name: str


Ends = tuple[Column[T], Column[T]]
"""An edge's source, then its target."""


@dataclass(frozen=True)
class Graph(Generic[T]):
    columns: Collection[Column[T]]
    edges: Mapping[Ends[T], How]
    inner: Collection[T] = ()
    """Tables that nothing reads but what the graph shows. Any other may have readers outside."""
