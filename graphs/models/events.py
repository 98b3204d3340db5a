import json
import zlib
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Event(models.Model):
    """An OpenLineage event as it came, less its passwords. The rest is folded from these."""

    class State(models.TextChoices):
        WAITING = "waiting"
        FOLDED = "folded"
        SPENT = "spent"  # Folded, and later events of its run say everything again.
        FAILED = "failed"

    digest = models.CharField(max_length=64, unique=True)
    run_id = models.TextField(help_text="Empty in a job or dataset event.")
    kind = models.CharField(max_length=8, help_text="Its eventType, or JOB or DATASET.")
    subject = models.TextField(help_text="The name of its job or dataset.")
    at = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now)
    sender = models.TextField()
    size = models.PositiveIntegerField()
    body = models.BinaryField(help_text="Canonical JSON, deflated.")
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    aside = models.BooleanField(default=False, help_text="It broke a batch, and is folded alone.")
    was_folded = models.BooleanField(
        default=False, help_text="So a rebuild may rely on it at once."
    )

    class Meta:
        indexes = [
            models.Index(fields=["run_id", "state"], name="event_of_run"),
            models.Index(fields=["id"], condition=Q(state="waiting"), name="event_waiting"),
            models.Index(fields=["id"], condition=Q(state="failed"), name="event_failed"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"

    @property
    def text(self) -> bytes:
        return zlib.decompress(self.body)

    @staticmethod
    def parse(text: bytes) -> Any:
        """NaN and the infinities are no JSON, and read as null."""
        return json.loads(text, parse_constant=lambda _: None)


class Rejection(models.Model):
    """Something that was sent as an event and could not be used. Only the newest are kept."""

    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    sender = models.TextField()
    reason = models.TextField()
    excerpt = models.TextField()

    def __str__(self) -> str:
        return self.reason
