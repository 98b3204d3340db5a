"""Rows for people to read: ranked, searched, and set beside the baseline's."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.diff import ID, Status
from graphs.analysis.ids import Ids, among, union
from graphs.analysis.pairs import Pair

Cells = dict[str, str | None]
ERASED = "[erased]"
_SORTED_BY_PERIOD = 100_000  # It takes reading them all. More stay in key order.


@dataclass(frozen=True)
class Row:
    id: int
    key: list[str]
    status: Status
    value: float | None
    baseline_value: float | None
    now: list[Cells]
    """One entry for each copy of the key."""
    baseline: list[Cells]
    changed: list[str]
    is_erased: bool = False
    """In either run."""


def furthest_off_first(pair: Pair, search: str = "") -> Ids:
    """Every id, or those whose key holds each word of `search`. Then the newest period first."""
    differing = differences_ranked(pair)
    every = _matching(pair, search) if search.strip() else np.arange(pair.id_count)
    same = _newest_first(pair, every[~among(every, pair.diff.ids)])
    return np.concatenate([differing[among(differing, every)], same])


def differences_ranked(pair: Pair) -> Ids:
    """Only the ids that differ, the furthest off first."""
    value, baseline = pl.col("value"), pl.col("baseline_value")
    whole_row = pl.col("status").is_in([Status.MISSING.value, Status.EXTRA.value])
    off = ((value - baseline) / baseline).abs().fill_nan(0)
    off = pl.when(whole_row | (value.is_null() != baseline.is_null())).then(np.inf).otherwise(off)
    off = pl.when(pl.col("status") != Status.ERASED.value).then(off).otherwise(-1)
    order = off.fill_null(0), "period", ID
    ranked = pair.diff.frame.sort(order, descending=[True, True, False], nulls_last=True)
    return ranked[ID].to_numpy()


def _newest_first(pair: Pair, ids: Ids) -> Ids:
    if pair.layout.period is None or len(ids) > _SORTED_BY_PERIOD:
        return ids
    rows = pair.facts(ids).sort("period", ID, descending=[True, False], nulls_last=True)
    return rows[ID].to_numpy()


def _matching(pair: Pair, search: str) -> Ids:
    key = pl.col(frames.KEY).str.to_lowercase()
    matches = [key.str.contains(word, literal=True) for word in search.lower().split()]
    present = pair.now.stack.table.everything().filter(matches)[frames.POSITION].to_numpy()
    missing = pair.baseline.read(pair.now.absent).filter(matches)[ID].to_numpy()
    return union(pair.now.ids(present), missing)


def rows_of(pair: Pair, ids: Ids) -> list[Row]:
    """In the order given."""
    wanted = union(ids)
    keys: dict[int, str] = {}
    erased: set[int] = set()
    sides = pair.now, pair.baseline
    now, baseline = (_copies(side.read(wanted), keys, erased) for side in sides)
    rows = {
        fact[ID]: Row(
            id=fact[ID],
            key=frames.split_key(keys[fact[ID]]),
            status=Status(fact["status"]),
            value=fact["value"],
            baseline_value=fact["baseline_value"] if pair.compared else None,
            now=now.get(fact[ID], []),
            baseline=baseline.get(fact[ID], []),
            changed=frames.split_key(fact["columns"]) if fact["columns"] else [],
            is_erased=fact[ID] in erased,
        )
        for fact in pair.facts(wanted).iter_rows(named=True)
    }
    return [rows[id_] for id_ in ids.tolist()]


def _copies(rows: pl.DataFrame, keys: dict[int, str], erased: set[int]) -> dict[int, list[Cells]]:
    columns = frames.columns_of(rows)
    copies: dict[int, list[Cells]] = {}
    listed = rows.select(ID, frames.KEY, frames.seal(rows), *map(frames.field, columns))
    for id_, key, seal, *cells in listed.iter_rows():
        keys[id_] = key
        if seal:
            erased.add(id_)
            cells = [ERASED if cell is None else cell for cell in cells]
        copies.setdefault(id_, []).append(dict(zip(columns, cells, strict=True)))
    return copies


def columns_of(pair: Pair) -> list[str]:
    """Those of either run, the key first."""
    stages = pair.now_stages + pair.baseline_stages
    return list(dict.fromkeys([*pair.layout.key, *(c for stage in stages for c in stage.columns)]))


def changed_columns(facts: pl.DataFrame) -> list[str]:
    lists = filter(None, facts["columns"].unique())
    return sorted({column for joined in lists for column in frames.split_key(joined)})
