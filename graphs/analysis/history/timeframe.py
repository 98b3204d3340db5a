"""The present and the periods that it is compared with, each in the run that holds it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from graphs.analysis.history.calendar import Calendar, Unit, unit_lasting
from graphs.analysis.history.past import Past, PastRun
from graphs.analysis.history.profile import by_period, measure
from graphs.analysis.history.rewrites import is_rewritten
from graphs.analysis.history.sheets import PERIOD
from graphs.analysis.history.usual import Schedule
from graphs.analysis.record import Profiles, Stage
from graphs.analysis.segments import EVERY_ROW, Segment, within

SLOT = "slot"
_MOST_COPIED = 2_000_000


class Slot(NamedTuple):
    run: str
    period: int


@dataclass
class Timeframe:
    profiles: Profiles
    calendar: Calendar
    slots: list[Slot]
    """The present is last. With too little history, it is alone."""
    schedule: Schedule
    season: str = ""
    pins_missing: list[str] = field(default_factory=list)
    is_unfinished: bool = False
    """The run saw only the start of the present, which whole periods say nothing about."""
    is_rewritten: bool = False
    """The run has changed its earlier periods too, so they are taken from the witness."""

    @property
    def has_history(self) -> bool:
        return len(self.slots) > 1

    @property
    def spans_runs(self) -> bool:
        return len({slot.run for slot in self.slots}) > 1

    def label(self, index: int = -1, lag: int = 0) -> str:
        return self.calendar.label(self.slots[index].period - lag)

    def spelled(self, index: int = -1, lag: int = 0) -> str:
        return self.calendar.spelled(self.slots[index].period - lag)

    def gathered(self, name: str, scope: Segment, lag: int = 0) -> pl.DataFrame | None:
        """A stage's profile, each line with its slot. None if its periods cannot be told apart."""
        parts = []
        for run in dict.fromkeys(slot.run for slot in self.slots):
            lines = self.profiles(run).get(name)
            places = {s.period - lag: i for i, s in enumerate(self.slots) if s.run == run}
            if lines is not None and (placed := self._placed(lines, places)) is not None:
                parts.append(within(placed, scope))
            elif lines is not None or run == self.slots[-1].run:
                return None
        return pl.concat(parts, how="diagonal_relaxed")

    def numbered(self, lines: pl.DataFrame, column: str) -> dict[str, int | None]:
        labels = lines.get_column(column, default=pl.Series()).unique().drop_nulls()
        return {label: self.calendar.number(label) for label in labels}

    def _placed(self, lines: pl.DataFrame, places: dict[int, int]) -> pl.DataFrame | None:
        numbers = self.numbered(lines, PERIOD)
        if any(number is not None for number in numbers.values()) or lines.is_empty():
            slots = {label: places[n] for label, n in numbers.items() if n in places}
            if not slots:
                return lines.clear().with_columns(pl.lit(0, pl.Int64).alias(SLOT))
            slot = pl.col(PERIOD).replace_strict(slots, default=None, return_dtype=pl.Int64)
            return lines.with_columns(slot.alias(SLOT)).drop_nulls(SLOT)
        # A table with no periods stands for all of its run's, if there is another run to tell from.
        if self.has_history and not self.spans_runs:
            return None
        if lines.height * (len(places) - 1) > _MOST_COPIED:
            return None
        return lines.join(pl.DataFrame({SLOT: list(places.values())}), how="cross")


def timeframe_for(
    profiles: Profiles, stage: Stage, scope: Segment, period: str | None, past: Past
) -> Timeframe | None:
    """The periods of one run if there are enough, else one from each earlier run.

    None if the period cannot be placed in time.
    """
    runs = (run for run in (past.run, past.witness) if run and period)
    labels = [label for run in runs for label in _labels(profiles, run, stage)]
    calendar = Calendar([*labels, period]) if period else _calendar_of(past)
    now = calendar.number(period or _started(past.run))
    if now is None:
        return None
    present = Slot(past.run.id, now)
    unfinished = bool(period) and not past.pinned and calendar.is_unfinished(now, past.run.until)
    if period and not unfinished:
        run, witness = past.run, past.witness
        if witness and is_rewritten(profiles, calendar, stage, scope, witness):
            run = witness
        for others in _around(now, profiles, calendar, run, stage, scope):
            if found := _timeframe(profiles, calendar, others, present, past):
                return replace(found, is_rewritten=run is witness)
    return _across_runs(profiles, stage, period, past) or Timeframe(
        profiles, calendar, [present], Schedule([0]), is_unfinished=unfinished
    )


