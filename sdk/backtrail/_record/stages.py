"""What a run holds until it is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from backtrail._record.tables import Spool, Table

STAND_IN = "not_recorded"


class Origin(NamedTuple):
    stage: str
    column: str
    kind: str
    expression: str = ""
    """The condition in which it counts, where it passes on no value."""
    masking: bool = False


@dataclass(frozen=True)
class Derivation:
    column: str
    expression: str
    inputs: Sequence[Origin]
    rule: str = ""
    reveals: bool = True
    """False where it only counts what it reads."""
    is_whole: bool = True
    """False where it has origins besides these."""


@dataclass(frozen=True)
class Edge:
    """With no links it is table-level, and has a reason."""

    stage: str
    links: Table | None = None
    """The reader's key columns, then those of `stage`."""
    precision: Literal["exact", "superset"] = "exact"
    reason: str = ""
    detail: str = ""
    """An error's own words. They may quote a cell, so a run with private columns drops them."""
    equal: Sequence[tuple[str, str]] = ()
    """Columns of the reader and of `stage` that are known to hold the same cells."""

    def unlinked(self, reason: str, detail: str = "") -> Self:
        return replace(self, links=None, reason=reason, detail=detail)


@dataclass(frozen=True)
class Stage:
    name: str
    key: tuple[str, ...]
    rows: Table
    fields: dict[str, Any] = field(default_factory=dict)
    """What else run.json says of it."""
    inputs: Sequence[Edge] = ()
    derivation: Sequence[Derivation] = ()
    picked_by: Sequence[Origin] = ()
    """These count for every column."""
    sql: str = ""
    part_of: str = ""
    is_total: bool = False
    """It has one row, under a key column that the database does not hold."""
    is_opaque: bool = False
    """It is a query's result, and nothing is known of where its columns come from."""

    @property
    def origins(self) -> list[Origin]:
        return [*self.picked_by, *(origin for made in self.derivation for origin in made.inputs)]

    @property
    def keyless(self) -> str:
        """Why no link can name its rows, if none can."""
        if self.key == (STAND_IN,):
            return (
                f"The rows of {self.name} are not recorded: {next(self.rows.select(self.key))[0]}."
            )
        missing = self.rows.lacks(self.key)
        return f"{self.name} lacks its key column {missing[0]!r}." if missing else ""

    def stand_in(self, why: str, spool: Spool) -> Self:
        """One row that says why there are no others. With none, its readers would look complete."""
        of_rows = ("value", "tolerance", "period", "ignore", "served", "controls", "roster")
        return replace(
            self,
            key=(STAND_IN,),
            rows=spool.rows([STAND_IN], [(why,)]),
            fields={name: value for name, value in self.fields.items() if name not in of_rows},
        )


def link_columns(child: Sequence[str], parent: Sequence[str]) -> list[str]:
    return [*(f"out_{column}" for column in child), *(f"in_{column}" for column in parent)]
