"""Searches the stored rows for an erasure, and rewrites their blocks. Both go on after a crash."""

from contextlib import suppress
from itertools import groupby

from django.db import transaction
from django.utils import timezone

from graphs.analysis import frames
from graphs.analysis.erasure import erasable, erase, holds_any
from graphs.analysis.frames import KEY, SEAL
from graphs.analysis.ids import Ids
from graphs.analysis.record import Expired, Stage
from graphs.models import Erasure, ExceptionRow, Holding, RowBlock, RowSet
from graphs.rows import codec
from graphs.rows.cells import cells_of, pack_cells
from graphs.rows.store import StoredRecord
from graphs.selectors.erasures import exceptions_holding, row_sets_within
from graphs.selectors.holdings import BLOCKS_AT_ONCE, Search
from graphs.services.blocks import blocks_store
from graphs.services.lock import paced, record_lock
from lineage_core.batches import batches
from lineage_core.progress import Progress


def erasure_search(*, erasure: Erasure, progress: Progress) -> None:
    """Through the versions recorded since it last did. Their ids are in the order of recording."""
    later = RowSet.objects.filter(pk__gt=erasure.searched_to).order_by("pk")
    due = list(later.values_list("version__run__parent__uid", "pk", "version"))
    within = set(row_sets_within(erasure).values_list("version", flat=True))
    search, done = Search(erasure), 0
    for _, stages in groupby(due, key=lambda each: each[0]):
        record, found = StoredRecord(), dict[tuple[int, str], Holding]()
        for _, erasure.searched_to, version in stages:
            stage, done = record.stage(version), done + 1
            progress(f"Searching {stage.pipeline} / {stage.run}", done / len(due) / 2)
            with suppress(Expired):
                holdings = search.holdings(record, stage, within=version in within)
                found |= {(each.version_id, each.basis): each for each in holdings}
        if found:
            _store(erasure, search.matched, list(found.values()))
    exceptions = dict(exceptions_holding(erasure))
    if not erasure.confirmed_at:
        erasure.also = {"exception_rows": len(exceptions)}
    _store(erasure, search.matched | {*exceptions.values()}, [])


@transaction.atomic
def _store(erasure: Erasure, matched: set[str], holdings: list[Holding]) -> None:
    found = (index for index, value in enumerate(erasure.values) if value in matched)
    erasure.matched = sorted({*erasure.matched, *found})
    erasure.save(update_fields=["searched_to", "matched", "also"])
    Holding.objects.bulk_create(
        holdings,
        update_conflicts=True,
        unique_fields=["erasure", "version", "basis"],
        update_fields=["rows", "positions"],
    )


def erasure_rewrite(*, erasure: Erasure, progress: Progress) -> None:
    due = erasure.holdings.filter(basis__in=Holding.ERASES, erased_at=None)
    ids = list(due.order_by("pk").values_list("pk", flat=True))
    for done, pk in enumerate(ids):
        holding = Holding.objects.select_related("version__dataset").get(pk=pk)
        progress(f"Erasing in {holding.version}", (1 + done / len(ids)) / 2)
        with suppress(Expired):
            _rewrite(holding, erasure.secret)
        Holding.objects.filter(pk=pk).update(erased_at=timezone.now())
    # Expired rows cannot be searched, and retention may not have removed them yet.
    RowBlock.objects.filter(rows__version__run__rows_expired_at__isnull=False).delete()
    for batch in batches(dict(exceptions_holding(erasure))):
        with transaction.atomic():
            erased = ExceptionRow.objects.filter(pk__in=batch).update(cells=None)
            erasure_tally(erasure=erasure, exception_rows=erased)


def erasure_tally(*, erasure: Erasure, **counts: int) -> None:
    """Call this inside the transaction that does what is counted."""
    erasure.also |= {name: erasure.also.get(name, 0) + more for name, more in counts.items()}
    erasure.save(update_fields=["also"])


def _rewrite(holding: Holding, secret: str) -> None:
    record, positions = StoredRecord(), codec.unpack_ids(bytes(holding.positions))
    table = record.table(stage := record.stage(holding.version_id))
    if holding.cells is None:
        rows = frames.intact(table.at(positions))
        cells = rows.select(KEY, *map(frames.field, erasable(rows, stage.layout)))
        Holding.objects.filter(pk=holding.pk).update(cells=codec.pack_frame(cells))
    starts = (block.first_position for block in table.blocks if holds_any(block, positions))
    for batch in paced(starts, BLOCKS_AT_ONCE):
        _replace_blocks(stage, set(batch), positions, secret)
    if len(positions) == table.key_count:
        RowSet.objects.filter(version=stage.id).update(typical_value=None)


@record_lock()
def _replace_blocks(stage: Stage, starts: set[int], positions: Ids, secret: str) -> None:
    """They are read under the lock, since another erasure may have replaced them."""
    record = StoredRecord()
    table = record.table(record.stage(stage.id))
    for block in (block for block in table.blocks if block.first_position in starts):
        rows = erase(table.read([block]), positions, stage.layout, secret)
        fields = map(frames.field, sorted(stage.columns))
        payload = pack_cells(*cells_of(rows.select(*fields, SEAL), [rows.height]))
        list(blocks_store([payload]))
        place = RowBlock.objects.filter(rows__version=stage.id, first_position=block.first_position)
        place.update(block=payload.digest)
