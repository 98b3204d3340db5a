"""Where the record is too incomplete to judge a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from graphs.analysis.diff import Status
from graphs.analysis.ids import Mask, among, union
from graphs.analysis.matching import Slot
from graphs.analysis.pairs import Pair
from graphs.analysis.parents import Parents
from graphs.analysis.record import Edge, Record
from graphs.analysis.walk import Visit


class Reason(StrEnum):
    ORPHAN_ROOT = "orphan_root"
    LINKS_MISSING = "links_missing"
    BASELINE_LINKS_MISSING = "baseline_links_missing"
    ROWS_UNLINKED = "rows_unlinked"
    INPUT_ADDED = "input_added"
    INPUT_REMOVED = "input_removed"
    INPUT_WITHOUT_ROWS = "input_without_rows"
    EXPIRED = "expired"
    ERASED = "erased"
    KEY_CHANGED = "key_changed"
    VERSIONS_UNMATCHED = "versions_unmatched"
    TOO_DEEP = "too_deep"
    OTHER_RUN = "other_run"
    BEYOND_NEW_DATA = "beyond_new_data"


@dataclass(frozen=True)
class Gap:
    pair: Pair
    reason: Reason
    rows: Mask
    """Which of the visit's opened rows it concerns."""
    input: Pair | str | None = None
    """An input with no rows has only its dataset's name."""


def gaps_in(visit: Visit) -> list[Gap]:
    gaps = [gap for gap in _stage_gaps(visit) if gap.rows.any()]
    if visit.parents:
        unlinked = _unlinked(visit) & ~covered(visit, gaps)
        if unlinked.any():
            gaps.append(Gap(visit.pair, Reason.ROWS_UNLINKED, unlinked))
    return gaps


def covered(visit: Visit, gaps: Sequence[Gap]) -> Mask:
    rows = np.zeros(len(visit.opened), dtype=bool)
    for gap in gaps:
        rows |= gap.rows
    return rows


def _stage_gaps(visit: Visit) -> Iterator[Gap]:
    pair = visit.pair
    every = np.ones(len(visit.opened), dtype=bool)
    if visit.cut_short:
        yield Gap(pair, Reason.TOO_DEEP, every)
    yield Gap(pair, Reason.ERASED, pair.diff.status(visit.opened) == Status.ERASED)
    if pair.stage.is_orphan_root:
        yield Gap(pair, Reason.ORPHAN_ROOT, every)
    for dataset in pair.inputs_without_rows:
        yield Gap(pair, Reason.INPUT_WITHOUT_ROWS, every, dataset)
    if len(every) and pair.expired_input:
        yield Gap(pair, Reason.EXPIRED, every)
    for via in visit.rekeyed:
        yield Gap(pair, Reason.KEY_CHANGED, every, via.pair)
    for slot, versions in visit.by_slot.items():
        yield from _slot_gaps(visit, slot, versions)


def _slot_gaps(visit: Visit, slot: Slot, versions: Sequence[Parents]) -> Iterator[Gap]:
    pair, source = visit.pair, versions[0].input.pair
    every = np.ones(len(visit.opened), dtype=bool)
    # A run that has no edge to such a dataset may have read it all the same.
    if source.stage.dataset not in pair.inputs_without_rows:
        if pair.baseline_stages and not slot.baseline:
            yield Gap(pair, Reason.INPUT_ADDED, every, source)
        if pair.now_stages and not slot.now:
            yield Gap(pair, Reason.INPUT_REMOVED, every, source)
    if unrecorded(pair.record, slot.now):
        yield Gap(pair, Reason.LINKS_MISSING, pair.now.holds(visit.opened), source)
    if unrecorded(pair.record, slot.baseline):
        yield Gap(pair, Reason.BASELINE_LINKS_MISSING, every, source)
    if guessed := [parents for parents in versions if parents.input.guessed]:
        rows = among(np.arange(len(every)), union(*(parents.row for parents in guessed)))
        yield Gap(pair, Reason.VERSIONS_UNMATCHED, rows, guessed[0].input.pair)


def unrecorded(record: Record, edges: Sequence[Edge]) -> bool:
    """Whether an input has rows and yet no links, or a version of it was given none."""
    counts = [edge.link_count for edge in edges if record.stage(edge.source).row_count]
    return bool(counts) and (None in counts or not any(counts))


def _unlinked(visit: Visit) -> Mask:
    """Rows with no links in the run that has them: this one, or for a missing row the baseline."""
    present = visit.pair.now.holds(visit.opened)
    return ~visit.has_link(lambda p: np.where(present[p.row], p.in_now, p.in_baseline))
