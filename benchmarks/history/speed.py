"""Times traces against history in runs of a million rows and more."""

import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.history import pipelines, shapes
from benchmarks.history.planting import faults_for
from graphs.intake.folders import Directory
from graphs.intake.run_folder import import_folder
from graphs.models import Run
from lineage_core.progress import unwatched
from triage.services.traces import trace_answer, trace_request

_ORDERS_A_DAY = (2_700, 8_700)  # A million rows in the run, then a million in its source.


def report() -> None:
    print(
        "| Rows in the run | In its source | First trace, with profiling | Then: median | Worst |"
    )
    print("|---|---|---|---|---|")
    for a_day in _ORDERS_A_DAY:
        shape = shapes.shop(2, f"speed {a_day}", a_day=a_day)
        with tempfile.TemporaryDirectory() as scratch:
            [folder] = pipelines.write(
                shape, faults_for(shape, 2), Path(scratch, "run"), shape.name
            )
            run, _ = import_folder(Directory(folder), actor="benchmark")
        first, *others = (_seconds(run, period) for period in shape.periods[-41:])
        source = run.children.get(name="orders").row_count
        times = " | ".join(f"{each:.2f} s" for each in (first, median(others), max(others)))
        print(f"| {run.row_count:,} | {source:,} | {times} |", flush=True)


def _seconds(run: Run, period: str) -> float:
    start = perf_counter()
    trace = trace_request(run=run, stage="revenue", key=[period], actor="benchmark")
    trace_answer(trace=trace, progress=unwatched)
    return perf_counter() - start
