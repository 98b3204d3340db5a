"""Chooses the faults: every kind at every stage in turn, each in a period of its own."""

import random
from itertools import cycle

import polars as pl

from benchmarks.history.pipelines import PERIOD, Fault, Shape, Step, run

EVERY = 5
_LEAST_SHARE = 0.05  # Of the period's rows that a fault must hit, in the stage where it does.
_FACTORS = (100, 0.01, 2, 0.5, None)


def faults_for(shape: Shape, seed: int) -> list[Fault]:
    chance, (frames, _) = random.Random(f"{shape.name}{seed}"), run(shape)
    kinds = [(step, kind) for step in shape.steps for kind in step.faults]
    chance.shuffle(kinds)
    faults = []
    for period, (step, kind) in zip(shape.periods[::EVERY], cycle(kinds)):
        one_number = bool(step.sums) and kind == "changed"
        is_whole = one_number or step.is_lookup or chance.random() < 0.5
        rows = frames[step.sums or step.name]
        if kind == "added" and step.loosened:
            rows = pl.concat(
                [rows.with_columns(_hit=False), step.loosened(frames).with_columns(_hit=True)]
            )
        segments = (
            [{}] if one_number else _segments(rows.filter(pl.col(PERIOD) == period), step, is_whole)
        )
        factor = chance.choice(_FACTORS[:-1] if one_number else _FACTORS)
        if segments:
            faults.append(Fault(period, step.name, kind, chance.choice(segments), is_whole, factor))
    return faults


def _segments(rows: pl.DataFrame, step: Step, is_whole: bool) -> list[dict[str, str]]:
    """Of one column or two, and large enough to matter."""
    least = _LEAST_SHARE * rows.height * (1.2 if is_whole else 3)
    rows = rows.filter("_hit") if "_hit" in rows.columns else rows
    found = []
    for columns in [[column] for column in step.segments] + [list(step.segments[:2])] * (
        len(step.segments) > 1
    ):
        sizes = rows.group_by(columns).len().filter(pl.col("len") >= least).sort(columns)
        found += sizes.drop("len").to_dicts() * (1 if columns[1:] else 2)
    return found
