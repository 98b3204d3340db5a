"""Tries one measure in every segment, and finds the segment that best describes what is unusual."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from graphs.analysis.history.cube import Cube, Segments
from graphs.analysis.history.profile import measure
from graphs.analysis.history.usual import Schedule, judge, median, ratio
from graphs.analysis.ids import Numbers
from graphs.analysis.segments import Segment

_PROMISING, _REFINED = 2.5, 3
_PLAINLY = 3.5  # In spreads.
_PER_COLUMN = 0.94  # A longer description must fit this much better.
_HARDLY_EVER = 0.1  # Of the periods. Those may be earlier faults.
_LEAST_ERROR = 0.005  # Of a level. A formula that is exact in history has none of its own.


@dataclass(frozen=True)
class Scores:
    """One of each for every segment."""

    z: Numbers
    fit: Numbers
    """How well it describes the change: much of it, and few other rows."""
    change: Numbers
    """As a signed fraction of the segment's rows, or of its level."""
    shown: Numbers
    """What a person would count, in every period."""
    usual: Numbers
    """That count, had the present been usual."""


@dataclass(frozen=True)
class Anomaly:
    segment: Segment
    z: float
    change: float
    shown: Numbers
    usual: float


Test = Callable[[Segments], Scores]
Count = Callable[[Segments], Numbers]


def scan(cube: Cube, test: Test, bar: float, but: Collection[str] = ()) -> Anomaly | None:
    """Only the best columns are tried in pairs: what matters in a pair shows in its parts."""
    singles = cube.segments(but)
    tried = [(singles, scores := test(singles))]
    promising = [i for i in np.argsort(-scores.fit) if i and abs(scores.z[i]) >= _PROMISING]
    if promising:
        pairs = cube.refined((singles.all[index] for index in promising[:_REFINED]), but)
        tried.append((pairs, test(pairs)))
    candidates = [
        (found.fit[i] * _PER_COLUMN ** len(segments.all[i]), segments.all[i], found, i)
        for segments, found in tried
        for i in np.flatnonzero(np.abs(found.z) >= _PROMISING)
    ]
    unusual = [each for each in candidates if abs(each[2].z[each[3]]) >= bar]
    if not unusual:
        return None
    # What is plainly unusual may be part of something larger that only just shows.
    _, plain, found, at = max(unusual, key=lambda each: each[0])
    wider = (
        each
        for each in candidates
        if each[1].items() <= plain.items()
        and each[2].z[each[3]] * found.z[at] >= 0.7 * bar * abs(found.z[at])
    )
    _, segment, found, at = max(wider, key=lambda each: each[0])
    return Anomaly(segment, found.z[at], found.change[at], found.shown[at], found.usual[at])


def rate(hits: Count, tries: Count, direction: int = 1) -> Test:
    """What hardly ever happens is unusual even once."""

    def test(segments: Segments) -> Scores:
        top, bottom, schedule = hits(segments), tries(segments), segments.schedule
        z = _z_of_rate(top, bottom, schedule)
        usual = schedule.usual(ratio(top, bottom)) * bottom[:, -1]
        excess = np.nan_to_num(top[:, -1] - usual)
        if np.mean(top[0, :-1] > 0) <= _HARDLY_EVER:
            z = np.where(excess > 0, np.maximum(z, 1e3), z)
        moved = np.maximum(direction * excess, 0)
        could_move = bottom[:, -1] - usual if direction > 0 else usual
        whole = max(moved[0], moved.max(initial=0))
        fit = np.nan_to_num(ratio(2 * moved, could_move + whole))
        kept = bottom[:, -1] - usual
        change = np.nan_to_num(ratio(excess, np.maximum(kept, 0.2 * bottom[:, -1])))
        return Scores(np.where(direction * z > 0, z, 0), fit, change, top, usual)

    return test