def _around(
    now: int, profiles: Profiles, calendar: Calendar, run: PastRun, stage: Stage, scope: Segment
) -> Iterator[list[Slot]]:
    """A run's periods before the present, then those after it. The nearest comes last."""
    series, every = (calendar.numbers(_labels(profiles, run, stage, s)) for s in (scope, EVERY_ROW))
    whole = [number for number in every if not calendar.is_unfinished(number, run.until)]
    if series:  # Before its series began, a period had no rows to count.
        yield [Slot(run.id, n) for n in whole if series[0] <= n < now]
        yield [Slot(run.id, n) for n in reversed(whole) if now < n <= series[-1]]


def _across_runs(
    profiles: Profiles, stage: Stage, period: str | None, past: Past
) -> Timeframe | None:
    """Each run gives the period that was as fresh then as the present is now."""
    runs = [past.run, *past.earlier]
    if not past.earlier:
        return None
    labels = {run: _labels(profiles, run, stage) if period else [_started(run)] for run in runs}
    every = [label for found in labels.values() for label in found]
    calendar = Calendar([*every, period]) if period else _calendar_of(past)
    # A run that found nothing in its interval shows that nothing may be usual.
    numbers = {
        run: calendar.numbers(found or [_started(run)] * bool(run.interval))[::-1]
        for run, found in labels.items()
    }
    now = calendar.number(period or _started(past.run))
    if now is None:
        return None
    age = sum(number > now for number in numbers[past.run])
    offers = [
        (run, number)
        for run in past.earlier
        for number in numbers[run][age : age + 1]
        if number < now and measure("cells", stage.name) in profiles(run.id)
    ]
    if calendar.is_unfinished(now, past.run.until):  # A morning is held against mornings.
        offers.sort(key=lambda o: abs(calendar.periods_in(past.run.at - o[0].at) - (now - o[1])))
    chosen = {number: run for run, number in reversed(offers)}
    others = [Slot(chosen[number].id, number) for number in sorted(chosen)]
    return _timeframe(profiles, calendar, others, Slot(past.run.id, now), past)


def _timeframe(
    profiles: Profiles, calendar: Calendar, others: list[Slot], now: Slot, past: Past
) -> Timeframe | None:
    suspect, pins = (
        {calendar.number(label) for label in each} for each in (past.suspect_periods, past.pinned)
    )
    sound = [slot for slot in others if slot.period not in suspect]
    recent = len(sound) - calendar.kept
    slots = [slot for i, slot in enumerate(sound) if i >= recent or slot.period in pins]
    season = calendar.season(now.period, [slot.period for slot in slots])
    if season is None:
        return None
    pinned = [index for index, slot in enumerate(slots) if slot.period in pins]
    found = {slots[index].period for index in pinned}
    missing = sorted(label for label in past.pinned if calendar.number(label) not in found)
    schedule = Schedule([season.phase(slot.period) for slot in (*slots, now)], pinned)
    words = "the pinned periods" if pinned else season.words
    return Timeframe(profiles, calendar, [*slots, now], schedule, words, missing)


def _labels(
    profiles: Profiles, run: PastRun, stage: Stage, scope: Segment = EVERY_ROW
) -> list[str]:
    return list(by_period(profiles(run.id), stage, scope))


def _started(run: PastRun) -> str:
    return (run.interval[0] if run.interval else run.at).isoformat()


def _calendar_of(past: Past) -> Calendar:
    interval = past.run.interval
    if interval and interval[1] > interval[0]:
        return Calendar([], unit_lasting(interval[1] - interval[0]))
    starts = sorted({datetime.fromisoformat(_started(run)) for run in (past.run, *past.earlier)})
    gaps = sorted(later - earlier for earlier, later in pairwise(starts))
    return Calendar([], unit_lasting(gaps[len(gaps) // 2]) if gaps else Unit.DAY)
