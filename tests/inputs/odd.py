"""Values that databases, Python and JSON disagree about, and requests with one of them put in."""

import re
from datetime import datetime

TEXTS = ["", "a\0b", "\ud800", "%_\\", "\n", "\N{PILE OF POO}" * 200, "ǆİ²" * 680, "x" * 3_000]
NUMBERS = [-1, 0, 2**31, 2**63 - 1, 2**63, 10**400, 1e308, float("nan"), float("inf")]
TIMES = [
    "0001-01-01T00:00:00Z",
    "0001-01-01T00:00:00+14:00",
    "9999-12-31T23:59:59.999999Z",
    "9999-12-31T23:59:59-14:00",
]
DAYS = ["0001-01-01", "9999-12-31"]
SHAPES = [None, True, [], [None], {}, {"\ud800\0": "\ud800"}]
IN_AN_ADDRESS = ["", "a\0b", "\ud800", "²", "nan", "-1", str(2**63 - 1), "9" * 5_000, *TIMES[::2]]


def in_place_of(value):
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return [*DAYS, "\ud800", 10**400]
    if isinstance(value, str) and _is_time(value):
        return [*TIMES, "\ud800", 10**400]
    if isinstance(value, str):
        return [*TEXTS, 10**400, None, SHAPES[-1]]
    return [*NUMBERS, "\ud800", None] if type(value) is int else [*SHAPES, "\ud800"]


def variants(value):
    """Copies of a JSON value, each with one part replaced."""
    yield from in_place_of(value)
    if isinstance(value, dict):
        yield from ({**value, key: 1} for key in ("\ud800", "a\0b"))
        for key, part in value.items():
            yield from ({**value, key: odd} for odd in variants(part))
    elif isinstance(value, list) and value:
        yield from ([odd, *value[1:]] for odd in variants(value[0]))


def _is_time(text):
    try:
        return bool(datetime.fromisoformat(text).tzinfo)
    except ValueError:
        return False
