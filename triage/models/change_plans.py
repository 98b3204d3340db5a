"""A change that somebody means to make, and what each consumer has done about it."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from graphs.models import Dataset


class ChangePlan(models.Model):
    """Unsaved, it is the question alone. Its consumers come from the graph whenever it is read."""

    class Kind(models.TextChoices):
        RENAME = "rename", "Rename"
        DROP = "drop", "Drop"
        TYPE = "type", "Change the type of"
        UNIT = "unit", "Change the unit of"
        MEANING = "meaning", "Change the meaning of"

    class State(models.TextChoices):
        OPEN = "open"
        FINISHED = "finished"
        DROPPED = "dropped"

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    column = models.TextField(blank=True, help_text="Blank for all of the dataset.")
    column_was_known = models.BooleanField(default=False, help_text="When the plan was saved.")
    kind = models.CharField(max_length=8, choices=Kind)
    note = models.TextField(blank=True)
    saved_at = models.DateTimeField(default=timezone.now)
    saved_by = models.TextField()

    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    closed_at = models.DateTimeField(null=True)
    closed_by = models.TextField(default="")
    reason = models.TextField(default="")
    last_survey = models.JSONField(null=True, help_text="What the graph said when it was closed.")

    def __str__(self) -> str:
        return f"{self.Kind(self.kind).label} {self.subject}"

    def get_absolute_url(self) -> str:
        return reverse("change", args=[self.pk])

    @property
    def subject(self) -> str:
        return f"{self.dataset}.{self.column}" if self.column else str(self.dataset)

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def readers_go_first(self) -> bool:
        """A reader can stop reading, or take two types, before anything has changed.

        It cannot read a name that is not there yet, nor tell one unit or meaning from another.
        For those the new is published beside the old, and consumers follow it down.
        """
        return self.kind in (self.Kind.DROP, self.Kind.TYPE)


class Checklist(models.Model):
    """One consumer's three entries. An edge does not prove that it can cope, so people say so."""

    plan = models.ForeignKey(ChangePlan, models.CASCADE, related_name="checklists")
    consumer = models.UUIDField()
    last_seen = models.JSONField(help_text="The consumer, to be shown once the graph has lost it.")
    came_later = models.BooleanField(default=True, help_text="Than the plan was saved.")

    requirement = models.TextField(default="", help_text="Blank while the suggestion stands.")
    met_at = models.DateTimeField(null=True)
    met_by = models.TextField(default="")
    fixture = models.TextField(default="")
    fixture_at = models.DateTimeField(null=True)
    fixture_by = models.TextField(default="")
    signed_at = models.DateTimeField(null=True)
    signed_by = models.TextField(default="")
    signed_for = models.JSONField(default=list, help_text="Its columns that were affected then.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["plan", "consumer"], name="one_checklist_each")
        ]

    def __str__(self) -> str:
        return f"checklist of {self.last_seen['name']}"
