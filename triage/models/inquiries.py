import uuid
from collections.abc import Sequence

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils.http import urlencode

from graphs.models import Run
from lineage_core.models import Work


class Inquiry(models.Model):
    """A question about a run, which a worker answers once."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    work = models.ForeignKey(Work, models.PROTECT, related_name="+")
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    result = models.JSONField(null=True, help_text="As triage.results describes it.")

    class Meta:
        abstract = True


class Trace(Inquiry):
    """Why is this row off?"""

    class Against(models.TextChoices):
        TWIN = "twin"
        HISTORY = "history"

    baseline = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    stage = models.TextField()
    key = models.JSONField()
    against = models.CharField(max_length=16, choices=Against)
    references = models.JSONField(default=list, help_text="The periods that were pinned.")
    bands = models.BooleanField(default=True)
    asked_by = models.TextField()

    # Set on the copy that a reader is shown: see triage.selectors.veiled.
    hidden: Sequence[str] = ()
    outside: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.run}: {self.stage} {' / '.join(self.key)}"

    def get_absolute_url(self) -> str:
        return reverse("trace", args=[self.pk])


class Comparison(Inquiry):
    """How does this run differ from that one, stage by stage?"""

    baseline = models.ForeignKey(Run, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "baseline"], name="one_comparison_of_two_runs"),
            models.CheckConstraint(condition=~Q(run=F("baseline")), name="comparison_of_two_runs"),
        ]

    def __str__(self) -> str:
        return f"{self.run} against {self.baseline.name}"

    def get_absolute_url(self) -> str:
        query = urlencode({"baseline": self.baseline.name})
        return f"{reverse('compare', args=[self.run.uid])}?{query}"


class RowGroup(models.Model):
    """Rows that an answer points at, kept whole so that they can be paged and downloaded."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    trace = models.ForeignKey(Trace, models.CASCADE, null=True, related_name="groups")
    comparison = models.ForeignKey(Comparison, models.CASCADE, null=True, related_name="groups")
    incident = models.ForeignKey("Incident", models.CASCADE, null=True, related_name="groups")
    name = models.TextField()
    versions = models.JSONField(help_text="Ids of the versions on this run's side.")
    baseline_versions = models.JSONField(null=True, help_text="Null: nothing was compared.")
    ids = models.BinaryField(help_text="The rows, as graphs.analysis.diff numbers them.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(trace=None, comparison=None, incident__isnull=False)
                | Q(trace=None, incident=None, comparison__isnull=False)
                | Q(comparison=None, incident=None, trace__isnull=False),
                name="row_group_of_one_question",
            )
        ]

    def __str__(self) -> str:
        return self.name
