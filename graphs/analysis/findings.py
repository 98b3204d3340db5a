"""Gathers judged rows into findings, and ranks them by how much of the gap each accounts for.

The record does not hold a stage's formula, so the ranking is an estimate. The target starts with
all of the blame, and each row passes its own on in proportion to how far each parent moved it.
Where a row adds its inputs up, that is the parent's own move. Where it multiplies them, as a price
and a rate, it is that move as a fraction of its input. The row's own gap tells which.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphs.analysis.ids import Ids, Mask, Numbers, among, union
from graphs.analysis.matching import Slot
from graphs.analysis.pairs import Pair
from graphs.analysis.parents import Parents
from graphs.analysis.rules import Judgement, Kind
from graphs.analysis.walk import Visit

# A parent that changed while its value did not is blamed only where nothing else moved.
_BARELY = 1e-9
_LARGEST = 1e100  # Keeps sums and products of values finite.


@dataclass(frozen=True)
class Finding:
    pair: Pair
    kind: Kind
    keys_of: Pair
    ids: Ids
    blame: float


@dataclass(frozen=True)
class _Shifts:
    """For each link to an input, in the units of that input's value."""

    size: Numbers
    net: Numbers
    """What the parent adds to the row now, less what it added in the baseline."""
    move: Numbers
    """How far it moved in either direction. Zero unless it is a cause."""


def findings_of(judgements: Sequence[Judgement]) -> list[Finding]:
    """`judgements` come in the order of the walk. On a tie the more upstream finding is first."""
    opened: dict[Pair, Ids] = defaultdict(union, {j.visit.pair: j.visit.opened for j in judgements})
    blame = {pair: np.zeros(len(ids)) for pair, ids in opened.items()}
    blame[judgements[0].visit.pair] += 1
    findings = []
    for judgement in judgements:
        visit = judgement.visit
        own = blame[visit.pair]
        for kind, rows in judgement.rows.items():
            if rows.any():
                ids = visit.opened[rows]
                findings.append(Finding(visit.pair, kind, visit.pair, ids, own[rows].sum()))
        for source, ids in judgement.left_out.items():
            share = len(ids) / (len(ids) + len(own))
            findings.append(Finding(visit.pair, Kind.DROPPED, source, ids, own.sum() * share))

        inputs = list(zip(visit.parents, judgement.dropped_links, strict=True))
        followed = [among(p.parent, opened[p.input.pair]) for p in visit.parents]
        causes = [dropped | to for (_, dropped), to in zip(inputs, followed, strict=True)]
        moves = _moves(visit, causes)
        moved = np.zeros(len(own))
        for parents, move in zip(visit.parents, moves, strict=True):
            np.add.at(moved, parents.row, move)
        per_move = np.divide(own, moved, out=np.zeros(len(own)), where=moved > 0)

        for (parents, dropped), to, move in zip(inputs, followed, moves, strict=True):
            source, passed = parents.input.pair, move * per_move[parents.row]
            if to.any():
                at = np.searchsorted(opened[source], parents.parent[to])
                np.add.at(blame[source], at, passed[to])
            if dropped.any():
                ids = union(parents.parent[dropped])
                findings.append(
                    Finding(visit.pair, Kind.DROPPED, source, ids, passed[dropped].sum())
                )
    return sorted(findings, key=lambda finding: (-round(finding.blame, 6), finding.pair.rank))


def _moves(visit: Visit, causes: Sequence[Mask]) -> list[Numbers]:
    """For each input and link, how far the parent moved its row, in units that inputs share."""
    shifts = [(p, _shifts(p, links)) for p, links in zip(visit.parents, causes, strict=True)]
    rows = len(visit.opened)
    sizes: dict[Slot, Numbers] = defaultdict(lambda: np.zeros(rows))
    nets: dict[Slot, Numbers] = defaultdict(lambda: np.zeros(rows))
    for parents, shift in shifts:
        np.add.at(sizes[parents.input.slot], parents.row, shift.size)
        np.add.at(nets[parents.input.slot], parents.row, shift.net)
    adds = np.zeros(rows, dtype=bool)
    if len(sizes) > 1:
        adds = _adds_up(visit, np.array([*sizes.values()]), np.array([*nets.values()]))
    return [
        shift.move / np.where(adds[p.row], 1, sizes[p.input.slot][p.row]) for p, shift in shifts
    ]


def _shifts(parents: Parents, causes: Mask) -> _Shifts:
    """A row with no number, or one that is no cause and so is not read, counts as typical."""
    pair, links = parents.input.pair, len(parents.row)
    typical = np.clip(pair.stage.typical_value or 1.0, 1 / _LARGEST, _LARGEST)
    shifts = _Shifts(np.full(links, typical), np.zeros(links), np.zeros(links))
    if not causes.any():
        return shifts
    ids = union(parents.parent[causes])
    at = np.searchsorted(ids, parents.parent[causes])
    now, before = (values[at] for values in _values(pair, ids))
    size = np.nan_to_num(np.abs(np.where(np.isnan(before), now, before)), nan=typical)
    shift = np.abs(now - before)
    whole = np.isnan(shift) | (parents.lost | parents.gained)[causes]

    shifts.size[causes] = np.maximum(size, _BARELY * typical)
    shifts.move[causes] = np.maximum(np.where(whole, size, shift), _BARELY * typical)
    shifts.net[causes] = (
        np.nan_to_num(now, nan=typical) * parents.in_now[causes]
        - np.nan_to_num(before, nan=typical) * parents.in_baseline[causes]
    )
    return shifts


def _adds_up(visit: Visit, sizes: Numbers, nets: Numbers) -> Mask:
    """Which rows moved more like a sum or a mean of their inputs than like a product or ratio.

    `sizes` and `nets` have a line for each input, and a column for each row.
    """
    now, before = _values(visit.pair, visit.opened)
    gap = np.abs(np.nan_to_num(now) - np.nan_to_num(before))
    level = np.abs(np.where(np.isnan(before), now, before))
    sizes = np.maximum(sizes, 1 / _LARGEST)
    sums = _combined(nets)
    means = sums / sizes.sum(axis=0) * level
    logs = _combined(np.log(np.maximum(np.abs(1 + nets / sizes), _BARELY)))
    products = np.abs(np.expm1(np.minimum([*logs, *-logs], np.log(_LARGEST)))) * level
    as_sum, as_product = (np.abs(gaps - gap).min(axis=0) for gaps in ([*sums, *means], products))
    adds: Mask = as_sum < as_product
    return adds


def _combined(effects: Numbers) -> Numbers:
    """Their size where the other inputs pull with the largest, and where they pull against it."""
    sizes = np.abs(effects)
    together = sizes.sum(axis=0)
    return np.abs([together, 2 * sizes.max(axis=0) - together])


def _values(pair: Pair, ids: Ids) -> tuple[Numbers, Numbers]:
    """Now and in the baseline; NaN where there is no number."""
    values = pair.facts(ids).select(pl.col("value", "baseline_value").clip(-_LARGEST, _LARGEST))
    return values["value"].to_numpy(), values["baseline_value"].to_numpy()


def loss_of(findings: Sequence[Finding]) -> Finding | None:
    """The finding that lost the most rows; on a tie, the most upstream."""
    losses = [f for f in findings if f.kind in (Kind.NEVER_ARRIVED, Kind.DROPPED)]
    return min(losses, key=lambda finding: (-len(finding.ids), finding.pair.rank), default=None)
