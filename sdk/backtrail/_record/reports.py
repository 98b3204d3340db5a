"""What a backfill or migration says of itself, beside its stages."""

import logging
from collections.abc import Mapping, Sequence
from itertools import accumulate, islice, takewhile
from typing import Any, Literal, get_args

from backtrail._errors import BacktrailError
from backtrail._record import fields
from backtrail._record.tables import Row, Table

Kind = Literal["ordinary", "backfill", "migration"]
Mapped = Mapping[str, str | None]

REASON = "reason"
_TEXT_LENGTH, _MAPPED_FIELDS, _EXCEPTION_ROWS = 10_000, 2_000, 10_000  # The server refuses more.
_EXCEPTION_CHARACTERS = 2_000_000  # However JSON escapes them, they fit the server's limit.

logger = logging.getLogger("backtrail")


def checked_kind(kind: object) -> str:
    if kind not in get_args(Kind):
        raise BacktrailError(f"kind is one of {', '.join(get_args(Kind))}; not {kind!r}.")
    return str(kind)


def report_fields(
    mapping: Sequence[Mapped] | None, valid: bool | None, note: str, **checksums: object
) -> dict[str, Any]:
    """The fields of run.json, for what is given."""
    if isinstance(valid, str):
        raise BacktrailError(f"valid is True, False or None; not {valid!r}.")
    told = {
        "mapping": None if mapping is None else _mapping(mapping),
        "validation": None if valid is None else "passed" if valid else "failed",
        "validation_note": " ".join(filter(str.isprintable, str(note).split()))[:_TEXT_LENGTH],
        **{f: fields.name(f, v) for f, v in checksums.items() if v not in (None, "")},
    }
    return {field: value for field, value in told.items() if value}


def kept(exceptions: Table, columns: Sequence[str]) -> list[Row]:
    """As many as the server takes. It is told how many there were."""
    rows = list(islice(exceptions.select(columns), _EXCEPTION_ROWS))
    sizes = accumulate(sum(map(len, (*row, *columns))) + 8 * len(row) for row in rows)
    room = len(list(takewhile(lambda size: size <= _EXCEPTION_CHARACTERS, sizes)))
    if room < exceptions.height:
        logger.warning("Only %d of %d exception rows are kept.", room, exceptions.height)
    return rows[:room]


def _mapping(given: Sequence[Mapped]) -> list[dict[str, str]]:
    limits = {"source": fields.NAME_LENGTH, "target": fields.NAME_LENGTH, "rule": _TEXT_LENGTH}
    if not isinstance(given, list | tuple) or not all(
        isinstance(each, Mapping)
        and each.keys() <= limits.keys()
        and (each.get("source") or each.get("target"))
        for each in given
    ):
        raise BacktrailError("mapping is a list of dicts with a source, a target and a rule.")
    if len(given) > _MAPPED_FIELDS:
        raise BacktrailError(f"A mapping holds at most {_MAPPED_FIELDS:,} fields.")
    return [
        {
            part: fields.name(f"A mapping's {part}", " ".join(str(text).split()), limits[part])
            for part, text in each.items()
            if text
        }
        for each in given
    ]
