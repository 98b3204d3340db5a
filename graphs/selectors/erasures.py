"""Finds the rows that an erasure is about, and tells what it found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from uuid import UUID

import polars as pl
from django.db.models import Max, Q, QuerySet

from graphs.analysis import frames
from graphs.analysis.erasure import copies_rows, holds_any, kept_columns
from graphs.analysis.frames import POSITION
from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, among, as_ids, union
from graphs.analysis.record import Edge, Stage
from graphs.models import Backfill, Erasure, Holding, RowSet, Version
from graphs.rows.codec import pack_ids, unpack_ids
from graphs.rows.store import StoredRecord
from lineage_core.batches import batches
from lineage_core.errors import NotFound

Basis = Holding.Basis

BLOCKS_AT_ONCE = 50


def spellings(column: str, columns: Iterable[str]) -> list[str]:
    return [each for each in columns if each.casefold() == column.casefold()]


def row_sets_within(erasure: Erasure) -> QuerySet[RowSet]:
    """Those in which its column is looked for."""
    found = RowSet.objects.filter(version__run__rows_expired_at=None)
    if erasure.pipeline:
        found = found.filter(version__run__parent__job=erasure.pipeline)
    if erasure.dataset:
        found = found.filter(version__dataset__group=erasure.dataset.group_id)
    return found


def exceptions_holding(erasure: Erasure) -> Iterator[tuple[int, str]]:
    """The id of each exception row of a backfill that holds one of its values, and which."""
    backfills, values = Backfill.objects.all(), set(erasure.values)
    if erasure.pipeline:
        backfills = backfills.filter(run__job=erasure.pipeline)
    if erasure.dataset:
        ways = (f"run__{of}{way}" for of in ("", "children__") for way in ("reads", "outputs"))
        touching = (Q(**{f"{way}__dataset__group": erasure.dataset.group_id}) for way in ways)
        backfills = backfills.filter(Q(*touching, _connector=Q.OR)).distinct()
    for backfill in backfills:
        names, columns = backfill.report.carried([erasure.column]), backfill.exception_columns
        if places := [i for i, column in enumerate(columns) if column.casefold() in names]:
            rows = backfill.exceptions.all()
            for row, cells in rows.values_list("pk", "cells"):
                yield from ((row, cells[i]) for i in places if cells and cells[i] in values)


class Search:
    """Give it stages upstream first. It goes on from the holdings that are stored."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure
        self._values = pl.Series(erasure.values, dtype=pl.String).implode()
        self._without: set[str] = set()
        """The blocks that hold no value. Runs share most, so each is read once."""
        self.matched: set[str] = set()
        self._found: dict[tuple[int, str], Ids] = defaultdict(as_ids)
        for version, basis, ids in erasure.holdings.values_list("version", "basis", "positions"):
            self._found[version, basis] = unpack_ids(bytes(ids))

    def holdings(self, record: StoredRecord, stage: Stage, *, within: bool) -> list[Holding]:
        """`within`: the column is to be looked for here. Copies are followed anywhere."""
        columns = spellings(self._erasure.column, stage.columns) if within else []
        named = self._found[stage.id, Basis.NAMED] = self._holding(record, stage, columns)
        copies, built, is_unlinked = as_ids(), as_ids(), False
        for edge in (edge for edge in stage.edges if len(self._erased(edge.source))):
            if record.stage(edge.source).expired_at or unrecorded(record, [edge]):
                is_unlinked |= bool(stage.row_count)
            elif len(children := _less(record.fed_by(edge, self._erased(edge.source)), named)):
                if copies_rows(record, edge):
                    copies = union(copies, children)
                built = union(built, children)
        self._found[stage.id, Basis.COPY] = copies
        found = {Basis.NAMED: named, Basis.COPY: copies, Basis.AGGREGATE: _less(built, copies)}
        holdings = [self._of(record, stage, *each) for each in found.items() if len(each[1])]
        for edge in stage.edges:
            if len(origins := self._origins(record, edge, named)):
                holdings.append(self._of(record, record.stage(edge.source), Basis.ORIGIN, origins))
        if is_unlinked and not columns:
            unknown = {"basis": Basis.UNLINKED, "positions": pack_ids(as_ids())}
            holdings.append(Holding(erasure=self._erasure, version_id=stage.id, **unknown))
        return [holding for holding in holdings if holding.rows != 0]

    def _holding(self, record: StoredRecord, stage: Stage, columns: list[str]) -> Ids:
        table, found = record.table(stage), []
        unread = (block for block in table.blocks if block.digest not in self._without)
        for blocks in batches(unread if columns else (), BLOCKS_AT_ONCE):
            cells = table.read(blocks).unpivot([*map(frames.field, columns)], index=POSITION)
            cells = cells.filter(pl.col("value").is_in(self._values))
            self.matched.update(cells["value"].unique())
            found.append(positions := union(cells[POSITION].to_numpy()))
            self._without.update(b.digest for b in blocks if not holds_any(b, positions))
        return union(*found)

    def _origins(self, record: StoredRecord, edge: Edge, named: Ids) -> Ids:
        """A source may have the column under another name."""
        if not (len(named) and edge.link_count) or record.stage(edge.source).expired_at:
            return as_ids()
        parents = _less(union(record.links_from(edge, named)[1]), self._erased(edge.source))
        if not (len(parents) and copies_rows(record, edge, once=True)):
            return as_ids()
        place = edge.source, Basis.ORIGIN
        self._found[place] = union(self._found[place], parents)
        return self._found[place]

    def _erased(self, version: int) -> Ids:
        return union(*(self._found.get((version, basis), as_ids()) for basis in Holding.ERASES))

    def _of(self, record: StoredRecord, stage: Stage, basis: str, positions: Ids) -> Holding:
        """Less the rows that an earlier request has erased."""
        rows = frames.intact(record.table(stage).at(positions))
        # A key may have the values under another name. One that has a few has them by chance.
        kept = (
            frames.cell(rows, name).is_in(self._values).fill_null(False).all()
            for name in kept_columns(stage.layout)
        )
        return Holding(
            erasure=self._erasure,
            version_id=stage.id,
            basis=basis,
            rows=rows[POSITION].n_unique(),
            positions=pack_ids(union(rows[POSITION].to_numpy())),
            in_key=rows.select(pl.any_horizontal(kept)).item(),
        )