def volume(segments: Segments) -> Scores:
    """A busy or quiet day moves every segment, so each is held against the rest as they are."""
    counts, schedule = segments.table(measure("keys")), segments.schedule
    total, rest = counts[:1], counts[:1] - counts
    of_rest = judge(np.log(rest + 0.5), 1 / np.sqrt(rest + 1), schedule).z
    of_total = judge(np.log(total + 0.5), np.full_like(total, _sampling(total, schedule)), schedule)
    totals = np.broadcast_to(total, counts.shape)
    shares = judge(*_steadied(counts, totals), schedule)
    share = np.clip(schedule.usual(ratio(counts, totals)), 0, 0.999)

    # Taking a segment out should leave a rest that is more usual than the whole.
    relief = of_total.z[0] ** 2 - of_rest**2
    z = np.sign(shares.z) * np.sqrt(np.maximum(shares.z**2 + relief, 0)) * (np.abs(shares.z) > 3)
    # When the others vanish, what is left has not been added.
    z *= np.sign(z) * of_total.z[0] > -_PLAINLY
    common = _wobble(segments.cube)
    fit = np.maximum(_surprise(counts[:, -1], total[0, -1], share) / common**2 + relief, 0)
    usual = share / (1 - share) * rest[:, -1]
    z[0], fit[0], usual[0] = (
        of_total.z[0],
        of_total.z[0] ** 2,
        np.exp(of_total.expected[0, -1]) - 0.5,
    )
    change = np.nan_to_num(
        ratio(counts[:, -1] - usual, np.maximum(usual, counts[:, -1] * (usual < 1)))
    )
    return Scores(z, np.nan_to_num(fit), change, counts, usual)


def _wobble(cube: Cube) -> float:
    """How far a segment's share usually strays, in sampling errors."""
    counts = cube.segments().table(measure("keys"))
    large = counts[1:][counts[1:].sum(axis=1) > 0.02 * counts[0].sum()]
    spreads = judge(
        *_steadied(large, np.broadcast_to(counts[0], large.shape)), cube.schedule
    ).spread
    return float(np.median(spreads)) if len(large) else 1


def level(*of: str) -> Test:
    """Of a column, or of its ratio to a formula. Logarithms keep one large row from deciding it."""

    def test(segments: Segments) -> Scores:
        sized, means, variance = moments(segments, *of)
        pooled = np.nan_to_num(variance[:1]) * (sized[:, :-1].mean(axis=1) > 1)
        variance = np.fmax(variance, pooled / np.maximum(sized[:, :-1].mean(axis=1), 1))
        errors = np.sqrt(ratio(np.nan_to_num(variance)[:, None], sized) + _LEAST_ERROR**2)
        judged = judge(means, errors, segments.schedule)
        shift = np.nan_to_num(means[:, -1] - judged.expected[:, -1])
        usual = np.exp(judged.expected[:, -1])
        return Scores(judged.z, sized[:, -1] * shift**2, np.expm1(shift), np.exp(means), usual)

    return test


def moments(segments: Segments, *of: str) -> tuple[Numbers, Numbers, Numbers]:
    """Counts and means in every period, and the usual variance within one."""
    sized, logs, squares = (
        segments.table(measure(kind, *of)) for kind in ("sized", "log", "square")
    )
    means = ratio(logs, sized)
    variances = ratio(squares - logs * means, np.maximum(sized - 1, 0))
    return sized, means, np.maximum(median(variances[:, :-1]), 0)


def _z_of_rate(hits: Numbers, tries: Numbers, schedule: Schedule) -> Numbers:
    return judge(*_steadied(hits, tries), schedule).z


def _steadied(hits: Numbers, tries: Numbers) -> tuple[Numbers, Numbers]:
    """Anscombe's transform: its sampling error is the same at any rate, zero included."""
    angles = np.arcsin(np.sqrt(np.clip((hits + 0.375) / (tries + 0.75), 0, 1)))
    return np.where(tries > 0, angles, np.nan), 0.5 / np.sqrt(tries + 0.5)


def _sampling(total: Numbers, schedule: Schedule) -> float:
    return 1 / float(np.sqrt(schedule.usual(total)[0] + 1))


def _surprise(hits: Numbers, tries: float, share: Numbers) -> Numbers:
    """The deviance of a count from its usual share."""
    share = np.clip(share, 0.5 / (tries + 1), 1 - 0.5 / (tries + 1))
    sides = (hits, tries * share), (tries - hits, tries * (1 - share))
    terms = [n * np.log(np.maximum(n, 1e-9) / np.maximum(e, 1e-9)) for n, e in sides]
    found: Numbers = 2 * (terms[0] + terms[1])
    return found
