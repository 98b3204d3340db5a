from datetime import datetime

from django.db import models

from graphs.models import Dataset, Job, Run
from triage.models.incidents import Incident


class Step(models.Model):
    """A job and interval to run again or, where no run is recorded, a dataset to put right."""

    id = models.UUIDField(primary_key=True, help_text="Follows from what is to be done.")
    incident = models.ForeignKey(Incident, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+", help_text="Its first.")
    outputs = models.PositiveIntegerField()
    broken = models.ForeignKey(
        Run, models.PROTECT, null=True, related_name="+", help_text="Its last suspect run."
    )
    repaired = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    done = models.BooleanField(default=False)
    after = models.JSONField(default=list, help_text="Ids of the steps that a person copies from.")

    ticked_at = models.DateTimeField(null=True)
    ticked_by = models.TextField(default="")
    reason = models.TextField(default="")

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        covers = f" for {self.interval[0]:%F %R} UTC" if self.interval else ""
        return f"{self.job or self.dataset}{covers}"

    @property
    def namespace(self) -> str:
        return (self.job or self.dataset).namespace

    @property
    def interval(self) -> tuple[datetime, datetime] | None:
        return self.broken.interval if self.broken else None

    @property
    def obstacle(self) -> str:
        """Why running a job again will not do."""
        if self.broken is None:
            return "No write of it is recorded. Put it right by hand, then tick this step."
        if self.broken.origin == Run.Origin.ARTIFACT:
            return "It was registered by hand. Build it again, and register the new version."
        if self.broken.origin == Run.Origin.MANUAL:
            return "It was recorded by hand. Do it again, record that too, then tick this step."
        if self.broken.streaming:
            return "It is a stream. Restart it from before the fault, as a new run."
        return ""


class CommandTemplate(models.Model):
    """How to replay a job. `triage.commands` fills it in."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text
