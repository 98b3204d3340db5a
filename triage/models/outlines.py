from django.db import models

from triage.models.incidents import Incident


class OutlineCopy(models.Model):
    """The outline of an incident that is too large to work out for each page. It can be dropped."""

    TASK = "triage.tasks.outline_incident"

    incident = models.OneToOneField(Incident, models.CASCADE, primary_key=True, related_name="+")
    basis = models.TextField(help_text="While this stays the same, so does the outline.")
    made_at = models.DateTimeField()
    digest = models.CharField(max_length=64)
    content = models.BinaryField(help_text="JSON, deflated.")

    def __str__(self) -> str:
        return f"outline of incident {self.pk}"
