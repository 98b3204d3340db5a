"""Runs a pipeline with faults planted in it, and writes what it did as a run folder."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

Frames = Mapping[str, pl.DataFrame]
PERIOD = "_period"
"""Columns that start so are carried along for planting and linking, and are never written."""


@dataclass(frozen=True)
class Step:
    name: str
    key: list[str]
    make: Callable[[Frames], pl.DataFrame]
    """An aggregate is given its input's rows, and returns its own."""
    links: Mapping[str, list[str]] = field(default_factory=dict)
    """For each input, the columns here that hold its key."""
    sums: str = ""
    """The input that it groups by its own key."""
    number: str = ""
    """The column that a `changed` fault hits."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    faults: Sequence[str] = ()
    """The kinds that can be planted here."""
    segments: Sequence[str] = ()
    is_lookup: bool = False
    loosened: Callable[[Frames], pl.DataFrame] | None = None
    """The rows that a filter rightly keeps out."""


@dataclass(frozen=True)
class Shape:
    name: str
    steps: Sequence[Step]
    """The last is served."""
    periods: Sequence[str]
    """Those to try. History lies before them."""
    one_run_each: Sequence[str] = ()
    """Every period, if each is a run of its own."""


@dataclass(frozen=True)
class Fault:
    period: str
    stage: str
    kind: str
    segment: Mapping[str, str]
    is_whole: bool
    factor: float | None
    """What a `changed` number is multiplied by. None blanks it."""

    def hits(self, rows: pl.DataFrame) -> pl.Series:
        among = [pl.col(column) == value for column, value in self.segment.items()]
        a_third = pl.int_range(pl.len()).shuffle(seed=0) % 3 == 0
        hit = pl.all_horizontal(pl.col(PERIOD) == self.period, *among, self.is_whole or a_third)
        return rows.select(hit.fill_null(False)).to_series()


def run(
    shape: Shape, faults: Sequence[Fault] = ()
) -> tuple[Frames, dict[tuple[str, str], pl.DataFrame]]:
    """Each stage's rows, and the links of each edge."""
    frames: dict[str, pl.DataFrame] = {}
    links, keys = {}, {step.name: step.key for step in shape.steps}
    for step in shape.steps:
        own = [fault for fault in faults if fault.stage == step.name]
        if step.sums:
            rows = _spoilt(frames[step.sums], step, [f for f in own if f.kind == "dropped"], frames)
            links[step.name, step.sums] = _links(rows, step.key, keys[step.sums], keys[step.sums])
            own = [fault for fault in own if fault.kind != "dropped"]
        rows = step.make({step.sums: rows} if step.sums else frames)
        rows = frames[step.name] = _spoilt(rows, step, own, frames)
        for source, columns in step.links.items():
            found = _links(rows, step.key, columns, keys[source.partition(" ")[0]])
            edge = step.name, source.partition(" ")[0]
            links[edge] = pl.concat([links[edge], found]) if edge in links else found
    return frames, links


def write(shape: Shape, faults: Sequence[Fault], into: Path, name: str) -> list[Path]:
    frames, links = run(shape, faults)
    if not shape.one_run_each:
        return [
            _folder(
                shape,
                frames,
                links,
                into,
                pipeline=name,
                run="nightly",
                finished_at="2030-01-01T00:00Z",
            )
        ]
    return [
        _folder(
            shape,
            *_one_period(frames, links, day),
            into / day,
            pipeline=name,
            run=day,
            finished_at=f"{day}T23:59Z",
            interval={"start": f"{day}T00:00Z", "end": f"{day}T23:59Z"},
        )
        for day in shape.one_run_each
    ]


def _spoilt(
    rows: pl.DataFrame, step: Step, faults: Sequence[Fault], frames: Frames
) -> pl.DataFrame:
    for fault in faults:
        hit = fault.hits(rows)
        if fault.kind in ("never_arrived", "dropped"):
            rows = rows.filter(~hit)
        elif fault.kind == "duplicated":
            rows = pl.concat([rows, rows.filter(hit)])
        elif fault.kind == "changed":
            spoilt = pl.col(step.number) * pl.lit(fault.factor, pl.Float64)
            rows = rows.with_columns(
                pl.when(hit).then(spoilt).otherwise(step.number).alias(step.number)
            )
        elif step.loosened:
            more = step.loosened(frames)
            rows = pl.concat([rows, more.filter(fault.hits(more))])
        else:
            rows = pl.concat([rows, rows.filter(hit).with_columns(pl.col(step.key[0]) + "x")])
    return rows


def _links(
    rows: pl.DataFrame, key: list[str], columns: list[str], their_key: list[str]
) -> pl.DataFrame:
    theirs = (
        pl.col(here).alias(f"in_{there}") for here, there in zip(columns, their_key, strict=True)
    )
    return (
        rows.drop_nulls(columns)
        .select(pl.col(key).name.prefix("out_"), *theirs, PERIOD)
        .unique(maintain_order=True)
    )


def _one_period(
    frames: Frames, links: Mapping[tuple[str, str], pl.DataFrame], period: str
) -> tuple[Frames, dict[tuple[str, str], pl.DataFrame]]:
    def cut(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col(PERIOD) == period) if PERIOD in rows.columns else rows

    return {name: cut(rows) for name, rows in frames.items()}, {
        e: cut(rows) for e, rows in links.items()
    }


def _folder(
    shape: Shape,
    frames: Frames,
    links: Mapping[tuple[str, str], pl.DataFrame],
    into: Path,
    **run: Any,
) -> Path:
    def save(rows: pl.DataFrame, name: str) -> str:
        rows.drop(c for c in rows.columns if c.startswith("_")).write_parquet(
            into / f"{name}.parquet"
        )
        return f"{name}.parquet"

    into.mkdir(parents=True)
    stages = [
        {
            "name": step.name,
            "key": step.key,
            "rows": save(frames[step.name], step.name),
            "inputs": [
                {"stage": source, "links": save(rows, f"{name}.{source}")}
                for (name, source), rows in links.items()
                if name == step.name
            ],
            "served": step is shape.steps[-1],
            **step.fields,
        }
        for step in shape.steps
    ]
    manifest = {"format": 1, "namespace": "bench", **run, "stages": stages}
    (into / "run.json").write_text(json.dumps(manifest))
    return into
