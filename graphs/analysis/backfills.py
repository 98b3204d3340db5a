"""What is known of a backfill or migration, and what speaks against relying on it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from backtrail._columns.graph import How
from graphs.analysis.derivations import ColumnEdge, Derivation
from graphs.analysis.names import Name

REASON = "reason"
"""The column that says why a row is an exception."""

_HEX = re.compile(r"(\w+:)?[0-9a-f]+", re.IGNORECASE)
_UNFINISHED = {"running": "the run has not ended", "failed": "the run failed"}


class Validation(StrEnum):
    PASSED = "passed"
    FAILED = "failed"


class Checksums(StrEnum):
    EQUAL = "equal"
    UNEQUAL = "unequal"
    UNKNOWN = "unknown"


class Exceptions(NamedTuple):
    """The rows that could not be carried over."""

    columns: list[str]
    rows: Sequence[Sequence[str | None]]


@dataclass(frozen=True)
class Report:
    """Whatever is empty is not known."""

    kind: str = ""
    mapping: list[dict[str, str]] = field(default_factory=list)
    """Each has a `source` and a `target` column, either of which may be blank, and a `rule`."""
    validation: str = ""
    validation_note: str = ""
    source_checksum: str = ""
    target_checksum: str = ""
    exception_count: int | None = None

    @property
    def checksums(self) -> Checksums:
        given = self.source_checksum, self.target_checksum
        if not all(given):
            return Checksums.UNKNOWN
        distinct = {each.lower() if _HEX.fullmatch(each) else each for each in given}
        return Checksums.EQUAL if len(distinct) == 1 else Checksums.UNEQUAL

    def derivation(self, source: Name, schema: Iterable[str] = ()) -> Derivation | None:
        mapped = [each for each in self.mapping if each["target"]]
        edges = (ColumnEdge(source, m["source"], m["target"], _how(m["rule"])) for m in mapped)
        return Derivation.of(edges, (each["target"] for each in mapped), schema)

    def carried(self, columns: Collection[str]) -> set[str]:
        """These columns in folded case, and whatever they are called at the mapping's other end."""
        named = {column.casefold() for column in columns}
        pairs = [{each[end].casefold() for end in ("source", "target")} for each in self.mapping]
        return named.union(*(pair for pair in pairs if pair & named))


def filled(told: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a report that say something."""
    return {name: value for name, value in told.items() if value or value == 0}


def objections(report: Report, reported: Report, state: str) -> Iterator[str]:
    """`reported`: by the pipeline. A person may overrule its failures, and cannot hide them."""
    if state != "complete":
        yield _UNFINISHED.get(state, f"the run was {state}")
    if report.validation == Validation.FAILED:
        yield "validation failed"
    elif reported.validation == Validation.FAILED:
        yield "its pipeline reported a failed validation"
    if report.checksums == Checksums.UNEQUAL:
        yield "the checksums differ"
    elif reported.checksums == Checksums.UNEQUAL:
        yield "its pipeline reported checksums that differ"


def _how(rule: str) -> How:
    return How(("transformation" if rule else "identity",), rule)
