"""What is usual, and how far from it the present lies.

Each period is predicted from the like periods before it, just as the present is. The errors of
those predictions give the spread, so that weekends, growth and drift all count as normal life.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from graphs.analysis.ids import Numbers

MATERIAL = 0.04  # Of the target. Small segments wobble every day.
_ALIKE = 5
_RECENT = 7  # A change that most of these share is the new normal.
_MAD_TO_SD = 1.4826
_TAIL_IGNORED = 0.06  # Of the errors. They may be earlier faults.
_TAIL_TO_SD = 1.9
_WILD = 5  # In spreads.
_LEAST_SPREAD = 1.1  # In sampling errors, to which the prediction adds its own.


class Schedule:
    """Which earlier periods are like each one. The present comes last."""

    def __init__(self, phases: Sequence[Hashable], pinned: Sequence[int] = ()) -> None:
        self.size, earlier = len(phases), defaultdict[Hashable, list[int]](list)
        self.alike = np.full((self.size, _ALIKE), -1)
        for index, phase in enumerate(phases):
            before = earlier[phase][::-1][:_ALIKE]
            self.alike[index, : len(before)] = before
            earlier[phase].append(index)
        counts = (self.alike[:-1] >= 0).sum(axis=1)
        needed = next((n for n in (3, 2) if (counts >= n).sum() >= 12), 1)
        self.predicted = np.flatnonzero(counts >= needed)
        self.pinned = [i for i in pinned if phases[i] == phases[-1]] or list(pinned)

    @property
    def references(self) -> list[int]:
        return self.pinned or [int(index) for index in self.alike[-1] if index >= 0]

    def usual(self, values: Numbers) -> Numbers:
        """For each line of a table that has a column for each period."""
        return median(values[..., self.references])


@dataclass(frozen=True)
class Judged:
    expected: Numbers
    """For every period."""
    spread: Numbers
    """In sampling errors."""
    z: Numbers
    """Of the present. Zero where nothing can be said."""


def judge(values: Numbers, errors: Numbers, schedule: Schedule) -> Judged:
    """`errors`: how far each value would stray by sampling alone."""
    padded = np.concatenate([values, np.full((len(values), 1), np.nan)], axis=1)
    expected, past = median(padded[:, schedule.alike]), schedule.predicted
    missed = (values - expected)[:, past]
    known = np.maximum(np.isfinite(missed).sum(axis=1), 1)
    drift = median(missed)
    scatter = _MAD_TO_SD * median(np.abs(missed - drift[:, None]))
    expected += np.where(np.abs(drift) > 3 * scatter / np.sqrt(known), drift, 0)[:, None]
    if schedule.pinned:
        expected[:, -1] = schedule.usual(values)

    off = (values - expected) / errors
    settled = _settled(np.abs(off[:, past]))
    spread = np.fmax(_MAD_TO_SD * median(settled), _tail(settled) / _TAIL_TO_SD)
    spread = np.fmax(spread * (1 + 3 / known), _LEAST_SPREAD)
    now = off[:, -1]
    if not schedule.pinned and len(past) >= _RECENT:
        lately = np.nan_to_num(median((values - expected)[:, past[-_RECENT:]])) / errors[:, -1]
        now = now - np.clip(lately, np.minimum(now, 0), np.maximum(now, 0)) * (
            np.abs(lately) > 2 * spread
        )
    return Judged(expected, spread, np.nan_to_num(np.where(known > 1, now / spread, 0)))


def median(values: Numbers) -> Numbers:
    """Along the last axis, of those that are numbers. numpy's own is slow, and warns."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan)
    ordered, count = np.sort(values), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, -1) for at in ((count - 1) // 2, count // 2))
    middle: Numbers = (low + high)[..., 0] / 2
    return middle


def ratio(top: Numbers, bottom: Numbers) -> Numbers:
    """NaN where there is nothing to divide by."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    found: Numbers = np.divide(top, bottom, out=np.full(shape, np.nan), where=bottom != 0)
    return found


def _settled(sizes: Numbers) -> Numbers:
    """A fault that began a few periods ago must not widen the band that would show it.

    A short history cannot spare its newest errors, and leaves out only the wild ones.
    """
    older, recent = sizes[:, : -_RECENT + 1], sizes[:, -_RECENT + 1 :]
    if sizes.shape[1] >= 3 * _RECENT:
        return older
    if older.shape[1] < _ALIKE:
        return sizes
    wild = _WILD * np.fmax(_MAD_TO_SD * median(older), _LEAST_SPREAD)
    return np.concatenate([older, np.where(recent > wild[:, None], np.nan, recent)], axis=1)


def _tail(sizes: Numbers) -> Numbers:
    """The largest, bar a few."""
    if not sizes.shape[1]:
        return np.full(len(sizes), np.nan)
    count = np.isfinite(sizes).sum(axis=1, keepdims=True)
    place = np.maximum(count - 1 - np.ceil(_TAIL_IGNORED * count).astype(int) - (count < 12), 0)
    return np.take_along_axis(np.sort(sizes), place, 1)[:, 0]
