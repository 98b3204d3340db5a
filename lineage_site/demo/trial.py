"""A fictional trial's subject table, built three times: at first, on more doses, and wrongly."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import polars as pl

import backtrail
from backtrail import join, same_key, using

_SUBJECTS = 12
_SWITCHED = ("S04", "S09")  # They were given the other arm's treatment.
_BUILDS = (
    ("1", 8, "ACTARM", "4be1f07"),
    ("2", 11, "ACTARM", "4be1f07"),
    ("3", 11, "ARM", "c90d2a6"),
)


def record_trial(into: Path, last_day: date) -> list[Path]:
    dm, folders = _demographics(), []
    for age, (name, dosed, actual_arm, code) in enumerate(_BUILDS, 1 - len(_BUILDS)):
        ex, folder = _exposure(dm.head(dosed), last_day), into / name
        facts: dict[str, Any] = {
            "finished_at": f"{last_day + timedelta(age)}T04:00Z",
            "healthy": actual_arm == "ACTARM",
            "code_version": code,
        }
        with backtrail.record("trial", namespace="clinical", run=name, out=folder, **facts) as run:
            run.stage("dm", dm, key="USUBJID", dataset="dm")
            run.stage("ex", ex, key=["USUBJID", "EXSEQ"], dataset="ex")
            run.stage(
                "adsl",
                _adsl(dm, ex, actual_arm),
                key="USUBJID",
                inputs={"dm": same_key(), "ex": join("USUBJID")},
                columns={
                    "USUBJID": "dm.USUBJID",
                    "TRT01P": "ARM",
                    "TRT01A": actual_arm,
                    "TRTSDT": using("EXSTDTC", kind="aggregation", expression="min(EXSTDTC)"),
                    "SAFFL": using("EXSTDTC", expression="'Y' if there is a dose, else 'N'"),
                },
                dataset="adsl",
                owner="data-science",
            )
        folders.append(folder)
    return folders


def _adsl(dm: pl.DataFrame, ex: pl.DataFrame, actual_arm: str) -> pl.DataFrame:
    first_doses = ex.group_by("USUBJID").agg(TRTSDT=pl.min("EXSTDTC"))
    return dm.join(first_doses, "USUBJID", how="left").select(
        "USUBJID",
        "TRTSDT",
        TRT01P="ARM",
        TRT01A=actual_arm,
        SAFFL=pl.when(pl.col("TRTSDT").is_null()).then(pl.lit("N")).otherwise(pl.lit("Y")),
    )


def _demographics() -> pl.DataFrame:
    arms = ["Placebo", "Active"]
    subjects = [f"S{number:02}" for number in range(1, _SUBJECTS + 1)]
    rows = [
        (id_, arms[n % 2], arms[(n + (id_ in _SWITCHED)) % 2]) for n, id_ in enumerate(subjects)
    ]
    return pl.DataFrame(rows, ["USUBJID", "ARM", "ACTARM"], orient="row")


def _exposure(dosed: pl.DataFrame, last_day: date) -> pl.DataFrame:
    rows = [
        (subject, dose, last_day - timedelta(days=40 - 2 * n - 7 * dose))
        for n, subject in enumerate(dosed["USUBJID"])
        for dose in (1, 2)
    ]
    return pl.DataFrame(rows, ["USUBJID", "EXSEQ", "EXSTDTC"], orient="row")
