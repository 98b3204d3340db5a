"""Moves a period, and keeps the way in which it is written."""

import calendar
import re
from collections.abc import Collection
from datetime import date, datetime, timedelta
from decimal import Decimal

from backtrail._record import cells

MONTHS = {"month": 1, "quarter": 3, "year": 12}
HOURS = {"hour": 1, "day": 24, "week": 168}
_YEAR = re.compile(r"[0-9]{4}")
_MONTH = re.compile(r"([0-9]{4})([-/]?)(0[1-9]|1[0-2])")
_QUARTER = re.compile(r"([0-9]{4})(-?Q)([1-4])")
_WEEK = re.compile(r"[0-9]{4}-W[0-9]{2}")
_DAY = re.compile(r"[0-9]{8}")
_MOMENT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T.+)?")


def moved(periods: Collection[str], by: int, unit: str | None) -> dict[str, str]:
    """Raises ValueError for a cell that is no period, or is too coarse for the unit."""
    if unit is None:
        if not all(map(cells.NUMBER.fullmatch, periods)):
            raise ValueError("it holds a cell that is no number, and no unit is given")
        return {period: cells.text(Decimal(period) + by) for period in periods}
    try:
        if unit in HOURS:
            return {period: _by_hours(period, by * HOURS[unit]) for period in periods}
        to_end = all(map(_ends_a_month, periods))
        return {period: _by_months(period, by * MONTHS[unit], to_end) for period in periods}
    except (ValueError, OverflowError):
        raise ValueError(f"it holds a cell that cannot be moved by a {unit}") from None


def _by_hours(period: str, hours: int) -> str:
    step = timedelta(hours=hours)
    if _WEEK.fullmatch(period) and hours % HOURS["week"] == 0:
        return f"{date.fromisoformat(period) + step:%G-W%V}"
    if _DAY.fullmatch(period) and hours % HOURS["day"] == 0:
        return f"{date.fromisoformat(period) + step:%Y%m%d}"
    return cells.text(_moment(period) + step)


def _by_months(period: str, months: int, to_end: bool) -> str:
    if _YEAR.fullmatch(period) and months % 12 == 0:
        return str(int(period) + months // 12)
    if (found := _QUARTER.fullmatch(period)) and months % 3 == 0:
        year, quarter = divmod(int(found[1]) * 4 + int(found[3]) - 1 + months // 3, 4)
        return f"{year}{found[2]}{quarter + 1}"
    if found := _MONTH.fullmatch(period):
        year, month = divmod(int(found[1]) * 12 + int(found[3]) - 1 + months, 12)
        return f"{year}{found[2]}{month + 1:02}"
    moment = _moment(period)
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    last = calendar.monthrange(year, month + 1)[1]
    moment = moment.replace(year, month + 1, last if to_end else min(moment.day, last))
    return f"{moment:%Y%m%d}" if _DAY.fullmatch(period) else cells.text(moment)


def _ends_a_month(period: str) -> bool:
    is_day = _DAY.fullmatch(period) or _MOMENT.fullmatch(period)
    return bool(is_day) and (_moment(period) + timedelta(days=1)).day == 1


def _moment(period: str) -> datetime:
    if not (_DAY.fullmatch(period) or _MOMENT.fullmatch(period)):
        raise ValueError(period)
    return datetime.fromisoformat(period)
