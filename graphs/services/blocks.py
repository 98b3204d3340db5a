"""Stores blocks, and removes those that nothing points at. Each step is short, and may be repeated.

An import stores its blocks long before it publishes them, and skips those that it finds. It may
lose some to a clean-up meanwhile, so `run_publish` stores them again. Both hold the record's lock.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from types import MappingProxyType
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from graphs.models import Block, LinkBlock, RowBlock, RowSet
from graphs.rows import patches
from graphs.rows.codec import Payload
from graphs.rows.patches import Stored
from graphs.rows.row_blocks import blocks_at_once
from graphs.services.cleanup import ABANDONED_AFTER
from graphs.services.drafts import StageDraft
from graphs.services.lock import paced, record_lock
from lineage_core import bulk
from lineage_core.batches import batches

_WRITE_BYTES = 2 * 1024**2  # Keeps each transaction short: SQLite has one writer.
_WRITE_BLOCKS = 400
_RELEASED_AT_ONCE = 100

Bases = Mapping[UUID, UUID]
"""For some blocks, a whole one that may have most of their rows."""


def bases_for(stage: StageDraft) -> Bases:
    """Those that held the same keys in the dataset's newest version."""
    earlier = RowSet.objects.filter(version__dataset=stage.facts.writes.name.id).order_by("-pk")
    index = RowBlock.objects.filter(rows__in=earlier.values("pk")[:1]).order_by("first_position")
    found = list(index.values_list("first_key", Coalesce("block__base", "block")))
    starts = [bytes(key).decode() for key, _ in found[1:]]
    blocks = stage.blocks if found else []
    return {block.digest: found[bisect_right(starts, block.first_key)][1] for block in blocks}


def blocks_store(
    payloads: Iterable[Payload], bases: Bases = MappingProxyType({})
) -> Iterator[float]:
    """Store those that are new, yielding the fraction done. They show once a run points at them."""
    blocks = {payload.digest: payload.data for payload in payloads}
    for batch in batches(list(blocks)):
        for known in Block.objects.filter(pk__in=batch).values_list("pk", flat=True):
            del blocks[known]
    new: dict[UUID, bytes] = {}
    size = 0
    for done, (digest, data) in enumerate(blocks.items(), 1):
        new[digest], size = data, size + len(data)
        if size >= _WRITE_BYTES or len(new) >= _WRITE_BLOCKS or done == len(blocks):
            _store(new, {digest: bases[digest] for digest in new if digest in bases})
            new, size = {}, 0
            yield done / len(blocks)
    if not blocks:
        yield 1


def _store(blocks: dict[UUID, bytes], bases: Bases) -> None:
    wholes = Block.objects.filter(pk__in=set(bases.values()), base=None)
    read = {digest: bytes(data) for digest, data in wholes.values_list("pk", "data")}
    made = _patched({d: (read[base], blocks[d]) for d, base in bases.items() if base in read})
    with record_lock():
        still = set(wholes.values_list("pk", flat=True))
        bulk.insert_blobs(
            Block(digest=digest, data=made[digest], base_id=bases[digest])
            if digest in made and bases[digest] in still
            else Block(digest=digest, data=data)
            for digest, data in blocks.items()
        )


def _patched(pairs: Mapping[UUID, tuple[bytes, bytes]]) -> dict[UUID, bytes]:
    """Of each base and block, the patch, if it is worth having."""
    made: dict[UUID, bytes] = {}
    for batch in batches(pairs, blocks_at_once(columns=8)):
        found = patches.patches_on(*zip(*(pairs[digest] for digest in batch), strict=True))
        made |= {digest: patch for digest, patch in zip(batch, found, strict=True) if patch}
    return made


def blocks_release(digests: Iterable[UUID]) -> int:
    """Remove those of these that no rows or links use, however new. Returns how many."""
    removed = 0
    for batch in paced(sorted(set(digests)), _RELEASED_AT_ONCE):
        with record_lock():
            unused = set(
                Block.objects.filter(_is_unused(), pk__in=batch).values_list("pk", flat=True)
            )
            removed += Block.objects.filter(_is_unused(), base__in=unused).only("pk").delete()[0]
            _stand_alone(unused)
            removed += Block.objects.filter(pk__in=unused).only("pk").delete()[0]
    return removed


def blocks_sweep(spared: timedelta = ABANDONED_AFTER) -> int:
    """Those that a crash left. New ones are spared, to save a running import the work."""
    old = Block.objects.filter(_is_unused(), stored_at__lt=timezone.now() - spared)
    return blocks_release(old.values_list("pk", flat=True))


def _stand_alone(bases: Collection[UUID]) -> None:
    """No cell may outlive its last row. Of the patches on each, the newest becomes their base."""
    for base in Block.objects.filter(
        Exists(Block.objects.filter(base=OuterRef("pk"))), pk__in=bases
    ):
        heir, *others = on_it = list(base.patches.order_by("-stored_at", "pk"))
        whole = {b.pk: patches.whole(Stored(bytes(b.data), bytes(base.data))) for b in on_it}
        made = _patched({block.pk: (whole[heir.pk], whole[block.pk]) for block in others})
        for block in on_it:
            block.base = heir if block.pk in made else None
            block.data = made.get(block.pk, whole[block.pk])
        Block.objects.bulk_update(on_it, ["base", "data"], batch_size=_RELEASED_AT_ONCE)


def _is_unused() -> Q:
    users = (index.objects.filter(block=OuterRef("pk")) for index in (RowBlock, LinkBlock))
    return Q(*(~Exists(each) for each in users))
