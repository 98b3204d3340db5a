"""What was unusual about a dataset's writes: code, schema, volume, and runs that did not come."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from statistics import median
from typing import NamedTuple
from uuid import UUID

from graphs.analysis.rhythm import WRITES_AVERAGED, Rhythm
from lineage_core.wording import count, duration, some

_VOLUME_BAND = 0.2  # Of the usual count. A count within the range seen before is never unusual.


class Kind(StrEnum):
    BACKFILL = "backfill"
    MIGRATION = "migration"
    FAILED = "failed"
    ABSENT = "absent"
    CODE = "code"
    DERIVATION = "derivation"
    SCHEMA = "schema"
    VOLUME = "volume"


class Written(NamedTuple):
    at: datetime
    run: str
    job: UUID
    code: str
    sql: str | None
    rows: int | None
    columns: dict[str, str] | None
    """Each with its type."""
    derivation: str | None
    version: UUID
    kind: str = "ordinary"
    """Of its run."""


class Change(NamedTuple):
    at: datetime
    kind: Kind
    text: str
    run: str | None
    version: UUID | None = None


def changes_in(writes: Sequence[Written], silent_until: datetime) -> Iterator[Change]:
    """`writes` come oldest first. Silence after the last counts up to the time given."""
    usual = list[Written]()
    for write in writes:
        earlier, is_ordinary = usual[-WRITES_AVERAGED:], write.kind == "ordinary"
        if is_ordinary:
            yield from _absence(earlier, write.at)
            usual.append(write)
        else:
            rows = "it" if write.rows is None else count(write.rows, "row")
            text = f"A {write.kind} wrote {rows}."
            yield Change(write.at, Kind(write.kind), text, write.run, write.version)
        if own := [each for each in earlier if each.job == write.job]:
            counts = [each.rows for each in own if each.rows is not None]
            found = {
                Kind.CODE: code_change(own[-1], write),
                Kind.DERIVATION: _derivation(own, write),
                Kind.SCHEMA: schema_change(_last_columns(own), write.columns),
                Kind.VOLUME: _volume(counts, write) if is_ordinary else "",
            }
            for kind, text in found.items():
                if text:
                    yield Change(write.at, kind, text, write.run, write.version)
    yield from _absence(usual, silent_until)


def code_change(before: Written, now: Written) -> str:
    if before.code and now.code and before.code != now.code:
        return f"Its code went from {_brief(before.code)} to {_brief(now.code)}."
    return "Its SQL changed." if before.sql and now.sql and before.sql != now.sql else ""


def _brief(code: str) -> str:
    """A commit's hash fits whole."""
    return code if len(code) <= 40 else f"{code[:40]}…"


def schema_change(before: dict[str, str] | None, now: dict[str, str] | None) -> str:
    if not before or not now:
        return ""
    retyped = [c for c in now if before.get(c) and now[c] and before[c] != now[c]]
    parts = {
        "added": [column for column in now if column not in before],
        "removed": [column for column in before if column not in now],
        "retyped": [f"{column} ({before[column]} to {now[column]})" for column in retyped],
    }
    return " ".join(f"Columns {how}: {some(names, 5)}." for how, names in parts.items() if names)


def _derivation(earlier: Sequence[Written], write: Written) -> str:
    before = next((each.derivation for each in reversed(earlier) if each.derivation), None)
    differs = before and write.derivation and before != write.derivation
    return "Its columns are made in another way." if differs else ""


def _last_columns(writes: Sequence[Written]) -> dict[str, str] | None:
    return next((write.columns for write in reversed(writes) if write.columns), None)


def _absence(earlier: Sequence[Written], until: datetime) -> Iterator[Change]:
    rhythm = Rhythm.of(write.at for write in earlier) if earlier else None
    if rhythm and rhythm.usual_gap and rhythm.due_at and until > rhythm.due_at:
        silence, usual = duration(until - rhythm.last), duration(rhythm.usual_gap)
        text = f"Not written for {silence}; usually it is every {usual}."
        yield Change(rhythm.last + rhythm.usual_gap, Kind.ABSENT, text, None)


def _volume(counts: Sequence[int], write: Written) -> str:
    if not counts or write.rows is None or min(counts) <= write.rows <= max(counts):
        return ""
    usual = round(median(counts))
    if abs(write.rows - usual) <= _VOLUME_BAND * usual:
        return ""
    return f"It wrote {count(write.rows, 'row')}, against a usual {usual:,}."
