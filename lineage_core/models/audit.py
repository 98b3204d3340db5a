import hashlib
import json
from datetime import UTC
from typing import Any, NoReturn

from django.db import models

from lineage_core.errors import Conflict


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise Conflict("The audit log is append-only.")


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    update = delete = _refuse


class AuditEntry(models.Model):
    """Who did what. Names are kept as text, so an entry outlives what it speaks of."""

    number = models.PositiveBigIntegerField(primary_key=True, help_text="From 1, with no gaps.")
    at = models.DateTimeField()
    actor = models.TextField()
    action = models.CharField(max_length=64)
    subject = models.TextField()
    incident = models.PositiveBigIntegerField(null=True, db_index=True)
    reason = models.TextField(default="")
    details = models.JSONField(default=dict)
    digest = models.CharField(max_length=64, help_text="Of this entry and all before it.")

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        super().save(force_insert=True)

    delete = _refuse

    def digest_after(self, previous: str) -> str:
        """docs/operations/access.md gives this recipe, and stored digests depend on it."""
        at = self.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        told = self.actor, self.action, self.subject, self.incident, self.reason, self.details
        text = json.dumps([previous, self.number, at, *told], sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()
