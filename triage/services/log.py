from collections.abc import Iterable

from lineage_core.audit import audit
from lineage_core.errors import Conflict
from lineage_core.models import AuditEntry
from triage.models import Incident

SYSTEM = "Backtrail"


def log(
    incident: Incident, actor: str, action: str, reason: str = "", **details: object
) -> AuditEntry:
    return audit(
        actor=actor, action=action, subject=incident, incident=incident.pk, reason=reason, **details
    )


def names(things: Iterable[object]) -> list[str]:
    return sorted(map(str, things))


def require_open(incident: Incident) -> None:
    """Call this first under the record's lock: it also reloads what another may have changed."""
    incident.refresh_from_db()
    if not incident.is_open:
        raise Conflict(f"Incident {incident.pk} is closed. Reopen it to change it.")
