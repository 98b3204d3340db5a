"""Keeps the signals that matter to the target, and drops those that only echo an earlier one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from graphs.analysis.history import scans
from graphs.analysis.history.cube import Cube
from graphs.analysis.history.evidence import Counted, Evidence, Signal
from graphs.analysis.history.profile import measure
from graphs.analysis.history.survey import Part, Survey
from graphs.analysis.history.usual import MATERIAL, ratio
from graphs.analysis.rules import Kind
from graphs.analysis.segments import Segment

_BORNE_OUT = 2.0
_TIPS_A_FILTER = 0.25
_NO_LARGER = 2.5  # Than its cause. Both are estimates.
_DECLARED = (Evidence.ROSTER, Evidence.CONTROL_TOTAL)
_OF_FATE = (Counted.UNFED, Counted.FANNED)


@dataclass
class Cause:
    signal: Signal
    part: Part
    effect: float
    """On the target, as a signed fraction of its usual value."""
    rank: float = 0


def causes_among(signals: Iterable[Signal], survey: Survey) -> list[Cause]:
    """`signals` come upstream first. The cause with the most effect is returned first."""
    weighed = [_weighed(signal, survey) for signal in signals]
    kept: list[Cause] = []
    for cause in weighed:
        if cause.signal.kind == Kind.CHANGED and cause.signal.evidence not in _DECLARED:
            cause.effect = max([cause.effect, *_knock_on(cause, weighed, survey)], key=abs)
        if abs(cause.effect) < MATERIAL and cause.signal.evidence not in _DECLARED:
            continue
        cause.rank = abs(cause.effect)
        origin = next((each for each in kept if _echoes(cause, each, survey)), None)
        if origin:
            origin.rank = max(origin.rank, cause.rank)
        else:
            kept.append(cause)
    return sorted(kept, key=lambda cause: -cause.rank)


def _weighed(signal: Signal, survey: Survey) -> Cause:
    part = survey.part(signal.stage, signal.lag)
    assert part is not None
    own = survey.part(signal.rows_of, signal.lag) or part
    if signal.kind == Kind.CHANGED and signal.evidence not in _DECLARED:
        return Cause(signal, part, _effect_of_change(signal, own))
    if signal.counted == Counted.REPEATS and _is_weeded_out(signal, part):
        return Cause(signal, part, 0)
    return Cause(signal, part, signal.change * _reach(signal, own))


def _reach(signal: Signal, own: Part) -> float:
    """The segment's usual share in the target, as near to the target as it can still be told."""
    segment = signal.segment
    for part in (*own.below, own):
        if segment and part.cube and part.cube.knows(segment):
            share = part.cube.share(measure("rows"), segment)
            if not share and signal.change > 0:  # It is new.
                rows = part.cube.series(measure("rows"), segment), part.cube.series(measure("rows"))
                share = float(np.nan_to_num(ratio(*rows)[-1]))
            return share * part.weight
    return own.weight


def _effect_of_change(signal: Signal, own: Part) -> float:
    """A column matters if it is a stage's value, or if a value further down moved with it.

    To a target that names no value, any may.
    """
    target = next(iter(own.below), own).stage
    is_value = signal.column == signal.stage.layout.value or not target.layout.value
    reach = _reach(signal, own)
    effects, most = (
        [signal.change * reach * is_value],
        _NO_LARGER * reach * max(abs(signal.change), 1),
    )
    for part in (*own.below, own):
        cube, value = part.cube, part.stage.layout.value
        if cube and value and (cube.knows(signal.segment) or part is own.below[0]):
            segment = signal.segment if cube.knows(signal.segment) else {}
            moved = part.weight * _moved(cube, value, segment)
            # A few odd rows must not be blamed for all that the whole has moved.
            effects.append(moved if segment else float(np.clip(moved, -most, most)))
    return max(effects, key=abs)


