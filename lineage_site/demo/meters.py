"""A small billing pipeline over fictional water meters. It knows nothing of Backtrail."""

import polars as pl

READING = ["subscriber", "period"]


def screen(source: pl.DataFrame) -> pl.DataFrame:
    """Keep the readings that can be billed."""
    billable = (pl.col("index") >= 0) & (pl.col("unit") == "m3")
    return source.filter(billable).select(*READING, "region", "type", "index", "unit")


def dedupe(screened: pl.DataFrame) -> pl.DataFrame:
    return screened.unique(READING, keep="last", maintain_order=True)


def consumption(readings: pl.DataFrame) -> pl.DataFrame:
    """What was used in a month is its reading less that of the month before."""
    before = readings.select("subscriber", previous="period", index_before="index")
    return (
        readings.with_columns(previous=month_before(pl.col("period")))
        .join(before, ["subscriber", "previous"], maintain_order="left")
        .with_columns(m3=pl.col("index") - pl.col("index_before"))
        .drop("previous", "index_before")
    )


def summary(used: pl.DataFrame) -> pl.DataFrame:
    return used.group_by("region", "period", maintain_order=True).agg(pl.sum("m3"))


def serve(totals: pl.DataFrame) -> pl.DataFrame:
    return totals.group_by("region", maintain_order=True).agg(pl.mean("m3").round(2))


def month_before(period: pl.Expr) -> pl.Expr:
    return period.str.to_date("%Y-%m").dt.offset_by("-1mo").dt.to_string("%Y-%m")
