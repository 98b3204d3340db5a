"""Periods: their order, and which of them are alike."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from enum import IntEnum
from typing import NamedTuple

FEWEST_ALIKE = 3
_FEWEST = 5


class Unit(IntEnum):
    """Each is how much of an ISO time names it."""

    MONTH = 7
    DAY = 10
    HOUR = 13
    OTHER = 10_000


class Season(NamedTuple):
    words: str
    phase: Callable[[int], Hashable]
    fewest: int = _FEWEST


def _weekend(day: int) -> bool:
    return day % 7 in (6, 0)


# The finest that has enough like periods is used. The last must have seen a whole cycle.
_SEASONS = {
    Unit.HOUR: [
        Season("the same hour of the week", lambda hour: hour % 168),
        Season("the same hour on like days", lambda hour: (hour % 24, _weekend(hour // 24))),
        Season("the same hour of the day", lambda hour: hour % 24),
    ],
    Unit.DAY: [
        Season("the same weekday", lambda day: day % 7),
        Season("like days, weekends apart", _weekend),
        Season("the days before", lambda day: 0, 7),
    ],
    Unit.MONTH: [
        Season("the same month of the year", lambda month: month % 12),
        Season("the months before", lambda month: 0),
    ],
    Unit.OTHER: [Season("the periods before", lambda period: 0)],
}
_KEPT = {Unit.HOUR: 5 * 168, Unit.DAY: 84, Unit.MONTH: 48, Unit.OTHER: 48}
_WEEK = {Unit.HOUR: 168, Unit.DAY: 7}
_LENGTH = {Unit.HOUR: timedelta(hours=1), Unit.DAY: timedelta(1), Unit.MONTH: timedelta(30.44)}
_SHAPES = {
    Unit.MONTH: r"\d{4}-\d\d(-01(T00(:00:00Z?)?)?)?",
    Unit.DAY: r"\d{4}-\d\d-\d\d(T00(:00:00Z?)?)?",
    Unit.HOUR: r"\d{4}-\d\d-\d\d[T ]\d\d(:00(:00)?Z?)?",
}


class Calendar:
    """Numbers periods, so that like ones lie a fixed distance apart."""

    def __init__(self, labels: Collection[str], unit: Unit | None = None) -> None:
        self.unit = unit or unit_of(labels)
        self._others = sorted(set(labels), key=_natural) if self.unit == Unit.OTHER else []
        self._ranks = {label: rank for rank, label in enumerate(self._others)}
        self.kept, self.cycle = _KEPT[self.unit], _WEEK.get(self.unit, 1)
        shape = _SHAPES.get(self.unit, "")
        self._example = next((label for label in labels if re.fullmatch(shape, label)), "")

    def number(self, label: str | None) -> int | None:
        """None for a label that is garbled, or names a longer period."""
        if self.unit == Unit.OTHER or label is None:
            return self._ranks.get(label or "")
        with suppress(ValueError):
            if len(label) >= self.unit:
                at = datetime.fromisoformat(label[: self.unit] + "-01" * (self.unit == Unit.MONTH))
                if self.unit == Unit.MONTH:
                    return at.year * 12 + at.month - 1
                return at.toordinal() * 24 + at.hour if self.unit == Unit.HOUR else at.toordinal()
        return None

    def numbers(self, labels: Iterable[str]) -> list[int]:
        """Of those that can be read, in order."""
        return sorted({n for label in labels if (n := self.number(label)) is not None})

    def label(self, number: int) -> str:
        if self.unit == Unit.OTHER:
            return self._others[number] if 0 <= number < len(self._others) else ""
        if self.unit == Unit.MONTH:
            return f"{number // 12:04}-{number % 12 + 1:02}"
        days, hours = divmod(number, 24) if self.unit == Unit.HOUR else (number, 0)
        return (datetime.fromordinal(days) + timedelta(hours=hours)).isoformat()[: self.unit]

    def spelled(self, number: int) -> str:
        """As the rows write it: a month may be its first day."""
        return (
            self.label(number).replace("T", self._example[10:11] or "T")
            + self._example[self.unit :]
        )

    def is_unfinished(self, number: int, at: datetime) -> bool:
        """Whether it had begun by then, and had more than a tenth still to go."""
        if self.unit == Unit.OTHER:
            return False
        moments = at, at + _LENGTH[self.unit] / 10
        return all(self.number(moment.isoformat()) == number for moment in moments)

    def periods_in(self, length: timedelta) -> float:
        return length / _LENGTH[self.unit] if self.unit != Unit.OTHER else 0

    def season(self, now: int, others: Sequence[int]) -> Season | None:
        """None if there is too little history."""
        for season in _SEASONS[self.unit]:
            alike = sum(season.phase(other) == season.phase(now) for other in others)
            if alike >= FEWEST_ALIKE and len(others) >= season.fewest:
                return season
        return None


def unit_of(labels: Collection[str]) -> Unit:
    """The longest that nearly all of them fit. One date alone says nothing of its month."""
    for unit, shape in _SHAPES.items():
        fitting = [label for label in labels if re.fullmatch(shape, label)]
        telling = len(set(fitting)) > 1 or all(len(label) == unit for label in fitting)
        if fitting and len(fitting) >= 0.9 * len(labels) and telling:
            return unit
    return Unit.OTHER


def unit_lasting(length: timedelta) -> Unit:
    if length >= timedelta(days=27):
        return Unit.MONTH
    return Unit.DAY if length >= timedelta(hours=22) else Unit.HOUR


def _natural(label: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,18})", label)]
