"""Reads pandas, polars, Arrow and lists of dicts in batches, and imports none of them."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from backtrail._errors import BacktrailError

BATCH = 50_000
Batch = Sequence[Sequence[object]]
"""The cells of some rows, column by column."""


class Frame(NamedTuple):
    columns: Sequence[object]
    batches: Iterable[Batch]


def read(rows: Any) -> Frame:
    if _is(rows, "pandas", "DataFrame", "Series"):
        return _pandas(rows)
    if _is(rows, "polars", "DataFrame"):
        parts = rows.iter_slices(BATCH)
        return Frame(rows.columns, ([_polars(column) for column in part] for part in parts))
    if _is(rows, "pyarrow", "Table", "RecordBatch"):
        parts = (rows.slice(at, BATCH) for at in range(0, rows.num_rows, BATCH))
        return Frame(rows.schema.names, ([_arrow(c) for c in part.columns] for part in parts))
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        columns = list(dict.fromkeys(name for row in rows for name in row))
        parts = (rows[at : at + BATCH] for at in range(0, len(rows), BATCH))
        return Frame(columns, ([[row.get(c) for row in part] for c in columns] for part in parts))
    raise BacktrailError(
        "Rows must be a pandas or polars DataFrame, an Arrow table or a list of dicts, and this "
        f"{type(rows).__name__} is none of them. Collect what is lazy or can be read only once."
    )


def _is(rows: object, library: str, *kinds: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(rows, tuple(getattr(module, k) for k in kinds))


def _pandas(rows: Any) -> Frame:
    """A named index holds columns: `groupby` leaves its keys there."""
    frame = rows.to_frame(rows.name or "value") if rows.ndim == 1 else rows
    index = [name for name in frame.index.names if name is not None and name not in list(frame)]
    names = ["_".join(filter(None, map(str, c))) if isinstance(c, tuple) else c for c in frame]

    def batches() -> Iterator[Batch]:
        for at in range(0, len(frame), BATCH):
            part = frame.iloc[at : at + BATCH]
            columns = [part.index.get_level_values(name) for name in index]
            yield [_pandas_cells(c) for c in (*columns, *(c for _, c in part.items()))]

    return Frame([*index, *names], batches())


def _pandas_cells(column: Any) -> list[object]:
    """pandas means "missing" by NaN, NaT and NA alike."""
    is_narrow = str(column.dtype).lower().startswith(("float32", "float[pyarrow]"))
    cells = list(column.to_numpy("float32", na_value=0)) if is_narrow else column.tolist()
    missing = column.isna().tolist()
    return [None if gone else cell for cell, gone in zip(cells, missing, strict=True)]


def _polars(column: Any) -> Any:
    """As Python values, 32-bit floats would gain digits and times would lose nanoseconds."""
    if getattr(column.dtype, "time_zone", None):
        column = column.dt.convert_time_zone("UTC")
    is_lossy = str(column.dtype).startswith(("Float32", "Date"))
    return (column.cast(str) if is_lossy else column).to_list()


def _arrow(column: Any) -> Any:
    if getattr(column.type, "tz", None):
        column = column.cast(sys.modules["pyarrow"].timestamp(column.type.unit, "UTC"))
    is_lossy = str(column.type).startswith(("float", "timestamp", "date"))
    return (column.cast("string") if is_lossy else column).to_pylist()
