"""Findings in words."""

from collections.abc import Mapping

from graphs.analysis.history.evidence import Counted, Evidence
from graphs.analysis.rules import Kind
from lineage_core.wording import count
from triage.results import Finding, Measure
from triage.wording.values import number_text, percent_text, rough_text

_HAPPENED = {
    Kind.NEVER_ARRIVED: "never arrived at {stage}",
    Kind.DROPPED: "{were} dropped at {stage}",
    Kind.DUPLICATED: "{were} duplicated at {stage}",
    Kind.CHANGED: "changed at {stage}",
    Kind.ADDED: "{were} added at {stage}",
    Kind.RELINKED: "{were} built from other rows at {stage}",
}
_EVIDENCE = {
    Evidence.ACCOUNTING: "Accounting inside the run",
    Evidence.RECURRING_KEYS: "Keys that come every period",
    Evidence.ROSTER: "The declared roster",
    Evidence.CONTROL_TOTAL: "The declared control total",
    Evidence.ROW_COUNT: "Row counts",
    Evidence.LEVEL: "The level of a column",
    Evidence.NULL_RATE: "The null rate of a column",
}
_ESTIMATED = (Counted.ROWS, Counted.UNFED)
VALUE_SHOWN = 60


def finding_text(finding: Finding, in_general: bool = False) -> str:
    """`in_general`: for a cause of several values, each of which has its own count."""
    measure = finding["measure"]
    if measure and measure["counted"] == Counted.TOTAL:
        return _total_text(finding, measure)
    rows = "rows" if in_general else _how_many(finding)
    if finding["keys_of"] != finding["stage"] and finding["evidence"] != Evidence.ROSTER:
        rows += f" of {finding['keys_of']}"
    if measure and finding["segment"]:
        rows += f" with {segment_text(finding['segment'])}"
    if 0 < len(finding["periods"]) <= 2:
        rows += f" for {' and '.join(finding['periods'])}"
    were = "was" if rows.startswith("1 row") else "were"
    text = f"{rows} {_HAPPENED[Kind(finding['kind'])].format(stage=finding['stage'], were=were)}"
    columns = finding["columns"]
    return f"{text} ({', '.join(columns[:4])}{', …' if columns[4:] else ''})" if columns else text


def segment_text(segment: Mapping[str, str | None]) -> str:
    return " and ".join(
        f"no {column}" if value is None else f"{column} = {value[:VALUE_SHOWN]}"
        for column, value in segment.items()
    )


def evidence_text(finding: Finding) -> str:
    share = f"About {percent_text(finding['share'])} of the gap."
    if measure := finding["measure"]:
        return f"{_EVIDENCE[Evidence(finding['evidence'])]}: {_measured(finding, measure)}. {share}"
    segment = finding["segment"]
    return f"Mostly the rows with {segment_text(segment)}. {share}" if segment else share


def _measured(finding: Finding, measure: Measure) -> str:
    if _is_hidden(measure):
        return f"its {measure['counted']} is off"
    now, usual, counted = measure["now"] or 0, measure["usual"] or 0, measure["counted"]
    if finding["evidence"] == Evidence.ROSTER:
        return f"{count(finding['count'], 'key')} of {finding['keys_of']} did not come"
    if finding["evidence"] == Evidence.CONTROL_TOTAL:
        return f"{counted} {number_text(now)}, declared {number_text(usual)}"
    if counted == Counted.ABSENT:
        return f"{now:,.0f} did not come, usually {usual:,.0f}"
    if counted == Counted.RATIO and usual:
        return f"{rough_text(now / usual)} times what its inputs usually give"
    if counted in (Counted.LEVEL, Counted.RATIO, Counted.TOTAL):
        return f"{counted} {rough_text(now)}, usually {rough_text(usual)}"
    return f"{now:,.0f} {counted}, usually {usual:,.0f}"


def _is_hidden(measure: Measure) -> bool:
    return measure["now"] is None and measure["usual"] is None


def _how_many(finding: Finding) -> str:
    rows, measure = count(finding["count"], "row"), finding["measure"]
    if measure and measure["counted"] in _ESTIMATED and round(measure["usual"] or 0):
        return rows if finding["evidence"] == Evidence.CONTROL_TOTAL else f"about {rows}"
    return rows


def _total_text(finding: Finding, measure: Measure) -> str:
    stage, column = finding["stage"], next(iter(finding["columns"]), "rows")
    if finding["evidence"] != Evidence.CONTROL_TOTAL:
        return f"it changed at {stage}, and no stage upstream shows why"
    if _is_hidden(measure):
        return f"{column} at {stage} does not add up to the declared total"
    now, due = (number_text(number or 0) for number in (measure["now"], measure["usual"]))
    return f"{column} at {stage} adds up to {now}, not the declared {due}"
