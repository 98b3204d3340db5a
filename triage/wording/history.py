"""What history says, in words."""

from lineage_core.wording import count, some
from triage.results import Account, NewData, TraceResult
from triage.wording.values import number_text, percent_text, rough_text

_TIMES = 3  # Beyond this, a percentage is hard to read.


def state_text(result: TraceResult) -> str:
    """Follows the row's key."""
    value, usual = result["value"], result["baseline_value"]
    if value is None:
        state = "is missing" if result["status_of_row"] == "missing" else "is present"
        if usual is None or not result["value_column"]:
            return state
        return f"{state.replace('is present', 'holds no number')} (usually {rough_text(usual)})"
    if usual is None:
        return f"is {number_text(value)}"
    return f"is {number_text(value)}, {against_usual(value, usual)} the usual {rough_text(usual)}"


def against_usual(value: float, usual: float) -> str:
    if usual and value / usual >= _TIMES:
        return f"{rough_text(value / usual)} times"
    gap = abs((value - usual) / usual) if usual else abs(value)
    if gap < 0.005:
        return "close to"
    return f"{percent_text(gap) + ' ' if usual else ''}{'above' if value > usual else 'below'}"


def usual_text(result: TraceResult) -> str:
    """Why the verdict is `same`, if history had a say in it."""
    if history := result["history"]:
        if history["has_shifted"]:
            return ". It moved there some periods ago: trace the first of them to see why"
        unchecked = history["stages_unchecked"]
        but = f" ({some(unchecked)} could not be compared)" if unchecked else ""
        return (
            f". That is normal for {history['compared_with']}, and nothing upstream is unusual{but}"
        )
    if periods := sorted({period for new in result["new_data"] for period in new["periods"]}):
        return f". Only new data differs from the baseline, and that of {some(periods)} is usual"
    return ""


def uncompared_text(result: TraceResult) -> str:
    """The first finding may only echo an input that history cannot see into."""
    at, history = result["findings"][0]["stage"], result["history"]
    inputs = (
        name for stage in result["stages"] if stage["stage"] == at for name in stage["inputs"]
    )
    unseen = [name for name in inputs if history and name in history["stages_unchecked"]]
    return f" It may have begun at {some(unseen)}, which could not be compared." if unseen else ""


def rewritten_text(result: TraceResult) -> str:
    run = result["history"] and result["history"]["rewritten_since"]
    return (
        f" Most earlier periods changed too, and are taken as run {run!r} had them." if run else ""
    )


def new_data_text(new: NewData) -> str:
    text = f"New data at {new['stage']}: {count(new['count'], 'row')} for {some(new['periods'])}"
    if unchecked := new["periods_unchecked"]:
        return f"{text}. History could not check {some(unchecked)}."
    return f"{text}, checked against history."


def account_lines(account: Account) -> list[str]:
    usual = account["usual_rows"]
    lines = [count(account["rows"], "row") + ("" if usual is None else f", usually {usual:,.0f}")]
    if account["repeats"]:
        lines.append(f"{count(account['repeats'], 'repeated row')}")
    for loss in account["losses"]:
        share, usually = loss["unfed"] / max(loss["keys"], 1), loss["usual_share"]
        if loss["unfed"] or usually:
            told = "" if usually is None else f", usually {percent_text(usually)}"
            left_out = f"left out {loss['unfed']:,} of {loss['input']}"
            lines.append(f"{left_out} ({percent_text(share)}{told})")
    return lines
