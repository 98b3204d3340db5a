"""What changed between two graphs of columns, and whether it breaks a reader."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal

from backtrail._columns.graph import Column, Graph, How, T


@dataclass(frozen=True)
class Change(Generic[T]):
    what: Literal["added", "removed", "changed"]
    target: Column[T]
    source: Column[T] | None = None
    """None where the column itself came or went, and not an edge into it."""
    before: How | None = None
    after: How | None = None
    breaking: bool = False


def diff(
    old: Graph[T], new: Graph[T], compared: Callable[[How], object] = tuple
) -> list[Change[T]]:
    """By dplyneage's rule: a loss or a change breaks if, in `old`, anything could read its column.

    The breaking come first. `compared` gives what counts of an edge.
    """
    read = {source for source, _ in old.edges}

    def is_read(column: Column[T]) -> bool:
        return column in read or column.table not in old.inner

    def changes() -> Iterator[Change[T]]:
        for (source, target), before in old.edges.items():
            after = new.edges.get((source, target))
            if after is None:
                yield Change("removed", target, source, before, breaking=is_read(target))
            elif compared(before) != compared(after):
                yield Change("changed", target, source, before, after, is_read(target))
        for source, target in new.edges.keys() - old.edges.keys():
            yield Change("added", target, source, after=new.edges[source, target])
        for column in set(old.columns) - set(new.columns):
            yield Change("removed", column, breaking=is_read(column))
        for column in set(new.columns) - set(old.columns):
            yield Change("added", column)

    return sorted(changes(), key=lambda each: (not each.breaking, each.target, each.source or ()))
