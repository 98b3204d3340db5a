import polars as pl

from graphs.intake.errors import BadFile, over_limit
from graphs.intake.tables.cells import nested_text
from graphs.intake.tables.raw import PLACE, RawTable, field_names
from lineage_core import limits


def parse(file: str, data: bytes) -> RawTable:
    try:
        scan = pl.scan_parquet(data)
        names = field_names(file, scan.collect_schema())
        if scan.select(pl.len()).collect().item() > limits.ROWS_PER_FILE:
            raise over_limit(file, limits.ROWS_PER_FILE, "rows")
        columns = dict(zip(names, pl.read_parquet(data), strict=True))
        frame = pl.DataFrame({name: _text(column) for name, column in columns.items()})
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise BadFile(file, f"it is damaged, or is not Parquet ({reason}).") from None
    typed = {name: pl.lit(True) for name, column in columns.items() if column.dtype.is_numeric()}
    return RawTable(file, frame.with_row_index(PLACE, 1), unit="row", typed=typed)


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
