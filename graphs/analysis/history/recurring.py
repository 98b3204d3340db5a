"""Keys that come every period, such as meters or currencies, and did not come in this one."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from graphs.analysis import frames
from graphs.analysis.frames import POSITION
from graphs.analysis.history import scans
from graphs.analysis.history.cube import Cube
from graphs.analysis.history.evidence import Counted, Evidence, Signal, count
from graphs.analysis.history.profile import IDENTITY, measure
from graphs.analysis.history.timeframe import SLOT, Timeframe
from graphs.analysis.history.usual import median, ratio
from graphs.analysis.ids import Mask
from graphs.analysis.record import Stage
from graphs.analysis.rules import Kind
from graphs.analysis.segments import within

_MOSTLY = 0.7
_LATELY = 3


@dataclass(frozen=True, eq=False)
class Absence(Signal):
    absent: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Each key less its period, and its position in the stage `seen_in`."""
    seen_in: str = ""
    """A run."""


def absences(
    stage: Stage, members: pl.DataFrame, columns: list[str], time: Timeframe, bar: float
) -> Absence | bool:
    """Or whether its keys recur at all. Some always leave, so it takes more than is usual."""
    members = members.with_columns(who=pl.col(IDENTITY).rank("dense").cast(pl.Int64) - 1)
    keys, size = members["who"].n_unique(), len(time.slots)
    if not members.height or members.height < 2 * keys:
        return False
    present = np.zeros((keys, size + 1), dtype=bool)
    present[members["who"].to_numpy(), members[SLOT].to_numpy()] = True
    awaited, present = _awaited(present, time), present[:, :-1]
    come = (awaited & present).sum(axis=0).astype(float)
    if not all(
        median(ratio(come, each.sum(axis=0))[:-1]) >= _MOSTLY for each in (awaited, present)
    ):
        return False

    past = members.filter(pl.col(SLOT) < size - 1)
    last_seen = past.sort(SLOT).unique("who", keep="last").sort("who")
    known = last_seen["who"].to_numpy()
    awaited, absent = awaited[known], (awaited & ~present)[known]
    cube = Cube(_cells(last_seen, columns, awaited, absent), time.schedule, columns)
    test = scans.rate(count("absent"), count("rows"))
    if found := scans.scan(cube, test, bar):
        gone, seen = (
            within(last_seen.filter(absent[:, -1]), found.segment),
            time.schedule.references[0],
        )
        rows = members.filter(pl.col(SLOT) == seen).join(gone, "who", "semi").unique("who")
        told = Kind.NEVER_ARRIVED, Evidence.RECURRING_KEYS, Counted.ABSENT, found
        rows = rows.select(IDENTITY, POSITION).sort(POSITION)
        return Absence(
            stage, *told, stage, -found.change, absent=rows, seen_in=time.slots[seen].run
        )
    return True


def _awaited(present: Mask, time: Timeframe) -> Mask:
    """A key is awaited if it came in the last two like periods, and has not been gone for long."""
    alike = time.schedule.alike
    awaited = present[:, alike[:, 0]] & (present[:, alike[:, 1]] | (alike[:, 1] < 0))
    lately = np.zeros_like(awaited)
    for back in range(1, _LATELY + 1):
        lately[:, back:] |= present[:, : -back - 1]
    # One that comes on this weekday alone has been gone since, and rightly.
    rare = present.sum(axis=1, keepdims=True) < 0.5 * len(alike)
    found: Mask = awaited & (lately | rare & (alike[:, 0] < np.arange(len(alike)) - _LATELY))
    if time.schedule.pinned:
        found[:, -1] = present[:, time.schedule.pinned].all(axis=1)
    return found


def _cells(keys: pl.DataFrame, columns: list[str], awaited: Mask, absent: Mask) -> pl.DataFrame:
    by = [frames.field(column) for column in columns if frames.field(column) in keys.columns]
    groups = keys.select(pl.struct(by).rank("dense") - 1 if by else pl.repeat(0, pl.len()))
    group, size = groups.to_series().to_numpy().astype(np.int64), awaited.shape[1]
    firsts = np.unique(group, return_index=True)[1]

    def summed(which: Mask) -> pl.Series:
        who, slot = np.nonzero(which)
        return pl.Series(
            np.bincount(group[who] * size + slot, minlength=len(firsts) * size).astype(float)
        )

    lines = {SLOT: pl.Series(np.tile(np.arange(size), len(firsts)))}
    lines |= {measure("rows"): summed(awaited), measure("absent"): summed(absent)}
    return pl.DataFrame(lines).with_columns(keys[c].gather(np.repeat(firsts, size)) for c in by)
