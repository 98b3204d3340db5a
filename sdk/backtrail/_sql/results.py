"""What a capture hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from backtrail._columns.graph import DIRECT
from backtrail._sql.tables import Table

Batch = Sequence[tuple[Any, ...]]
Precision = Literal["exact", "superset"]
Masking = Literal["", "hash", "count"]


@dataclass(frozen=True)
class Rows:
    """Batches of the driver's own values. A connection streams one of these at a time."""

    columns: tuple[str, ...]
    batches: Callable[[], Iterator[Batch]]

    def __iter__(self) -> Iterator[Batch]:
        return self.batches()


class Origin(NamedTuple):
    table: Table
    column: str
    kind: str
    condition: str = ""  # In which it picks rows.
    masking: Masking = ""

    @property
    def is_direct(self) -> bool:
        return self.kind in DIRECT


@dataclass(frozen=True)
class Derivation:
    column: str
    expression: str  # Over the tables' own columns. A plain copy has none.
    origins: tuple[Origin, ...]
    picked_by: tuple[Origin, ...] = ()  # The same for every column of a query.
    conditions: tuple[str, ...] = ()  # Those on its rows that read no column.
    copy_of: Origin | None = None  # The column that it passes on unchanged.
    is_whole: bool = True  # Whether these are all of its origins.

    @property
    def told(self) -> str:
        """A condition with no edge of its own rides on those of the columns."""
        return " | ".join(filter(None, [self.expression, *self.conditions]))


@dataclass(frozen=True)
class Edge:
    """`links` has the columns `out_<key column>` and then `in_<key column of the source>`."""

    source: Table | str  # A table that was read, or the name of an intermediate stage.
    links: Rows | None
    precision: Precision | None  # None with no links.
    reason: str | None  # Why there are no links, why a superset, or what the links leave out.


@dataclass(frozen=True)
class Stage:
    name: str  # Empty for the user's stage. An intermediate's is the same in every run.
    key: tuple[str, ...]
    rows: Rows
    edges: tuple[Edge, ...]
    derivation: tuple[Derivation, ...]


@dataclass(frozen=True)
class Capture:
    stage: Stage
    parts: tuple[Stage, ...] = ()  # Shared intermediates: a subquery's result, a partition.
    reason: str | None = None  # Why the whole query fell back to edges with no links.
    unmatched: int = 0  # Keys that the query gives differently now. They have no links.

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (*self.parts, self.stage)
