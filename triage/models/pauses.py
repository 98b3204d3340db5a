from django.db import models
from django.db.models import Q
from django.utils import timezone

from graphs.models import Dataset
from triage.models.incidents import Incident


class PauseQuerySet(models.QuerySet["Pause"]):
    def active(self) -> "PauseQuerySet":
        return self.filter(resumed_at=None)


class Pause(models.Model):
    """One pause of one dataset. The gate is shut while any incident holds it."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="pauses")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="pauses")
    actor = models.TextField()
    reason = models.TextField()
    paused_at = models.DateTimeField(default=timezone.now)
    resumed_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True, help_text="When the gate first refused a job.")
    let_through = models.JSONField(default=list, help_text="When a pass or override was used.")

    objects = PauseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["incident", "dataset"], condition=Q(resumed_at=None), name="held_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.dataset} paused by {self.incident}"


class GateAsk(models.Model):
    """About when a job last asked the gate about a dataset."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField()
    log_only = models.BooleanField(help_text="It publishes whatever the answer.")

    def __str__(self) -> str:
        return f"{self.dataset} at {self.at}"
