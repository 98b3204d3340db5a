"""Traces and comparisons in words."""

from collections.abc import Sequence
from decimal import Decimal

from graphs.analysis.gaps import Reason
from graphs.analysis.owners import NearestOwner
from graphs.analysis.twin import Verdict
from lineage_core.wording import count
from triage.results import (
    UNKNOWN,
    CodeChange,
    ComparedStage,
    ComparisonResult,
    Gap,
    Place,
    TracedStage,
    TraceResult,
)
from triage.wording import history
from triage.wording.findings import finding_text
from triage.wording.values import change_text, key_text, number_text

_GAPS = {
    Reason.ORPHAN_ROOT: "{stage} is not a source, yet has no recorded inputs",
    Reason.LINKS_MISSING: "{stage} recorded no links to {input}",
    Reason.BASELINE_LINKS_MISSING: "in the baseline, {stage} recorded no links to {input}",
    Reason.ROWS_UNLINKED: "no links were recorded for {rows} of {stage}",
    Reason.INPUT_ADDED: "{stage} reads {input}, which it did not read in the baseline",
    Reason.INPUT_REMOVED: "{stage} no longer reads {input}",
    Reason.INPUT_WITHOUT_ROWS: (
        "{stage} read a version of {input} for which no rows are recorded, "
        "in this run or in the baseline"
    ),
    Reason.EXPIRED: "the rows of {input} expired on {day}",
    Reason.ERASED: "the cells of {rows} of {stage} were erased on a privacy request",
    Reason.KEY_CHANGED: "{input} has other key columns than before, so its rows cannot be matched",
    Reason.VERSIONS_UNMATCHED: (
        "the versions of {input} that {stage} read could be matched with the baseline's "
        "only by their order"
    ),
    Reason.TOO_DEEP: "the walk reached its limit of stages at {stage}",
    Reason.OTHER_RUN: "{stage} reads {input} from another run, which may be where this began",
    Reason.BEYOND_NEW_DATA: "{stage} moved by more than its new data accounts for",
}
_NO_BASELINE = {
    "no_healthy_run": "There is no earlier healthy run to compare it with.",
    "stage_differs": "The baseline has no such stage, or gives it another key.",
    "new_period": "It has new data, with too little history to check that against.",
    "too_little_history": "There is too little history to tell whether that is usual.",
    "key_does_not_recur": "Its key does not come again in other periods, so it has no history.",
    "period_unfinished": "Its period was not over, and too few earlier runs saw one that early.",
    "period_unreadable": "Its period is blank, or is not written as the others are.",
}
SUPPLIER = "No stage lost this value's rows: the question is for the supplier."


def summary(key: Sequence[str], result: TraceResult) -> str:
    """What is off, why, and whom to ask: fit to paste into a chat."""
    if result["status_of_row"] == UNKNOWN:
        now = "" if result["value"] is None else f" is {number_text(result['value'])}, but"
        return f"{key_text(key)}{now} cannot be traced: {gap_text(result['gaps'][0])}."
    by_history = result["against"] == "history"
    state = history.state_text(result) if by_history else _state(result) + _value_moved(result)
    what = f"{key_text(key)} {state}"
    findings, gaps = result["findings"], result["gaps"]
    incomplete = f" The record is incomplete: {gap_text(gaps[0])}." if gaps else ""
    if (because := result["no_baseline_because"]) and not findings:
        return f"{what}. {_NO_BASELINE[because]}{incomplete}"
    if result["verdict"] == Verdict.SAME:
        usual = history.usual_text(result) or ", as in the baseline"
        caveats = history.rewritten_text(result) + incomplete
        return f"{what}{usual}. That is no promise that it is correct.{caveats}"
    if not findings:
        return f"{what}. No cause was found.{incomplete} {owner_text(gaps[0])}"
    causes = ", and ".join(map(finding_text, findings[:2]))
    more = f" ({count(len(findings) - 2, 'more finding')})" if findings[2:] else ""
    at = f" at {findings[0]['stage']}" if findings[1:] or gaps else ""
    caveats = _unopened(result) + history.uncompared_text(result) + history.rewritten_text(result)
    return f"{what}: {causes}{more}.{incomplete} {owner_text(findings[0], at)}{caveats}"


def off_text(result: TraceResult) -> str:
    status = "off" if result["status_of_row"] == "same" else result["status_of_row"]
    return change_text(result["value"], result["baseline_value"]) or status


def is_for_the_supplier(result: TraceResult) -> bool:
    return result["for_supplier"]


def gap_text(gap: Gap) -> str:
    rows, source = count(gap["count"], "row"), gap["input_dataset"] or gap["input"]
    told = {"stage": gap["stage"], "input": source, "day": (gap["expired_at"] or "")[:10]}
    text = _GAPS[Reason(gap["reason"])].format(**told, rows=rows)
    return f"{text} ({gap['note'].rstrip('.')})" if gap["note"] else text


def owner_text(place: Place, at: str = "") -> str:
    owner = place["owner"]
    return f"Owner{at}: {owner}." if owner else nobody_text(place["nearest_owner"], at)


