"""What owners are sent."""

from collections.abc import Sequence

from lineage_core.pages import absolute_url
from lineage_core.wording import some
from triage.models import Incident
from triage.selectors.impact import Affected
from triage.selectors.outline import Outline
from triage.wording.incidents import summary
from triage.wording.traces import nobody_text

_DATASETS_LISTED = 15


def title(incident: Incident) -> str:
    state = incident.severity if incident.is_open else "closed"
    return " ".join(f"Incident {incident.pk} ({state}): {incident.title}".split())


def to_team(outline: Outline, theirs: Sequence[Affected], note: str) -> str:
    incident, more = outline.incident, len(theirs) - _DATASETS_LISTED
    lines = [f"- {each}: {_standing(each)}" for each in theirs[:_DATASETS_LISTED]]
    lines += [f"- and {more:,} more"] if more > 0 else []
    handler = f"{incident.assignee} is handling it: " if incident.assignee else ""
    note = "" if note == incident.title else note
    parts = [summary(outline), note, "\n".join(["Yours:", *lines]), handler + _link(incident)]
    return "\n\n".join(filter(None, parts))


def on_closing(incident: Incident, reason: str) -> str:
    return f"Closed as {incident.outcome}. Its pauses are lifted.\n\n{reason}\n\n{_link(incident)}"


def _standing(each: Affected) -> str:
    states = {
        "suspect": "suspect" if each.lasts == "certain" else "possibly suspect",
        "replaced": "was suspect, and has been replaced",
        "downstream": "downstream, with nothing marked",
    }
    text = "reported as bad" if each.is_bad else states[each.state]
    if each.flows:
        copies = [f"from {flow.source} by {flow.owner}" for flow in each.flows]
        text += f"; copied by hand {some(copies)}"
    if each.held:
        loose = (
            ""
            if each.held.state.stops_it
            else f", but {each.held.state.words}: stop its job by hand"
        )
        text += f"; paused{loose}"
    if each.lasts and each.last_good:
        text += f"; last good {each.last_good.written_at:%F %R} UTC"
    return f"{text}. {nobody_text(each.nearest)}" if each.nearest else f"{text}."


def _link(incident: Incident) -> str:
    return absolute_url(incident.get_absolute_url())
