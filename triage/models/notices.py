"""What the check after each import leaves for the on-call."""

from django.db import models
from django.utils import timezone

from graphs.models import Job, Run
from triage.models.incidents import Incident
from triage.models.inquiries import Trace


class Policy(models.Model):
    """How a pipeline's values are judged, and what follows when one is off."""

    class OnFinding(models.TextChoices):
        LIST = "list", "List it in the inbox"
        OPEN = "open", "Also open an incident"
        PAUSE = "pause", "Also open an incident, and pause what is downstream"

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    on_finding = models.CharField(max_length=8, choices=OnFinding, default=OnFinding.LIST)
    references = models.JSONField(default=list, help_text="The periods that are pinned.")

    def __str__(self) -> str:
        return f"policy of {self.job}"


class Check(models.Model):
    """A run's served values have been checked."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    baseline = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    checked = models.PositiveIntegerField()
    off = models.PositiveIntegerField()
    unchecked = models.PositiveIntegerField(help_text="With no baseline, or past the limit.")
    vouched = models.BooleanField(default=False, help_text="The run was healthy, so none was.")

    def __str__(self) -> str:
        return f"check of {self.run}"

    @property
    def in_doubt(self) -> int:
        """Values that were not checked, or passed against a run that is no longer vouched for."""
        is_shaken = self.baseline and not self.baseline.healthy
        return self.unchecked + (max(self.checked - self.off, 0) if is_shaken else 0)

    @property
    def is_due_again(self) -> bool:
        return self.vouched and not self.run.healthy and not self.run.rows_expired_at


class Notice(models.Model):
    """One cause, however many values and runs it has put off."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    dataset = models.TextField(help_text="Of the stage that the first finding names.")
    kind = models.CharField(max_length=16, help_text="Blank if no cause was found.")
    segment = models.JSONField(default=dict)
    opened_at = models.DateTimeField(default=timezone.now)
    dismissed_at = models.DateTimeField(null=True)
    incident = models.ForeignKey(Incident, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"notice {self.pk} of {self.job}"


class OffValue(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="values")
    trace = models.OneToOneField(Trace, models.CASCADE, related_name="+")
    period = models.TextField(blank=True, help_text="If it was traced against history.")
    rewritten = models.BooleanField(default=False, help_text="Its run changed most periods.")
    superseded_by = models.ForeignKey(
        Run, models.PROTECT, null=True, related_name="+", help_text="It wrote the value again."
    )

    def __str__(self) -> str:
        return str(self.trace)
