import polars as pl

from graphs.intake.errors import BadFile
from graphs.intake.isolation import Aborted, isolated
from graphs.intake.tables.cells import nested_text
from graphs.intake.tables.raw import PLACE, RawTable, field_names
from graphs.intake.tables.room import PER_CELL, check_room
from lineage_core import limits, memory

_SLACK = 512 * limits.MB


def parse(file: str, data: bytes, limit: int) -> RawTable:
    """polars reserves whatever sizes a file states, and aborts if it cannot."""
    try:
        frame, numeric = isolated(_read, file, data, limit)
    except Aborted:
        raise BadFile(file, "it is damaged, or inflates past the limit.") from None
    return RawTable(file, frame, unit="row", typed=dict.fromkeys(numeric, pl.lit(True)))


def _read(file: str, data: bytes, limit: int) -> tuple[pl.DataFrame, list[str]]:
    """The cells as text, and which columns held numbers."""
    try:
        memory.confine(_SLACK + 3 * len(data))
        scan = pl.scan_parquet(data)
        names = field_names(file, scan.collect_schema())
        rows = scan.select(pl.len()).collect().item()
        cells = rows * len(names)
        check_room(file, limit, size=cells, rows=rows, cells=cells)
        memory.confine(_SLACK + 4 * limit + PER_CELL * cells)
        columns = dict(zip(names, pl.read_parquet(data), strict=True))
        frame = pl.DataFrame({name: _text(column) for name, column in columns.items()})
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise BadFile(file, f"it is damaged, or is not Parquet ({reason}).") from None
    size = sum(int(column.str.len_bytes().cast(pl.Int64).sum()) for column in frame)
    check_room(file, limit, size=size + cells, rows=frame.height, cells=cells)
    numeric = [name for name, column in columns.items() if column.dtype.is_numeric()]
    return frame.with_row_index(PLACE, 1), numeric


def _text(column: pl.Series) -> pl.Series:
    column = column.alias("cells")
    if column.dtype.is_nested():
        texts = [None if value is None else nested_text(value) for value in column.to_list()]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype in (pl.Duration, pl.Time):
        return column.dt.to_string("iso")
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC")
    return column.cast(pl.String)
