"""The audit log: each entry's digest covers the one before, so none can change unseen."""

import json

from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from lineage_core.errors import Conflict
from lineage_core.locks import exclusively
from lineage_core.models import AuditEntry


class BrokenChain(Conflict):
    code = "broken_chain"


@exclusively("audit")
def audit(
    *,
    actor: str,
    action: str,
    subject: object,
    incident: int | None = None,
    reason: str = "",
    **details: object,
) -> AuditEntry:
    """Call this inside the transaction that makes the change."""
    last = AuditEntry.objects.only("digest").last()
    entry = AuditEntry(
        number=last.number + 1 if last else 1,
        at=timezone.now(),
        actor=actor,
        action=action,
        subject=str(subject),
        incident=incident,
        reason=reason,
        details=json.loads(json.dumps(details, cls=DjangoJSONEncoder)),
    )
    entry.digest = entry.digest_after(last.digest if last else "")
    entry.save()
    return entry


def audit_verify(*, containing: str = "") -> AuditEntry | None:
    """Returns the last entry. Only a digest kept elsewhere can show that the end was cut off."""
    last, found = None, not containing
    for number, entry in enumerate(AuditEntry.objects.iterator(), 1):
        if entry.number != number:
            raise BrokenChain(f"Entry {number} of the audit log is missing.")
        if entry.digest != entry.digest_after(last.digest if last else ""):
            raise BrokenChain(f"Entry {number} of the audit log has been altered.")
        last, found = entry, found or entry.digest == containing.strip().lower()
    if not found:
        raise BrokenChain("No entry has that digest: the log was cut short, or written anew.")
    return last
