"""Where a row went, in words."""

from graphs.analysis.record import expiry_among
from lineage_core.wording import count, some
from triage.selectors.journeys import Journey, Step
from triage.wording.values import key_text


def journey_text(journey: Journey) -> str:
    dropped = [step.stage.name for step in journey.steps if step.outcome == "dropped"]
    lost = [step.stage for step in journey.steps if step.outcome == "unknown"]
    unknown = [stage.name for stage in lost if not stage.expired_at]
    fate = [f"was dropped at {some(dropped)}"] if dropped else []
    if journey.feeds:
        fate.append(f"feeds {some([_values(step) for step in journey.feeds])}")
    elif journey.complete:
        fate.append("feeds no served value")
    text = f"{key_text(journey.key)} of {journey.steps[0].stage.name} "
    text += " and ".join(fate) or "cannot be followed to a served value"
    if journey.complete:
        return f"{text}."
    why = f"{some(unknown)} recorded no links for it" if unknown else "it may have gone further"
    if expiry := expiry_among(lost):
        why = f"{why}, and " * bool(unknown) + f"the rows of {expiry.of} expired on {expiry.at:%F}"
    return f"{text}. The record is incomplete: {why}."


def _values(step: Step) -> str:
    which = key_text(step.rows[0].row.key) if step.count == 1 else count(step.count, "value")
    return f"{which} of {step.stage.name}"
