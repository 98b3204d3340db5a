"""How rows look in memory: a polars frame of canonical text, sorted by key."""

from collections.abc import Iterable, Sequence
from typing import Final

import polars as pl

KEY: Final = "key"
POSITION: Final = "position"
"""The rank of a row's key among the distinct keys of its version. Copies of a key share it."""

SEAL: Final = "seal"
"""A column only among rows of which some were erased. Two erased rows have the same seal if they
had the same cells, and it tells nothing else of them."""

SEPARATOR: Final = "\0"
"""Never occurs in canonical text and sorts first, so joined keys sort as their parts do."""

NUMBER: Final = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"

# Users' columns carry a prefix, so that none can pass for one of ours or for a polars pattern.
_PREFIX: Final = ":"


def field(column: str) -> str:
    return _PREFIX + column


def columns_of(frame: pl.DataFrame) -> list[str]:
    return [name.removeprefix(_PREFIX) for name in frame.columns if name.startswith(_PREFIX)]


def cell(frame: pl.DataFrame, column: str | None) -> pl.Expr:
    """A user's column. One that the frame lacks is null."""
    if column is not None and field(column) in frame.columns:
        return pl.col(field(column))
    return pl.repeat(None, pl.len(), dtype=pl.String)


def seal(frame: pl.DataFrame) -> pl.Expr:
    return pl.col(SEAL) if SEAL in frame.columns else pl.repeat(None, pl.len(), dtype=pl.String)


def intact(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(pl.col(SEAL).is_null()) if SEAL in frame.columns else frame


def joined(columns: Iterable[str]) -> pl.Expr:
    return pl.concat_str([pl.col(field(c)).fill_null("") for c in columns], separator=SEPARATOR)


def number(text: pl.Expr) -> pl.Expr:
    """The finite number in a cell, else null."""
    parsed = text.cast(pl.Float64, strict=False)
    return pl.when(parsed.is_finite()).then(parsed)


def total(numbers: pl.Expr) -> pl.Expr:
    """The value of a key: the sum over its copies, or null if none holds a number."""
    summed = numbers.sum()
    return pl.when((numbers.count() > 0) & summed.is_finite()).then(summed)


def join_key(parts: Sequence[str]) -> str:
    return SEPARATOR.join(parts)


def typed_key(text: str) -> list[str]:
    """As pages write one, with " / " between its parts."""
    return [part.strip() for part in text.split(" / ")]


def split_key(key: str) -> list[str]:
    return key.split(SEPARATOR)


def distinct(rows: pl.DataFrame, column: str | None) -> pl.Series:
    """A column's values, bar null."""
    return rows.select(cell(rows, column).drop_nulls().unique()).to_series()
