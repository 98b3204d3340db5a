"""What `backtrail capture dbt` prints."""

from collections import Counter
from collections.abc import Iterator, Mapping

from backtrail._capture.keys import NONE_FOUND
from backtrail._capture.stages import Stages
from backtrail._capture.survey import Model
from backtrail._record.stages import STAND_IN, Stage
from backtrail._text import plain

GIVE_A_KEY = "Give one with a unique test, or with `meta: {backtrail: {key: [a, b]}}`."


def dry_run(stages: Stages) -> Iterator[str]:
    for model in stages.models:
        period = stages.period(model)
        yield f"-- {plain(model.name)}: {_choices(model, stages.stage(model))}"
        if plan := stages.plan(model, period):
            yield f"{plan.sql}\n"
        elif model.table:
            cut = f" from {period.start} until {period.end}" if period else ""
            yield f"-- Reads the rows of {plain(model.table.sql)}{cut}. {plain(model.problem)}\n"
        else:
            yield f"-- Cannot be read: {plain(model.problem)}\n"


def summary(stages: Stages, recorded: Mapping[str, Stage]) -> Iterator[str]:
    width = max(len(plain(model.name)) for model in stages.models)
    for model in stages.models:
        stage, name = recorded[model.name], plain(model.name).ljust(width)
        if stage.key == (STAND_IN,):
            yield f"{name}  {plain(stage.keyless)}"
            continue
        own = [stage, *(part for part in recorded.values() if part.part_of == stage.name)]
        edges = [edge for part in own for edge in part.inputs]
        kinds = sorted({"table-level" if edge.links is None else edge.precision for edge in edges})
        links = f"links {', '.join(kinds)}; " if kinds else ""
        yield f"{name}  rows {stage.rows.height:,}; {links}{_choices(model, stage)}"
        notes = [
            *dict.fromkeys(edge.reason for edge in edges if edge.reason),
            *_check(model, stage),
        ]
        yield from (f"{'':{width}}  ! {plain(note)}" for note in notes)


def _choices(model: Model, stage: Stage) -> str:
    choices = [f"key {', '.join(model.key)} ({model.key_from})"] if model.key else []
    choices += [
        f"{role} {stage.fields[role]}" for role in ("value", "period") if role in stage.fields
    ]
    choices += [f"ignores {', '.join(ignore)}"] if (ignore := stage.fields.get("ignore")) else []
    return plain("; ".join(choices + ["served"] * bool(stage.fields.get("served"))))


def _check(model: Model, stage: Stage) -> Iterator[str]:
    if model.key_from == NONE_FOUND:
        yield f"No key was found, so its descriptive columns serve as one. {GIVE_A_KEY}"
    copies = Counter(stage.rows.select(stage.key))
    if repeated := sum(count > 1 for count in copies.values()):
        advice = "" if model.key_from == NONE_FOUND else f" If it is the wrong key: {GIVE_A_KEY}"
        yield f"Keys that repeat: {repeated:,}.{advice}"
    if nulls := copies[("",) * len(stage.key)]:
        yield f"Rows whose key is null: {nulls:,}."
