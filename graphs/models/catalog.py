"""The things that have a name and outlast any run."""

from django.db import models
from django.urls import reverse

from lineage_core import limits


class Criticality(models.TextChoices):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


class Team(models.Model):
    name = models.CharField(max_length=limits.NAME_LENGTH, unique=True)

    def __str__(self) -> str:
        return self.name


class Named(models.Model):
    """Both parts are opaque text, and letter case is never folded."""

    namespace = models.TextField()
    name = models.TextField()

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["namespace", "name"], name="%(class)s_identity")
        ]

    def __str__(self) -> str:
        return self.name


class Job(Named):
    """Something that runs again and again: a pipeline, or one of its stages."""

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.pk])


class Dataset(Named):
    """A table, file or topic. Its contents belong to its versions."""

    class Type(models.TextChoices):
        SOURCE = "source"
        TRANSFORMATION = "transformation"
        FEATURE_STORE = "feature_store"
        MODEL_INFERENCE = "model_inference"
        DECISION = "decision"
        REPORT = "report"
        EXPORT = "export"