def nobody_text(nearest: NearestOwner | None, at: str = "") -> str:
    nobody = f"No owner{at or ' there'}"
    if nearest is None:
        return f"{nobody}, nor at any stage near it."
    distance = f"{count(nearest['steps'], 'step')} {nearest['direction']}"
    return f"{nobody}; nearest: {nearest['team']}, {distance}."


def extent_text(result: TraceResult) -> str:
    stages, whole = result["stages"], result["rows_in_run"]
    run = stages[-1]["pipeline"], stages[-1]["run"]
    rows, missing = sum(s["looked_at"] for s in stages), sum(map(_missing, stages))
    own = sum(s["looked_at"] - _missing(s) for s in stages if (s["pipeline"], s["run"]) == run)
    elsewhere = rows - missing - own
    if result["ancestors"]:
        has = f"It has {count(rows - 1, 'ancestor')}"
        if elsewhere:
            return f"{has}: {own - 1:,} in this run and {elsewhere:,} in others."
        return f"{has}, of {count(whole, 'row')} in the run."
    if rows <= whole and not elsewhere:
        return f"Looked at {count(rows, 'row')}, of {whole:,} in the run."
    beyond = {"in other runs": elsewhere, "that only the baseline has": missing}
    parts = [f"{own:,} in this run", *(f"{n:,} {where}" for where, n in beyond.items() if n)]
    return f"Looked at {count(rows, 'row')}: {', '.join(parts)}."


def stage_extent_text(*, present: int, missing: int, rows: int) -> str:
    """Missing rows are looked at too, so they are set apart where "3 of 1" would be the result."""
    if present + missing <= rows:
        return f"{present + missing:,} of {count(rows, 'row')}"
    return f"{present:,} of {count(rows, 'row')} and {missing:,} missing"


def comparison_summary(result: ComparisonResult) -> str:
    stages = result["stages"]
    statuses = {stage["stage"]: {group["status"] for group in stage["groups"]} for stage in stages}
    differing = [name for name, found in statuses.items() if found - {"erased"}]
    erased = {name for name, found in statuses.items() if "erased" in found}
    unsure = sum(
        s["key_changed"] or bool(s["links_unknown"]) or s["stage"] in erased for s in stages
    )
    doubt = f" {count(unsure, 'stage')} could not be compared in full." if unsure else ""
    if not differing:
        return f"No row was found to differ from the baseline.{doubt}"
    extent = f"{len(differing):,} of {count(len(stages), 'stage')}"
    return f"Rows differ from the baseline at {extent}, first at {differing[0]}.{doubt}"


def comparison_notes(stage: ComparedStage) -> list[str]:
    lists = {
        "Columns that differ": stage["columns_changed"],
        "New columns": stage["columns_added"],
        "Columns gone": stage["columns_removed"],
        "Links could not be compared for": stage["links_unknown"],
    }
    notes = [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
    if change := stage["code_change"]:
        notes.append(code_change_text(change))
    if stage["key_changed"]:
        notes.append("Its key columns changed, so its rows cannot be matched.")
    if stage["rows"] is None or stage["baseline_rows"] is None:
        notes.append(f"Only {'the baseline' if stage['rows'] is None else 'this run'} has it.")
    return notes


def code_change_text(change: CodeChange) -> str:
    before, now = (name or "an unnamed version" for name in (change["baseline"], change["now"]))
    return f"The code of {change['stage']} changed, from {before} to {now}."


def _missing(stage: TracedStage) -> int:
    return sum(group["count"] for group in stage["groups"] if group["status"] == "missing")


def _unopened(result: TraceResult) -> str:
    """A band may hide a second fault, so the sentence that gets passed on must admit to it."""
    rows = sum(stage["within_band"] for stage in result["stages"])
    were = "was" if rows == 1 else "were"
    return f" {count(rows, 'row')} within tolerance {were} not opened." if rows else ""


def _value_moved(result: TraceResult) -> str:
    now, before = result["value_column"], result["baseline_value_column"]
    return f" (its value column is {now}, and was {before})" if before not in (None, now) else ""


def _state(result: TraceResult) -> str:
    value, baseline, status = result["value"], result["baseline_value"], result["status_of_row"]
    if status == "erased":
        return "cannot be compared with the baseline"
    if status == "missing":
        return "is missing" + ("" if baseline is None else f" (it was {number_text(baseline)})")
    if value is None:
        if baseline is not None:
            return f"holds no number (it was {number_text(baseline)})"
        return {"same": "is present", "extra": "is new"}.get(status, f"is {status}")
    now = f"is {number_text(value)}"
    if status == "same":
        return now
    if baseline is None:
        return f"{now}, and new" if status == "extra" else f"{now}, where there was no number"
    if value == baseline:
        return f"{now} as before, but its row is {status}"
    gap = Decimal(repr(value)) - Decimal(repr(baseline))  # Floats would give 44.180000000000064.
    return f"{now}, {'up' if gap > 0 else 'down'} {number_text(float(abs(gap)))}"
