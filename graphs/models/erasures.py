import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from graphs.models.catalog import Dataset, Job
from graphs.models.versions import Version
from lineage_core.models import Work


class Erasure(models.Model):
    """A privacy request: first previewed, then carried out. Once done, it holds no value."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    work = models.ForeignKey(Work, models.PROTECT, related_name="+")
    reference = models.TextField()
    column = models.TextField()
    pipeline = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="+")
    value_count = models.PositiveIntegerField()
    values = models.JSONField(null=True, help_text="Canonical cells. Null once they are erased.")
    secret = models.TextField(default="", help_text="Makes the seals, and goes with the values.")

    asked_by = models.TextField()
    asked_at = models.DateTimeField(default=timezone.now)
    confirmed_by = models.TextField(default="")
    confirmed_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)
    searched_to = models.PositiveBigIntegerField(default=0, help_text="The id of a RowSet.")

    matched = models.JSONField(default=list, help_text="Indexes of the values that were found.")
    also = models.JSONField(default=dict, help_text="Counts of the other things that held cells.")

    class Meta:
        ordering = ["-asked_at"]

    def __str__(self) -> str:
        return f"erasure {self.reference}"

    def get_absolute_url(self) -> str:
        return reverse("erasure", args=[self.pk])

    @property
    def scope(self) -> Job | Dataset | None:
        return self.pipeline or self.dataset

    @property
    def state(self) -> str:
        if self.work.status == Work.Status.FAILED:
            return "failed"
        if self.confirmed_at:
            return "erasing" if self.work.is_pending else "erased"
        return "searching" if self.work.is_pending else "previewed"


class Holding(models.Model):
    """Rows of one version that an erasure found, and how."""

    class Basis(models.TextChoices):
        NAMED = "named", "They hold a value in that column"
        COPY = "copy", "Each was made from one such row"
        AGGREGATE = "aggregate", "They were made from such rows, by a stage that combines rows"
        ORIGIN = "origin", "Such rows were made from them, one for one"
        UNLINKED = "unlinked", "Its stage may have copied such rows, and no links say which"

    ERASES = (Basis.NAMED, Basis.COPY)

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="holdings", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="holdings")
    basis = models.CharField(max_length=16, choices=Basis)
    rows = models.PositiveBigIntegerField(null=True, help_text="Null: it cannot be told.")
    in_key = models.BooleanField(default=False, help_text="Their keys hold a value, and stay.")
    positions = models.BinaryField()
    erased_at = models.DateTimeField(null=True)
    cells = models.BinaryField(null=True, help_text="Until whatever quotes them is redacted.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["erasure", "version", "basis"], name="one_holding")
        ]

    def __str__(self) -> str:
        return f"{self.basis} rows of {self.version}"

    @property
    def stays(self) -> bool:
        return self.basis not in self.ERASES
