"""The answer of a trace that cannot start, since rows that it needs have expired."""

from graphs.analysis import browse, frames
from graphs.analysis.owners import owners_of
from graphs.analysis.pairs import Pairs
from graphs.analysis.record import Expired
from graphs.analysis.twin import Verdict
from graphs.rows.store import StoredRecord
from graphs.selectors.pipelines import pair_for
from lineage_core.wording import count
from triage import results
from triage.models import Trace
from triage.services.tracing.answers import expiry_gap, place_of


def expired_answer(trace: Trace, expiry: Expired) -> results.TraceResult:
    record = StoredRecord()  # A fresh one: they may have expired while the trace ran.
    alone = pair_for(Pairs(record), trace.run, None, trace.stage)
    stage = alone.stage
    rows = [] if stage.expiry else browse.rows_of(alone, alone.find(frames.join_key(trace.key)))
    place = place_of(stage, stage.name, owners_of(record.loaded))
    unopened: results.TracedStage = {
        **place,
        "rows": stage.row_count,
        "looked_at": 0,
        "extent": count(stage.row_count, "row"),
        "differ": 0,
        "within_band": 0,
        "inputs": [],
        "groups": [],
    }
    return {
        "against": trace.against,
        "verdict": Verdict.INCOMPLETE,
        "no_baseline_because": None,
        "status_of_row": results.UNKNOWN,
        "value": rows[0].value if rows else None,
        "baseline_value": None,
        "value_column": stage.layout.value,
        "baseline_value_column": None,
        "findings": [],
        "loss_stage": None,
        "for_supplier": False,
        "looked_at": {},
        "ancestors": None,
        "rows_in_run": trace.run.row_count,
        "gaps": [expiry_gap(place, stage.expiry or expiry)],
        "code_changes": [],
        "stages": [unopened],
        "supersets": [],
        "history": None,
        "accounting": [],
        "new_data": [],
    }
