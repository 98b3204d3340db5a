"""The demo: one healthy run of the meter pipeline, and two in which July goes wrong."""

from pathlib import Path

import polars as pl

from graphs.intake.folders import Directory
from graphs.intake.run_folder import import_folder
from lineage_site.demo.recording import record_run

_IN_JULY = pl.col("period") == "2026-07"


def write_demo(into: Path) -> list[Path]:
    readings = pl.read_csv(Path(__file__).with_name("readings.csv").read_bytes())
    deliveries = {
        "healthy": readings,
        "schema_changed": readings.with_columns(
            index=pl.when(~_IN_JULY).then("index"), index_value=pl.when(_IN_JULY).then("index")
        ),
        "late_arrival": readings.remove(_IN_JULY & (pl.col("subscriber") <= "A040")),
    }
    return [
        record_run(
            delivered,
            into / name,
            run=name,
            finished_at=f"2026-12-{day}T02:00:00Z",
            healthy=delivered is readings,
        )
        for day, (name, delivered) in enumerate(deliveries.items(), 20)
    ]


def load_demo(into: Path) -> None:
    for folder in write_demo(into):
        import_folder(Directory(folder), actor="demo")
