"""What is known of a value, and of a relation, while a query is followed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from backtrail._columns.graph import DIRECT
from backtrail._sql.results import Masking, Origin


@dataclass(frozen=True)
class Flow:
    origins: frozenset[Origin] = frozenset()
    clock: bool = False  # It is made from the time at which the query runs.
    dice: bool = False  # It differs each time that it is worked out.
    unknown: bool = False  # It has origins besides these.
    conditions: frozenset[str] = frozenset()  # Those that read no column, as a LIMIT.
    tree: exp.Expr = field(default_factory=exp.Null, compare=False)  # Over the tables' columns.
    size: int = field(default=1, compare=False)  # Of the tree, whose branches may be shared.
    copy_of: Origin | None = None

    def indirect(self, kind: str, condition: str = "") -> "Flow":
        origins = frozenset(Origin(o.table, o.column, kind, condition) for o in self.origins)
        alone = frozenset([condition] if condition and not origins else [])
        return replace(self, origins=origins, clock=False, conditions=alone, copy_of=None)

    def through(self, kind: str, masking: Masking = "") -> "Flow":
        """A value keeps the strongest of all that was done to it."""
        origins = frozenset(
            o._replace(
                kind=min(o.kind, kind, key=DIRECT.index),
                masking="count" if "count" in (o.masking, masking) else o.masking or masking,
            )
            if o.is_direct
            else o
            for o in self.origins
        )
        return replace(self, origins=origins, copy_of=None)


UNKNOWN = Flow(unknown=True, tree=exp.Var(this="?"))


def merged(flows: Iterable[Flow], tree: exp.Expr | None = None) -> Flow:
    flows = list(flows)
    return Flow(
        frozenset[Origin]().union(*(flow.origins for flow in flows)),
        any(flow.clock for flow in flows),
        any(flow.dice for flow in flows),
        any(flow.unknown for flow in flows),
        frozenset[str]().union(*(flow.conditions for flow in flows)),
        tree or exp.Null(),
        1 + sum(flow.size for flow in flows),
    )


@dataclass(frozen=True)
class Lineage:
    names: list[str] = field(default_factory=list)
    columns: list[Flow] = field(default_factory=list)
    rows: Flow = field(default_factory=Flow)  # What decides which rows there are.
    rest: Flow | None = None  # Any column that is not named, as of a table function.
    tables: frozenset[str] = frozenset()
    label: str = ""  # Of the table or CTE that it is, once it is a source.

    @cached_property
    def named(self) -> dict[str, Flow]:
        return dict(zip(self.names, self.columns, strict=False))

    @property
    def values(self) -> list[Flow]:
        return [*self.columns, *filter(None, [self.rest])]

    def column(self, name: str) -> Flow:
        if name in self.named or not self.rest:
            return self.named.get(name, UNKNOWN)
        return self.rest
