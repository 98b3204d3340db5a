"""The ways to say which rows of an input feed which rows of a stage."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from backtrail._errors import BacktrailError
from backtrail._record.cells import column_name
from backtrail._record.periods import HOURS, MONTHS

Source = str | Callable[[Mapping[str, str]], object]
"""A column of the input, or a function of its row."""
Unit = Literal["hour", "day", "week", "month", "quarter", "year", "row"]


class Relation:
    """What `same_key`, `join`, `group`, `offset` and `pairs` return."""


@dataclass(frozen=True)
class Match(Relation):
    on: Mapping[str, Source] | None
    """For each column of the stage, what it equals in the input. None: the input's key."""
    nulls_match: bool = True


@dataclass(frozen=True)
class Offset(Relation):
    column: str
    by: int
    unit: Unit | None
    within: tuple[str, ...] | None


@dataclass(frozen=True)
class Pairs(Relation):
    pairs: Iterable[tuple[object, object]]


def same_key() -> Relation:
    """Each row holds the key of the input row that it came from, as after a filter."""
    return Match(None)


def join(*columns: str, **renamed: Source) -> Relation:
    """Each row came from the input rows that agree with it in these columns. Null matches nothing.

    `join(customer="id")` matches the stage's `customer` with the input's `id`.
    """
    if not columns and not renamed:
        raise BacktrailError(
            "join() needs a column. To link every row with every row, use group()."
        )
    return Match(_on(columns, renamed), nulls_match=False)


def group(*columns: str, **renamed: Source) -> Relation:
    """Each row sums up the input rows of its group; with no columns, all of them.

    `group(month=lambda row: row["day"][:7])` groups by a function of the input row's text.
    """
    return Match(_on(columns, renamed))


def offset(
    column: str, by: int, unit: Unit | None = None, *, within: str | Iterable[str] | None = None
) -> Relation:
    """Each row came from the input row `by` units away: `offset("period", -1, "month")`.

    The two agree in the columns `within`, by default the rest of the input's key. With no unit the
    column is a number. The unit `row` steps through the values that the input has, as LAG does.
    """
    if unit not in (None, "row", *HOURS, *MONTHS):
        units = ", ".join([*HOURS, *MONTHS, "row"])
        raise BacktrailError(f"The unit of an offset is one of {units}; not {unit!r}.")
    if not isinstance(by, int):
        raise BacktrailError(f"An offset is a whole number, not {by!r}.")
    others = None if within is None else columns_of(within)
    return Offset(column_name(column), by, unit, others)


def pairs(pairs: Iterable[tuple[object, object]]) -> Relation:
    """The links themselves, as (key of the stage, key of the input). A longer key is a tuple."""
    return Pairs(list(pairs))


def by_input(inputs: object, stages: Container[str]) -> dict[str, list[Relation]]:
    example = 'inputs={"orders": backtrail.same_key()}'
    if not isinstance(inputs, Mapping):
        raise BacktrailError(f"Give a relation for each input: {example}.")
    relations = {}
    for source, given in inputs.items():
        if (source := str(source).strip()) not in stages:
            raise BacktrailError(f"The input {source!r} is no earlier stage of this run.")
        how = list(given) if isinstance(given, Iterable) else [given] * (given is not None)
        if not all(isinstance(relation, Relation) for relation in how):
            raise BacktrailError(f"The input {source!r} needs a relation, as in {example}.")
        relations[source] = how
    return relations


def columns_of(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(column_name, [given] if isinstance(given, str) else given)))


def _on(columns: Iterable[str], renamed: Mapping[str, Source]) -> dict[str, Source]:
    if not all(isinstance(column, str) for column in columns):
        raise BacktrailError("Give each column as an argument of its own: join('a', 'b').")
    return {
        column_name(ours): theirs if callable(theirs) else column_name(theirs)
        for ours, theirs in ({column: column for column in columns} | dict(renamed)).items()
    }