def _moved(cube: Cube, value: str, segment: Segment) -> float:
    """What the segment's rows add to the total beyond what as many usually would, if it is sure."""
    totals, rows = (
        cube.series(name, segment) for name in (measure("total", value), measure("rows"))
    )
    whole = cube.schedule.usual(cube.series(measure("total", value)))
    beyond = totals[-1] - rows[-1] * cube.schedule.usual(ratio(totals, rows))
    only = cube.only(segment)
    blank = scans.rate(
        lambda s: (
            s.table(measure("rows"))
            - s.table(measure("sized", value))
            + s.table(measure("negative", value))
        ),
        lambda s: s.table(measure("rows")),
    )
    is_sure = max(abs(test(only).z[0]) for test in (scans.level(value), blank)) >= _BORNE_OUT
    return float(np.nan_to_num(ratio(np.array(beyond), np.abs(whole)))) if is_sure else 0


def _knock_on(cause: Cause, weighed: list[Cause], survey: Survey) -> Iterator[float]:
    """A changed column also matters through the rows lost for it, there or further down."""
    signal = cause.signal
    if signal.column in survey.scope:
        for other in weighed:
            if other.part is cause.part and other.signal.kind == Kind.NEVER_ARRIVED:
                yield other.effect * 1.01
    if signal.counted == Counted.LEVEL and abs(signal.change) < _TIPS_A_FILTER:
        return
    for other in weighed:
        is_below = other.part in cause.part.below and other.signal.counted == Counted.UNFED
        if is_below and signal.counted != Counted.RATIO and _overlaps(other, cause, survey):
            yield other.effect * 1.01


def _is_weeded_out(signal: Signal, part: Part) -> bool:
    """A later stage with the same key has each row once."""
    for later in part.below:
        if later.cube and later.stage.layout.key == part.stage.layout.key:
            rows, keys = (later.cube.series(measure(kind))[-1] for kind in ("rows", "keys"))
            if keys and rows == keys:
                return True
    return False


def _echoes(later: Cause, earlier: Cause, survey: Survey) -> bool:
    a, b = earlier.signal, later.signal
    same_stage = earlier.part is later.part
    if not (same_stage or later.part in earlier.part.below or a.stage == b.stage):
        return False
    if b.evidence in _DECLARED or abs(later.effect) > _NO_LARGER * max(
        abs(earlier.effect), earlier.rank
    ):
        return False
    if b.counted in (*_OF_FATE, Counted.REPEATS):
        # A rate is the stage's own doing, unless the other side of its join let it down.
        rows_of = survey.part(b.rows_of, b.lag)
        drives = rows_of is not None and (earlier.part is rows_of or rows_of in earlier.part.below)
        is_partner = not drives or (
            b.counted == Counted.REPEATS and not same_stage and _looked_up(earlier, later)
        )
        if a.kind == Kind.CHANGED:
            return b.kind == Kind.ADDED and _overlaps(later, earlier, survey)
        if is_partner and not same_stage:
            causes = {Kind.DROPPED: (Kind.NEVER_ARRIVED, Kind.DROPPED)}.get(
                b.kind, (Kind.DUPLICATED, Kind.ADDED)
            )
            return a.kind in causes and _overlaps(later, earlier, survey)
        if b.counted == Counted.REPEATS or (
            a.segment.items() <= b.segment.items() and not same_stage
        ):
            return False
    return _overlaps(later, earlier, survey)


def _looked_up(earlier: Cause, later: Cause) -> bool:
    return any(each is earlier.part or each in earlier.part.below for each in later.part.lookups)


def _overlaps(later: Cause, earlier: Cause, survey: Survey) -> bool:
    """Whether nothing is left of it once the earlier one's rows are taken out."""
    signal, segment = later.signal, earlier.signal.segment
    part = survey.part(signal.rows_of, signal.lag)
    if not (segment and signal.again and part and part.cube and part.cube.knows(segment)):
        return True
    left = signal.again(part.cube.without(segment))
    if left is None:
        return True
    share = part.cube.without(segment).share(measure("rows"), left.segment)
    return abs(left.change * share * (1 - part.cube.share(measure("rows"), segment))) < 0.4 * abs(
        later.effect
    )
