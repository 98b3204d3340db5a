from lineage_core.models import AuditEntry


def audit(*, actor: str, action: str, subject: object, **details: object) -> None:
    """Call this inside the transaction that makes the change."""
    AuditEntry.objects.create(actor=actor, action=action, subject=str(subject), details=details)
