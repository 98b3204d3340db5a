"""Ties each declared control total to a period, as the stage's rows spell them."""

from dataclasses import replace

import polars as pl

from graphs.analysis import frames
from graphs.analysis.history.calendar import Calendar
from graphs.intake.tables import Rows, dates
from graphs.services.drafts import StageFacts


def with_controls_placed(facts: StageFacts, table: Rows) -> tuple[StageFacts, list[str]]:
    """Also a warning for each that fits no period, and so would never be checked."""
    controls, column = facts.expects.controls, facts.layout.period or ""
    if not controls or column not in table.spellings:
        return facts, []
    declared = pl.Series([control.period for control in controls], dtype=pl.String)
    if (order := table.spellings[column].dates) in ("dmy", "mdy"):
        declared = dates.respell(declared, order)
    held = frames.distinct(table.frame, column)
    calendar = Calendar([*held])
    stray = [p for p in declared.drop_nulls() if len(held) and calendar.number(p) is None]
    warnings = [
        f"A control total of {facts.name} is not checked: its period, {period[:80]!r}, is not "
        f"written like those of {table.file}, such as {held.max()!r:.80}."
        for period in stray[:1]
    ]
    placed = tuple(replace(each, period=p) for each, p in zip(controls, declared, strict=True))
    return replace(facts, expects=replace(facts.expects, controls=placed)), warnings
