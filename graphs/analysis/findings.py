"""Gathers judged rows into findings, and ranks them by how much of the gap each accounts for.

The record does not hold a stage's formula, so the ranking is an estimate. The target starts with
all of the blame, and each row passes its own on in proportion to how far each parent moved the
total of the input that it belongs to.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphs.analysis.ids import Ids, Mask, Numbers, among, union
from graphs.analysis.pairs import Pair
from graphs.analysis.parents import Parents
from graphs.analysis.rules import Judgement, Kind

# A parent that changed while its value did not is blamed only where nothing else moved.
_BARELY = 1e-9


@dataclass(frozen=True)
class Finding:
    pair: Pair
    kind: Kind
    keys_of: Pair
    ids: Ids
    blame: float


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

        inputs = list(zip(visit.parents, judgement.dropped_links, strict=True))
        followed = [among(p.parent, opened[p.input.pair]) for p in visit.parents]
        moves = [_moves(p, dropped | to) for (p, dropped), to in zip(inputs, followed, strict=True)]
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


def _moves(parents: Parents, causes: Mask) -> Numbers:
    """For each link, how far its parent moved the row's total of that input, as a fraction."""
    moves = np.zeros(len(parents.row))
    if not causes.any():
        return moves
    pair, ids = parents.input.pair, union(parents.parent[causes])
    facts = pair.facts(ids)
    typical = pair.stage.typical_value or 1.0
    at = np.searchsorted(ids, parents.parent[causes])
    # In units of a typical row, which is also what a row with no number counts for.
    now, before = (
        (facts[name] / typical).clip(-1e12, 1e12).to_numpy()[at]
        for name in ("value", "baseline_value")
    )
    size = np.nan_to_num(np.abs(np.where(np.isnan(before), now, before)), nan=1.0)
    shift = np.abs(now - before)
    whole = np.isnan(shift) | (parents.lost | parents.gained)[causes]

    sizes = np.ones(len(parents.row))
    sizes[causes] = np.maximum(size, _BARELY)
    moves[causes] = np.maximum(np.where(whole, size, shift), _BARELY)
    totals = np.bincount(parents.row, weights=sizes)
    return moves / totals[parents.row]


def loss_of(findings: Sequence[Finding]) -> Finding | None:
    """The finding that lost the most rows; on a tie, the most upstream."""
    losses = [f for f in findings if f.kind in (Kind.NEVER_ARRIVED, Kind.DROPPED)]
    return min(losses, key=lambda finding: (-len(finding.ids), finding.pair.rank), default=None)
