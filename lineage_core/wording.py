import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from difflib import get_close_matches


def count(number: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """To follow a sentence. It is blank if nothing is close."""
    return "".join(f" Did you mean {each!r}?" for each in get_close_matches(name, known, n=1))


def duration(length: timedelta) -> str:
    seconds = length.total_seconds()
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def printable(text: str) -> str:
    """Users' text for a terminal or a report: control codes are shown, and not obeyed."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def some(names: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and 4 more"."""
    shown = [*names] if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
