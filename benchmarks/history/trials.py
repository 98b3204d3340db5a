"""Imports pipelines with planted faults, and traces every period of them."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.history import pipelines
from benchmarks.history.pipelines import PERIOD, Fault, Shape
from benchmarks.history.planting import faults_for
from graphs.intake.folders import Directory
from graphs.intake.run_folder import import_folder
from graphs.models import Run
from graphs.selectors.pipelines import run_by_name
from lineage_core.progress import unwatched
from triage.results import TraceResult
from triage.services.traces import trace_answer, trace_request


@dataclass(frozen=True)
class Trial:
    period: str
    fault: Fault | None
    result: TraceResult

    @property
    def right_stage(self) -> bool:
        first = self.result["findings"][:1]
        return bool(first and self.fault and first[0]["stage"] == self.fault.stage)

    @property
    def all_right(self) -> bool:
        if not (self.right_stage and self.fault):
            return False
        first = self.result["findings"][0]
        return (first["kind"], first["segment"]) == (self.fault.kind, self.fault.segment)


def trials(shape: Shape, seed: int) -> Iterator[Trial]:
    """No fault is ever marked suspect, so each stays in the history of the periods after it."""
    name, faults = f"{shape.name} {seed}", {f.period: f for f in faults_for(shape, seed)}
    if not Run.objects.filter(job__name=name).exists():
        with tempfile.TemporaryDirectory() as scratch:
            for folder in pipelines.write(
                shape, list(faults.values()), Path(scratch, "runs"), name
            ):
                import_folder(Directory(folder), actor="benchmark")
    target, chance = shape.steps[-1], random.Random(seed)
    served = pipelines.run(shape)[0][target.name].sort(target.key)
    looks_back = any(" " in source for step in shape.steps for source in step.links)
    for before, period in zip(["", *shape.periods], shape.periods, strict=False):
        if not (looks_back and before in faults):  # Such a period is neither normal nor planted.
            key = chance.choice(served.filter(pl.col(PERIOD) == period).select(target.key).rows())
            run = run_by_name(pipeline=name, run=period if shape.one_run_each else "nightly")
            trace = trace_request(run=run, stage=target.name, key=key, actor="benchmark")
            trace_answer(trace=trace, progress=unwatched)
            trace.refresh_from_db()
            yield Trial(period, faults.get(period), trace.result)
