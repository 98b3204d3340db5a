"""Did the data move, or the code? How a version was made, beside how an earlier one was."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import unified_diff
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from backtrail._columns.diff import Change
from graphs.analysis.derivations import Derivation
from graphs.analysis.names import Name
from graphs.analysis.timeline import Status
from graphs.models import Dataset, Version
from graphs.selectors.derivations import derivation_at, derivations, digests_of
from graphs.selectors.versions import versions, versions_of
from lineage_core.errors import NotFound

_SQL_LINES_COMPARED = 2_000  # Comparing is quadratic at worst.


class Label(StrEnum):
    FIRST = "first"
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    UNKNOWN = "unknown"


class Alike(NamedTuple):
    """One change that is made to several columns, as that of a filter is."""

    change: Change[Name]
    columns: list[str]


@dataclass(frozen=True)
class Revision:
    version: Version
    derivation: Derivation | None
    earlier: Version | None
    before: Derivation | None

    @property
    def label(self) -> Label:
        if self.derivation and not self.earlier:
            return Label.FIRST
        if not (self.derivation and self.before):
            return Label.UNKNOWN
        return Label.UNCHANGED if self.derivation.content == self.before.content else Label.CHANGED

    @cached_property
    def changes(self) -> list[Change[Name]]:
        if self.derivation and self.before and self.label == Label.CHANGED:
            return self.derivation.changes_since(self.before, self.version.dataset.full_name)
        return []

    @property
    def breaking(self) -> int:
        return sum(change.breaking for change in self.changes)

    @cached_property
    def alike(self) -> list[Alike]:
        found = defaultdict(list)
        for change in self.changes:
            found[change.what, change.source, change.before, change.after].append(change)
        return [Alike(same[0], [each.target.name for each in same]) for same in found.values()]

    @property
    def code_changed(self) -> bool | None:
        return self._differs("code_version")

    @property
    def sql_changed(self) -> bool | None:
        """It may change where a derivation does not: few producers tell a filter's condition."""
        return self._differs("sql_id")

    @property
    def sql_diff(self) -> list[str]:
        runs = [each.run for each in (self.earlier, self.version) if each and self.sql_changed]
        if not runs:
            return []
        old, new = (run.sql.content.splitlines()[:_SQL_LINES_COMPARED] for run in runs if run.sql)
        return list(unified_diff(old, new, lineterm=""))[2:]

    def _differs(self, field: str) -> bool | None:
        """None unless both runs tell it."""
        told = [each and getattr(each.run, field) for each in (self.earlier, self.version)]
        return told[0] != told[1] if all(told) else None


class Entry(NamedTuple):
    """A version's key, and that of the one that it is held against."""

    version: int
    earlier: int | None
    is_change: bool
    """Its derivation is the first, or another."""


def derivation_history(dataset: Dataset) -> list[Entry]:
    """The newest first, for `revisions_in`.

    Each is held against the last published that has a derivation: by its own job, or else by any.
    A subquery for each would take the square of the time.
    """
    written: QuerySet[Any] = versions_of(dataset).reverse()
    found, last = [], dict[UUID | None, tuple[int, str]]()
    for pk, job, status, digest in written.values_list("pk", "run__job", "status", derivation_at()):
        earlier, before = last.get(job) or last.get(None) or (None, None)
        found.append(Entry(pk, earlier, digest not in (None, before)))
        if digest and status == Status.PUBLISHED:
            last[job] = last[None] = pk, digest
    return found[::-1]


def changes_among(history: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in history if entry.is_change]


def revisions_in(history: Iterable[Entry]) -> list[Revision]:
    wanted = list(history)
    found = versions().in_bulk({pk for entry in wanted for pk in entry[:2] if pk})
    return revisions((found[e.version], found[e.earlier] if e.earlier else None) for e in wanted)


def revision_of(version: Version, against: Version | None = None) -> Revision:
    history = [] if against else derivation_history(version.dataset)
    own = (entry for entry in history if entry.version == version.whole.pk)
    return (revisions_in(own) or revisions([(version, against)]))[0]


def revision_between(uid: UUID, against: UUID | None) -> Revision:
    """Any two will do, so that a test environment's table can be held against production's."""
    found = versions().in_bulk({uid, against or uid}, field_name="uid")
    if missing := {uid, against or uid} - found.keys():
        raise NotFound(f"No version has the id {missing.pop()}.")
    return revision_of(found[uid], found[against] if against else None)


def revisions(pairs: Iterable[tuple[Version, Version | None]]) -> list[Revision]:
    """Each pair is a version, and the one to hold it against."""
    wanted = list(pairs)
    digests = digests_of({each.whole_id for pair in wanted for each in pair if each})
    known = derivations(digests.values())

    def made(version: Version | None) -> Derivation | None:
        return known.get(digests.get(version.whole_id, "")) if version else None

    return [Revision(new, made(new), old, made(old)) for new, old in wanted]
