"""The one canonical text of a cell, as the server spells it. Null is the empty text.

Links are matched and private cells are hashed by this text, so it must never change.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum

_WORDS = {
    **dict.fromkeys(["true", "True", "TRUE"], "true"),
    **dict.fromkeys(["false", "False", "FALSE"], "false"),
    **dict.fromkeys(["nan", "NaN"], "NaN"),
    **dict.fromkeys(["inf", "Infinity"], "inf"),
    **dict.fromkeys(["-inf", "-Infinity"], "-inf"),
    "": "",
}
_WHOLE = r"(?:0|[1-9][0-9]*)"
NUMBER = re.compile(rf"-?(?:{_WHOLE}(?:\.[0-9]+)?|\.[0-9]+)")
_EXPONENT = re.compile(rf"-?{_WHOLE}(?:\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{{1,3}}")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MOMENT = re.compile(
    rf"({_DATE.pattern})[Tt ]([0-9]{{1,2}}:[0-9]{{2}})(:[0-9]{{2}})?(?:[.,]([0-9]+))?"
    r" ?([Zz]|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace() and not "\x1c" <= c <= "\x1f")


def texts(cells: Sequence[object]) -> list[str]:
    """A whole column. Most hold one type and repeat themselves, which saves most of the work."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int}:
        return ["" if cell is None else str(cell) for cell in cells]
    if kinds in ({str}, {float}, {date}):
        spelled = {cell: text(cell) for cell in set(cells)}
        return [spelled[cell] for cell in cells]
    return [text(cell) for cell in cells]


def text(value: object) -> str:
    return _canonical(value if type(value) is str else _spelled(value))


def column_name(spelling: object) -> str:
    """Names match without regard to letter case or surrounding spaces."""
    return _unicode(str(spelling).replace("\0", "")).strip().lower()


def _spelled(value: object) -> str:
    match value:
        case None:
            return ""
        case Enum():
            return _spelled(value.value)
        case Decimal():
            return format(value, "f")
        case str() | int() | float():
            return str(value)
        case date() | time():
            return value.isoformat().replace("NaT", "")
        case timedelta():
            return f"PT{text(value.total_seconds())}S"
        case bytes() | bytearray() | memoryview():
            return value.hex()
        case Mapping() | list() | tuple() | set() | frozenset():
            nested = _nested(value)
            return json.dumps(nested, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    if getattr(value, "ndim", 0) and hasattr(value, "tolist"):  # NumPy prints only the ends.
        return _spelled(value.tolist())
    return str(value)


def _nested(value: object) -> object:
    match value:
        case None | str() | int() | float():
            return value
        case Mapping():
            return {str(name): _nested(item) for name, item in value.items()}
        case list() | tuple():
            return [_nested(item) for item in value]
        case set() | frozenset():
            return sorted(map(_nested, value), key=str)
    return _nested(value.tolist()) if hasattr(value, "tolist") else str(value)


def _canonical(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = _unicode(re.sub("\r\n?", "\n", cell).replace("\0", "\N{SYMBOL FOR NULL}"))
    bare = cell.strip(_SPACES)
    if bare in _WORDS:
        return _WORDS[bare]
    if bare[0] not in "-.0123456789":
        return cell
    if NUMBER.fullmatch(bare):
        return _shortest(bare)
    if _EXPONENT.fullmatch(bare):
        return _shortest(format(Decimal(bare), "f"))
    if moment := _MOMENT.fullmatch(bare):
        return _moment(*moment.groups("")) or bare
    return bare if _DATE.fullmatch(bare) else cell


def _unicode(cell: str) -> str:
    """Half a character, as a badly decoded file leaves behind, has no UTF-8 of its own."""
    return unicodedata.normalize("NFC", cell.encode(errors="backslashreplace").decode())


def _shortest(number: str) -> str:
    if "." in number:
        sign = "-" if number[0] == "-" else ""
        whole, _, fraction = number.removeprefix("-").partition(".")
        number = f"{sign}{whole or 0}.{fraction.rstrip('0')}".removesuffix(".")
    return "0" if number == "-0" else number


def _moment(day: str, minute: str, second: str, fraction: str, offset: str) -> str | None:
    """An instant goes to UTC. A time with no offset keeps none, and at midnight is its date."""
    zone = offset if offset.startswith(("+", "-")) else "Z"
    try:
        moment = datetime.fromisoformat(f"{day}T{minute:0>5}{second}{zone}").astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    spelled = moment.replace(tzinfo=None).isoformat() + f".{fraction}".rstrip("0").removesuffix(".")
    return f"{spelled}Z" if offset else spelled.removesuffix("T00:00:00")
