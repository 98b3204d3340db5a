"""Finds the rows that an erasure is about, and says where their copies cannot be followed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import NamedTuple
from uuid import UUID

import polars as pl
from django.db.models import Q

from graphs import models
from graphs.analysis import frames
from graphs.analysis.erasure import copies_rows, holds_any, kept_columns
from graphs.analysis.frames import KEY, POSITION
from graphs.analysis.gaps import unrecorded
from graphs.analysis.ids import Ids, among, as_ids, union
from graphs.analysis.reach import Link, reach
from graphs.analysis.record import Edge, Stage
from graphs.models import Erasure, Holding, Read, RowSet, Version
from graphs.rows.codec import pack_ids, unpack_ids
from graphs.rows.store import StoredRecord
from graphs.selectors.erasures import row_sets_within, spellings, with_column
from lineage_core.batches import batches

Basis = Holding.Basis

BLOCKS_AT_ONCE = 50

_Keys = dict[tuple[str, ...], set[str]]
"""Those of a dataset's erased rows, by their columns. Keys that have expired have none."""


class _Way(NamedTuple):
    """What one input brings to a stage."""

    copies: Ids = as_ids()
    built: Ids = as_ids()
    is_lost: bool = False
    """It may bring copies that cannot be followed."""


class Search:
    """Give it stages upstream first. It goes on from the holdings that are stored."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure
        self._values = pl.Series(erasure.values, dtype=pl.String).implode()
        self._without: set[UUID] = set()
        """The blocks that hold no value. Runs share most, so each is read once."""
        self.matched: set[str] = set()
        self._found: dict[tuple[int, str], Ids] = defaultdict(as_ids)
        for version, basis, ids in erasure.holdings.values_list("version", "basis", "positions"):
            self._found[version, basis] = unpack_ids(bytes(ids))
        self._earlier = _erased_before(erasure)
        self._doubtful = _expired_holders(erasure)
        """The versions that may hold the cells, in rows that nobody can name."""
        self._doubtful.update(version for version, basis in self._found if basis == Basis.UNLINKED)
        self._keys: dict[UUID, _Keys] = defaultdict(lambda: defaultdict(set))
        for version in {*self._earlier, *(version for version, _ in self._found)}:
            self._note_keys(StoredRecord(), version)

    def holdings(self, record: StoredRecord, stage: Stage, *, within: bool) -> list[Holding]:
        """`within`: the column is to be looked for here. Copies are followed anywhere."""
        columns = spellings(self._erasure.column, stage.columns) if within else []
        named = self._found[stage.id, Basis.NAMED] = self._holding(record, stage, columns)
        ways = [self._along(record, edge) for edge in stage.edges]
        ways += [] if columns else self._as_read(record, stage)
        copies = self._found[stage.id, Basis.COPY] = _less(union(*(w.copies for w in ways)), named)
        built = _less(union(*(way.built for way in ways)), union(named, copies))
        self._note_keys(record, stage.id)
        found = {Basis.NAMED: named, Basis.COPY: copies, Basis.AGGREGATE: built}
        holdings = [self._of(record, stage, *each) for each in found.items() if len(each[1])]
        for edge in stage.edges:
            if len(origins := self._origins(record, edge, named)):
                holdings.append(self._of(record, record.stage(edge.source), Basis.ORIGIN, origins))
        if stage.row_count and not columns and any(way.is_lost for way in ways):
            self._doubtful.add(stage.id)
            unknown = {"basis": Basis.UNLINKED, "positions": pack_ids(as_ids())}
            holdings.append(Holding(erasure=self._erasure, version_id=stage.id, **unknown))
        return [holding for holding in holdings if holding.rows != 0]

    def _along(self, record: StoredRecord, edge: Edge) -> _Way:
        erased, is_doubtful = self._ever_erased(edge.source), edge.source in self._doubtful
        if not (len(erased) or is_doubtful):
            return _Way()
        if record.stage(edge.source).expired_at or unrecorded(record, [edge]):
            return _Way(is_lost=True)
        if copies_rows(record, edge):
            return _Way(copies=record.fed_by(edge, erased), is_lost=is_doubtful)
        return _Way(built=record.fed_by(edge, self._erased(edge.source)))

    def _as_read(self, record: StoredRecord, stage: Stage) -> Iterator[_Way]:
        """A source that names a dataset is a copy of it, and has no links: its keys must do."""
        unlinked = Q(without_rows=True) | Q(run__outputs__is_copy=True)
        reads = Read.objects.filter(unlinked, run__outputs=stage.id)
        for dataset, without_rows in reads.values_list("dataset__group", "without_rows"):
            for key, cells in self._keys.get(dataset, {}).items():
                if without_rows or key != stage.layout.key:
                    yield _Way(is_lost=True)
                    continue
                table, reused = record.table(stage), self._reused(record, dataset, stage, cells)
                yield _Way(
                    table.find_all(cells - reused), is_lost=bool(len(table.find_all(reused)))
                )

    def _reused(self, record: StoredRecord, dataset: UUID, copy: Stage, keys: set[str]) -> set[str]:
        """Those that stood for other rows when the copy was made, as row numbers would."""
        stored = RowSet.objects.filter(version__dataset__group=dataset, version__is_copy=False)
        last = stored.filter(pk__lt=copy.rank, version__run__rows_expired_at=None).last()
        if last is None:
            return set()
        table = record.table(record.stage(last.version_id))
        return set(table.at(_less(table.find_all(keys), self._ever_erased(last.version_id)))[KEY])

    def _note_keys(self, record: StoredRecord, version: int) -> None:
        if len(erased := self._ever_erased(version)):
            stage = record.stage(version)
            dataset = Version.objects.values_list("dataset__group", flat=True).get(pk=version)
            if stage.expired_at:
                self._keys[dataset][()] = set()
            else:
                self._keys[dataset][stage.layout.key].update(record.table(stage).at(erased)[KEY])

    def _ever_erased(self, version: int) -> Ids:
        """An earlier request's values are gone, but later copies of its rows can still be found."""
        return union(self._erased(version), *self._earlier.get(version, ()))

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


def _erased_before(erasure: Erasure) -> dict[int, list[Ids]]:
    """By other requests about the same column."""
    done = Holding.objects.filter(erasure__column__iexact=erasure.column, erased_at__isnull=False)
    found = defaultdict(list)
    for version, ids in done.exclude(erasure=erasure).values_list("version", "positions"):
        found[version].append(unpack_ids(bytes(ids)))
    return found


def _expired_holders(erasure: Erasure) -> set[int]:
    """The expired versions that had the column, and those built on them that expired too."""
    edges = models.Edge.objects.of_rows().filter(target__run__rows_expired_at__isnull=False)

    def step(versions: Sequence[int]) -> Iterator[Link[int]]:
        for batch in batches(versions):
            yield from starmap(Link, edges.filter(source__in=batch).values_list("source", "target"))

    reached = reach(with_column(erasure, row_sets_within(erasure, expired=True)), step)
    return {*reached.depth, *(() if reached.complete else edges.values_list("target", flat=True))}


def _less(ids: Ids, others: Ids) -> Ids:
    return ids[~among(ids, others)]
