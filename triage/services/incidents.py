"""What responders do to an incident, from acknowledging it to closing it."""

from typing import Any

from django.utils import timezone

from graphs.services.lock import record_lock
from graphs.services.marks import marks_dismiss
from lineage_core.errors import Conflict
from lineage_core.models import User
from triage.models import Incident
from triage.selectors.outline_copies import basis_of
from triage.services.following import marks_outdate_all
from triage.services.log import log, require_open
from triage.services.messages import owners_tell_of_closing
from triage.services.outlines import outline_now
from triage.services.pauses import incident_resume
from triage.wording.incidents import closing_warnings


class Unfinished(Conflict):
    code = "unfinished"


@record_lock()
def incident_change(*, incident: Incident, actor: str, reason: str = "", **fields: Any) -> None:
    incident.refresh_from_db()
    if changes := {name: new for name, new in fields.items() if getattr(incident, name) != new}:
        for name, value in changes.items():
            setattr(incident, name, value)
        incident.save()
        told = {name: str(value or "") for name, value in changes.items()}
        log(incident, actor, "incident.change", reason, changes=told)


@record_lock()
def incident_acknowledge(*, incident: Incident, actor: str, person: User | None) -> None:
    """Whoever takes up an incident that is nobody's becomes its assignee."""
    require_open(incident)
    if not incident.acknowledged_at:
        incident.acknowledged_at, incident.acknowledged_by = timezone.now(), actor
        incident.assignee = incident.assignee or person
        incident.save()
        log(incident, actor, "incident.acknowledge", assignee=str(incident.assignee or ""))


def incident_comment(*, incident: Incident, text: str, actor: str) -> None:
    log(incident, actor, "incident.comment", text)


def incident_close(
    *, incident: Incident, outcome: str, reason: str, actor: str, confirm: bool = False
) -> None:
    """Resumes what it holds, since nobody would be watching those pauses any more."""
    basis = basis_of(incident)
    warnings = _warnings(incident, confirm)  # For a large one this takes too long to hold the lock.
    with record_lock():
        require_open(incident)
        if not confirm and basis_of(incident) != basis:
            warnings = _warnings(incident, confirm)
        incident_resume(incident=incident, reason=reason, actor=actor)
        marks_outdate_all()
        incident.outcome, incident.closed_at = outcome, timezone.now()
        incident.save()
        marks_dismiss(incident=incident.pk, dismissed=outcome == Incident.Outcome.EXPECTED)
        log(incident, actor, "incident.close", reason, outcome=outcome, warnings=warnings)
        owners_tell_of_closing(incident=incident, reason=reason)


def _warnings(incident: Incident, confirmed: bool) -> list[str]:
    require_open(incident)
    warnings = closing_warnings(outline_now(incident))
    if warnings and not confirmed:
        raise Unfinished(f"{' '.join(warnings)} Confirm to close it anyway.", warnings=warnings)
    return warnings


@record_lock()
def incident_reopen(*, incident: Incident, reason: str, actor: str) -> None:
    incident.refresh_from_db()
    if not incident.is_open:
        incident.outcome, incident.closed_at = "", None
        incident.save()
        marks_dismiss(incident=incident.pk, dismissed=False)
        log(incident, actor, "incident.reopen", reason)
        marks_outdate_all()
