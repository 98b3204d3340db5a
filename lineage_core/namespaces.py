"""The namespaces that a person or a token is limited to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.db.models import Q
from django.db.models.functions import Left
from django.db.models.lookups import Exact

from lineage_core import limits
from lineage_core.errors import BacktrailError, Forbidden
from lineage_core.wording import some

_MOST = 100
ENTITIES = "backtrail://entities"
"""Records have no namespace, so they count as lying in this one."""


class Outside(Forbidden):
    code = "outside_namespaces"


@dataclass(frozen=True)
class Limit:
    """Exact names, and prefixes that end in `*`. With none it is false, and holds everything."""

    patterns: tuple[str, ...] = ()

    @classmethod
    def of(cls, holder: object) -> Self:
        return cls(tuple(getattr(holder, "namespaces", ())))

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __str__(self) -> str:
        return some(self.patterns, 5)

    def __contains__(self, namespace: str) -> bool:
        return not self or any(
            namespace.startswith(each[:-1]) if each.endswith("*") else namespace == each
            for each in self.patterns
        )

    def on(self, field: str = "namespace") -> Q:
        """The same rule as a filter. SQLite's `startswith` would fold letter case."""
        tests = (
            Exact(Left(field, len(each) - 1), each[:-1]) if each.endswith("*") else (field, each)
            for each in self.patterns
        )
        return Q(*tests, _connector=Q.OR)

    def require(self, namespaces: Iterable[str], what: str) -> None:
        if self and (outside := sorted({each for each in namespaces if each not in self})):
            named = some([repr(each) for each in outside])
            raise Outside(f"{what} lies in {named}, and you are limited to {self}.")


UNLIMITED = Limit()


def cleaned(typed: str | Iterable[str]) -> list[str]:
    """From a list, or from text with one on each line. A name may hold commas and spaces."""
    lines = typed.splitlines() if isinstance(typed, str) else list(typed)
    found = sorted({line.strip() for line in lines} - {""})
    if lines and not found and not isinstance(typed, str):
        raise BacktrailError("A namespace cannot be blank. For no limit, name none.")
    if len(found) > _MOST:
        raise BacktrailError(f"Name at most {_MOST} namespaces. A trailing * covers many.")
    for each in found:
        if each == "*":
            raise BacktrailError("A * alone limits nothing. For no limit, name no namespace.")
        if "*" in each[:-1]:
            raise BacktrailError(f"In {each!r}, a * may only come last, as in postgres://db1*.")
        if len(each) > limits.LONG_NAME_LENGTH or not each.isprintable():
            raise BacktrailError(f"{each[:50]!r} is too long, or holds a control character.")
    return found
