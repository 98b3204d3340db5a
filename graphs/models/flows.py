"""Data that people move by hand, and the logs of reads that bring it to light."""

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from graphs.models.catalog import Dataset
from lineage_core import limits


class ManualFlowQuerySet(models.QuerySet["ManualFlow"]):
    def past_review(self) -> "ManualFlowQuerySet":
        return self.filter(review_on__lt=timezone.localdate())


class ManualFlow(models.Model):
    """A copy that no pipeline reports. The walks meet it as a `Declaration`."""

    class Kind(models.TextChoices):
        EXPORT = "export"
        NOTEBOOK = "notebook"
        UPLOAD = "upload"

    source = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    target = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.EXPORT.value)
    owner = models.CharField(max_length=limits.NAME_LENGTH, help_text="A team's name.")
    note = models.TextField(blank=True)
    review_on = models.DateField()

    objects = ManualFlowQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "target"], name="flow_identity"),
            models.CheckConstraint(condition=~Q(source=F("target")), name="flow_is_no_loop"),
        ]

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"

    def get_absolute_url(self) -> str:
        return reverse("flow", args=[self.pk])

    @property
    def is_past_review(self) -> bool:
        return self.review_on < timezone.localdate()


class ReadLog(models.Model):
    """A log was compared with the graph. Its lines are not kept."""

    name = models.TextField()
    namespace = models.TextField()
    compared_at = models.DateTimeField(default=timezone.now)
    reads = models.PositiveBigIntegerField()
    first_read_at = models.DateTimeField()
    last_read_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Readership(models.Model):
    """What all the logs of a namespace say of one reader and one table."""

    id = models.UUIDField(primary_key=True, help_text="Follows from namespace, reader and table.")
    namespace = models.TextField()
    reader = models.TextField()
    table = models.TextField(help_text="As the log names it.")
    reads = models.PositiveBigIntegerField()
    first_read_at = models.DateTimeField()
    last_read_at = models.DateTimeField()
    flow = models.ForeignKey(ManualFlow, models.SET_NULL, null=True, related_name="readerships")
    dismissed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.reader} reading {self.table}"


class DismissedReader(models.Model):
    """An account that makes no manual flow whatever it reads, such as a pipeline's own."""

    namespace = models.TextField()
    reader = models.TextField(help_text="Case-folded.")

    def __str__(self) -> str:
        return self.reader