def _less(ids: Ids, others: Ids) -> Ids:
    return ids[~among(ids, others)]


def erasures() -> QuerySet[Erasure]:
    return Erasure.objects.select_related("work", "pipeline", "dataset")


def erasure_by_id(pk: UUID) -> Erasure:
    if erasure := erasures().filter(pk=pk).first():
        return erasure
    raise NotFound("There is no such erasure. A preview is discarded after a day.")


def holdings_of(erasure: Erasure) -> QuerySet[Holding]:
    """What stays comes first, since it is for a person to decide on."""
    found = erasure.holdings.select_related("version__dataset").defer("positions", "cells")
    is_erased = Q(basis__in=Holding.ERASES)
    return found.alias(is_erased=is_erased).order_by(
        "is_erased", "version__dataset__name", "-version__written_at", "pk"
    )


def erased_at(version: Version) -> datetime | None:
    """When it last lost cells."""
    rows = Holding.objects.filter(version__whole__uid=version.whole_id)
    at: datetime | None = rows.aggregate(at=Max("erased_at"))["at"]
    return at


def recorded_since(erasure: Erasure) -> int:
    """How many versions with its column it has not searched."""
    later = row_sets_within(erasure).filter(pk__gt=erasure.searched_to)
    return sum(bool(spellings(erasure.column, c)) for c in later.values_list("columns", flat=True))
