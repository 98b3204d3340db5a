"""Where one row went: forward along its links, as far as they lead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from graphs.analysis import frames
from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, as_ids, union
from graphs.analysis.record import Record, Stage
from lineage_core import limits

_PLACES_LISTED = 50


@dataclass(frozen=True)
class Place:
    stage: Stage
    key: list[str]


@dataclass
class Stop:
    """A stage that read the row, or something that was built from it."""

    stage: Stage
    positions: Ids = field(default_factory=as_ids)
    """Its rows that were built from it."""
    left_out: list[Stage] = field(default_factory=list)
    """Inputs in which it was, and of whose rows that hold it this stage used none."""
    unlinked: list[Stage] = field(default_factory=list)
    """Inputs in which it was, and to which this stage recorded no links, or has none left."""


def places_of(record: Record, stages: Sequence[Stage], parts: Sequence[str]) -> list[Place]:
    """Where each row with this key first appears. Failing any, those whose key has these parts."""
    places = list(exactly(record, stages, parts)) or list(_holding(record, stages, parts))
    held = {(place.stage.id, *place.key) for place in places}
    return [
        place
        for place in places
        if not any((edge.source, *place.key) in held for edge in place.stage.edges)
    ][:_PLACES_LISTED]


def exactly(record: Record, stages: Sequence[Stage], parts: Sequence[str]) -> Iterator[Place]:
    for stage in stages:
        if len(record.table(stage).find(frames.join_key(parts))):
            yield Place(stage, list(parts))


def journey_of(record: Record, start: Place) -> tuple[list[Stop], bool]:
    """Upstream first; and whether the walk ended before its limit."""
    first = Stop(start.stage, record.table(start.stage).find(frames.join_key(start.key)))
    waiting, stops = {first.stage.id: first}, list[Stop]()
    while waiting and len(stops) < limits.STAGES_PER_JOURNEY:
        stops.append(stop := waiting.pop(min(waiting, key=lambda id_: waiting[id_].stage.rank)))
        for reader in record.readers(stop.stage) if len(stop.positions) else ():
            edge = next(edge for edge in reader.edges if edge.source == stop.stage.id)
            onward = waiting.setdefault(reader.id, Stop(reader))
            if reader.expired_at or (reader.row_count and unrecorded(record, [edge])):
                onward.unlinked.append(stop.stage)
            elif len(fed := record.fed_by(edge, stop.positions)):
                onward.positions = union(onward.positions, fed)
            else:
                onward.left_out.append(stop.stage)
    return stops, not waiting


def _holding(record: Record, stages: Sequence[Stage], parts: Sequence[str]) -> Iterator[Place]:
    cells = pl.col(frames.KEY).str.to_lowercase().str.split(frames.SEPARATOR)
    for stage in (stage for stage in stages if len(stage.layout.key) >= len(parts)):
        keys = record.table(stage).everything().select(frames.KEY)
        found = keys.filter(cells.list.contains(part.lower()) for part in parts).to_series()
        for key in found.unique(maintain_order=True).tail(_PLACES_LISTED).reverse():
            yield Place(stage, frames.split_key(key))
