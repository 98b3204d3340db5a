"""Sets declared flows beside those that runs were seen to take.

A declared flow may skip the tables in between, so it is sought along whole paths.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.columns import ANY, ColumnWalk, Hop
from graphs.analysis.derivations import enclosing, is_among
from graphs.analysis.reach import reach
from graphs.analysis.specs import Flow, Sort
from graphs.analysis.versions import Node

_UNLISTED = "\0"  # A column that no derivation describes, which finds where lineage is missing.


class Verdict(StrEnum):
    NOT_OBSERVED = "not_observed"
    NOT_DECLARED = "not_declared"
    CANNOT_BE_CHECKED = "cannot_be_checked"
    AGREES = "agrees"


class Promise(NamedTuple):
    """A declared flow between groups of aliases."""

    source: UUID
    target: UUID
    flow: Flow
    sort: str
    spec: int


class Finding(NamedTuple):
    verdict: Verdict
    reason: str
    source: UUID
    source_field: str
    target: UUID
    target_field: str
    spec: int | None = None


class Observed:
    def __init__(
        self,
        hops: Iterable[Hop],
        written: Collection[UUID],
        schemas: Mapping[UUID, Collection[str]],
    ) -> None:
        """`hops`: all that lie upstream of the declared targets. `schemas` are case-folded."""
        self._into, self._written, self._schemas = (
            defaultdict[UUID, list[Hop]](list),
            written,
            schemas,
        )
        for hop in hops:
            self._into[hop.link.near.dataset].append(hop)
        self._ancestors, self._origins = cache(self._walk_tables), cache(self._walk_columns)

    def check(self, promise: Promise) -> Finding:
        fields = promise.flow.source_field, promise.flow.target_field
        ends = promise.source, fields[0], promise.target, fields[1]
        return Finding(*self._judge(promise), *ends, promise.spec)

    def undeclared(self, target: UUID, promises: Sequence[Promise]) -> Iterator[Finding]:
        """Inputs and values that reach a target, and lie on the way from nothing declared."""
        for hop in (hop for hop in self._into[target] if hop.link.far.dataset != target):
            source = hop.link.far.dataset
            behind = {source} | self._ancestors(source, target)
            passing = [promise for promise in promises if promise.source in behind]
            if not passing:
                reason = "Runs read this input, and nothing declares it."
                yield Finding(Verdict.NOT_DECLARED, reason, source, ANY, target, ANY)
            elif all(promise.flow.source_field for promise in passing):
                yield from self._undeclared_columns(hop, passing)

    def _judge(self, promise: Promise) -> tuple[Verdict, str]:
        source, target, flow = promise[:3]
        verdict, reason = self._seek(promise)
        if verdict == Verdict.AGREES:
            return verdict, reason
        ends = ("source", source, flow.source_field), ("target", target, flow.target_field)
        for end, table, field in ends:
            if field and table in self._schemas and not is_among(field, self._schemas[table]):
                return Verdict.NOT_OBSERVED, f"The schema of the {end} has no such field."
        if target in self._written:
            return verdict, reason
        # Services and metrics seldom report runs, whereas a mapping speaks of a pipeline.
        verdict = verdict if promise.sort == Sort.MAPPING else Verdict.CANNOT_BE_CHECKED
        return verdict, "No recorded run writes the target."

    def _seek(self, promise: Promise) -> tuple[Verdict, str]:
        source, target, flow = promise[:3]
        within = source == target and flow.source_field
        if not within and source not in self._ancestors(target, None):
            return Verdict.NOT_OBSERVED, "The target's newest runs draw nothing from this source."
        if not flow.source_field:
            return Verdict.AGREES, "Runs take this path."
        values_only = bool(flow.target_field) and flow.how.is_direct
        origins = self._origins(target, flow.target_field.casefold(), values_only, None)
        if is_among(flow.source_field, origins[source]):
            return Verdict.AGREES, "Column lineage takes this path."
        if ANY in origins[source] or within:
            return Verdict.CANNOT_BE_CHECKED, "Column lineage is missing on the way."
        return Verdict.NOT_OBSERVED, "The tables are linked, but column lineage has no such path."

    def _undeclared_columns(self, hop: Hop, promises: list[Promise]) -> Iterator[Finding]:
        """Joins and filters count for every column, and nobody maps them so."""
        source, target = hop.link.far.dataset, hop.link.near.dataset
        into = defaultdict(list)
        for promise in promises:
            into[promise.flow.target_field.casefold()].append(promise)
        for edge in hop.derivation.edges if hop.derivation else ():
            if edge.source in hop.source_names and edge.how.is_direct:
                column = edge.column.casefold()
                said = [p for name in (column, *enclosing(column), ANY) for p in into[name]]
                if not any(self._explains(each, source, edge.source_column) for each in said):
                    reason = "Column lineage has this edge, and nothing declares it."
                    ends = source, edge.source_column, target, edge.column
                    yield Finding(Verdict.NOT_DECLARED, reason, *ends)

    def _explains(self, promise: Promise, table: UUID, column: str) -> bool:
        """Where it only may, its own finding says that it cannot be checked."""
        if promise.source == table:
            return is_among(promise.flow.source_field, {column.casefold()})
        origins = self._origins(table, column.casefold(), False, promise.target)[promise.source]
        return ANY in origins or is_among(promise.flow.source_field, origins)

    def _hops(self, nodes: Sequence[Node], without: UUID | None) -> Iterator[Hop]:
        hops = (hop for node in nodes for hop in self._into[node.dataset])
        return (hop for hop in hops if hop.link.far.dataset != without)

    def _walk_tables(self, start: UUID, without: UUID | None) -> set[UUID]:
        found = reach([Node(start, start)], lambda at: (h.link for h in self._hops(at, without)))
        return {link.far.dataset for link in found.links}

    def _walk_columns(
        self, table: UUID, column: str, values_only: bool, without: UUID | None
    ) -> dict[UUID, set[str]]:
        """By table, the columns that this one comes from, with `ANY` where that is not known."""
        made = (hop.derivation for hop in self._into[table] if hop.derivation)
        columns = {column} if column else {n for d in made for n in (*d.columns, *d.undescribed)}
        walk = ColumnWalk(
            [(Node(table, table), name) for name in columns or [_UNLISTED]],
            lambda nodes: self._hops(nodes, without),
            upstream=True,
            follows=(lambda how: how.is_direct) if values_only else None,
        )
        found = defaultdict(set)
        for link in walk.reached.links:
            found[walk.node(link.far).dataset].add(walk.name(link.far).casefold())
        return found
