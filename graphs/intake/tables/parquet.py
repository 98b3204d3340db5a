import polars as pl

from graphs.analysis.cells import nested_text, rewrite
from graphs.analysis.cores import on_cores
from graphs.intake.errors import BadFile
from graphs.intake.isolation import Aborted, isolated
from graphs.intake.tables.raw import PLACE, RawTable, field_names
from graphs.intake.tables.room import PER_CELL, check_room
from lineage_core import limits, memory

_SLACK = 512 * limits.MB


def parse(file: str, data: bytes, limit: int) -> RawTable:
    """polars reserves whatever sizes a file states, and aborts if it cannot. So a child tries."""
    try:
        names = isolated(_try_reading, file, data, limit)
    except Aborted:
        raise BadFile(file, "it is damaged, or inflates past the limit.") from None
    rows = pl.read_parquet(data)
    types = dict(zip(names, rows.dtypes, strict=True))
    texts = on_cores(_text, rows, worth_it=len(data) > limits.MB)
    return RawTable(
        file,
        pl.DataFrame(dict(zip(names, texts, strict=True))).with_row_index(PLACE, 1),
        unit="row",
        typed={name: pl.lit(True) for name, kind in types.items() if kind.is_numeric()},
        canonical={name for name, kind in types.items() if _has_one_spelling(kind)},
    )


def _try_reading(file: str, data: bytes, limit: int) -> list[str]:
    """Returns its fields."""
    try:
        memory.confine(_SLACK + 3 * len(data))
        scan = pl.scan_parquet(data)
        names = field_names(file, scan.collect_schema())
        rows = scan.select(pl.len()).collect().item()
        cells = rows * len(names)
        check_room(file, limit, size=cells, rows=rows, cells=cells)
        memory.confine(_SLACK + 4 * limit + PER_CELL * cells)
        columns = (scan.select(pl.nth(index)).collect().to_series() for index in range(len(names)))
        size = sum(map(_text_size, columns))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise BadFile(file, f"it is damaged, or is not Parquet ({reason}).") from None
    check_room(file, limit, size=size + cells, rows=rows, cells=cells)
    return names


def _has_one_spelling(kind: pl.DataType) -> bool:
    return kind.is_integer() or kind in (pl.Boolean, pl.Date, pl.Datetime)


def _text_size(column: pl.Series) -> int:
    """Of numbers and times, it is enough to spell the extremes."""
    if column.dtype.is_numeric() or _has_one_spelling(column.dtype):
        extremes = _text(pl.concat([column.top_k(1), column.bottom_k(1)]))
        return len(column) * max(extremes.str.len_bytes().fill_null(0), default=0)
    return int(_text(column).str.len_bytes().cast(pl.Int64).sum())


def _text(column: pl.Series) -> pl.Series:
    column = column.alias("cells")
    if column.dtype.is_nested():
        texts = [None if value is None else nested_text(value) for value in column.to_list()]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype in (pl.Duration, pl.Time):
        return column.dt.to_string("iso")
    if isinstance(column.dtype, pl.Datetime):
        return _moments(column, is_instant=bool(column.dtype.time_zone))
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _moments(column: pl.Series, *, is_instant: bool) -> pl.Series:
    """As `cells.canonical` spells them, in a fraction of its time."""
    text = (column.dt.convert_time_zone("UTC") if is_instant else column).dt.to_string("%FT%T%.f")
    text = rewrite(text, r"\.", lambda fractional: fractional.str.strip_chars_end("0"))
    return text + "Z" if is_instant else text.str.strip_suffix("T00:00:00")
