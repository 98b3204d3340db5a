"""Did a run cover that time, or that offset? A yes always rests on something that the run said."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

_ANY_ZONE = timedelta(hours=14)
_LABEL = re.compile(r"\A(offset|id)\s*[ :=#]\s*", re.IGNORECASE)
_NUMBER = re.compile(r"()(-?[0-9]{1,40}(?:\.[0-9]{1,40})?)")
_COUNTER = re.compile(r"(.*\D)(?<![0-9][.,/])([0-9]{1,40})", re.DOTALL)  # No date or decimal.
_LONGEST = 500

Point = datetime | str
"""A time, or an offset or id."""


class Answer(StrEnum):
    YES = "yes"
    UNKNOWN = "unknown"
    NO = "no"


class Verdict(NamedTuple):
    answer: Answer
    evidence: str


class Extent(NamedTuple):
    """What a run says of itself."""

    outcome: str
    streaming: bool
    is_ordinary: bool
    finished_at: datetime | None
    interval: tuple[datetime, datetime] | None

    @property
    def period(self) -> str:
        """Its interval in words. Some schedulers give one instant, which says nothing of data."""
        if not self.interval or self.interval[0] == self.interval[1]:
            return ""
        return f"the run's interval, {' up to '.join(map(spelled, self.interval))}"


def verdict(run: Extent, watermark: str, point: Point) -> Verdict:
    """For one input."""
    if run.outcome not in ("complete", "running"):
        how = "failed" if run.outcome == "failed" else f"was {run.outcome}"
        return Verdict(Answer.NO, f"The run {how}, so it covers nothing.")
    if isinstance(point, datetime) and (why := _ruled_out(run, point)):
        return Verdict(Answer.NO, why)
    if run.outcome == "running" and not run.streaming:
        return Verdict(Answer.UNKNOWN, "The run has not ended.")
    if isinstance(point, datetime):
        return _of_time(run, watermark, point)
    return _of_offset(watermark, point)


def overall(answers: Collection[Answer], point: Point) -> Answer:
    """A time must be covered in every input. An offset is of one, and nobody said which."""
    if isinstance(point, str):
        telling = set(answers) - {Answer.UNKNOWN}
        return telling.pop() if len(telling) == 1 else Answer.UNKNOWN
    return max(answers, key=list(Answer).index)


def spelled(point: Point) -> str:
    if isinstance(point, str):
        return point
    return f"{point.replace(tzinfo=None).isoformat(' ').removesuffix(':00')} UTC"


def _ruled_out(run: Extent, at: datetime) -> str:
    if run.interval and run.period and not run.interval[0] <= at < run.interval[1]:
        return f"That is outside {run.period}."
    if run.finished_at and run.finished_at < at:
        return f"The run had ended by then, at {spelled(run.finished_at)}."
    return ""


def _of_time(run: Extent, watermark: str, at: datetime) -> Verdict:
    if (bounds := _times_in(watermark)) is None:
        lack = f"Its watermark, {watermark}, is no time" if watermark else "It has no watermark"
        if run.period and run.finished_at:
            return Verdict(Answer.YES, f"That is within {run.period}. {lack}.")
        return Verdict(Answer.UNKNOWN, f"{lack}, and no interval says that it was read.")
    read = f"It was read up to {watermark}"
    if at > bounds[1]:
        return Verdict(Answer.NO, f"{read}, and no further.")
    if at > bounds[0]:
        return Verdict(
            Answer.UNKNOWN, f"{read}, which is too near to tell without a time and its zone."
        )
    if run.period:
        return Verdict(Answer.YES, f"{read}, and that is within {run.period}.")
    if run.is_ordinary:
        return Verdict(Answer.YES, f"{read}. With no interval, earlier runs may have read part.")
    return Verdict(Answer.UNKNOWN, f"{read}, but no interval says where the run began.")


def _of_offset(watermark: str, offset: str) -> Verdict:
    if not watermark:
        return Verdict(Answer.UNKNOWN, "It has no watermark.")
    last, asked = _counter(watermark), _counter(offset)
    if watermark.strip() == offset:
        return Verdict(Answer.YES, f"It was read up to {watermark}.")
    if not (last and asked and last[0] == asked[0]) or _times_in(watermark):
        return Verdict(Answer.UNKNOWN, f"Its watermark, {watermark}, cannot be compared with that.")
    if asked[1] <= last[1]:
        return Verdict(Answer.YES, f"It was read up to {watermark}.")
    return Verdict(Answer.NO, f"It was read up to {watermark}, and no further.")


def _counter(text: str) -> tuple[str, Decimal] | None:
    """Such as 1.5, "offset 120" or INV-0120: what comes before the number, and the number."""
    bare = _LABEL.sub("", text.strip()) if len(text) <= _LONGEST else ""
    found = _NUMBER.fullmatch(bare) or _COUNTER.fullmatch(bare)
    return (found[1], Decimal(found[2])) if found else None


def _times_in(watermark: str) -> tuple[datetime, datetime] | None:
    """The earliest and the latest that it can mean. Bare digits are an id, whatever they spell."""
    text = watermark.strip().upper().partition("[")[0].replace(" UTC", "Z")
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return None
    with suppress(ValueError):
        day = date.fromisoformat(text)
        return datetime.combine(day, time.min, UTC), datetime.combine(day, time.max, UTC)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        doubt = timedelta() if moment.tzinfo else _ANY_ZONE
        moment = moment.replace(tzinfo=moment.tzinfo or UTC)
        return moment - doubt, moment + doubt
    return None
