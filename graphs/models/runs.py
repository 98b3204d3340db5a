"""The version graph: runs read and write versions, which never change once written."""

import json
import uuid
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from graphs.models.catalog import Criticality, Dataset, Job, Team
from lineage_core.errors import Conflict

_RUN_IDS = uuid.UUID("8d0c6a52-6f0b-4c5e-9a57-0e5b1f3c7d21")


class RunQuerySet(models.QuerySet["Run"]):
    def of_pipelines(self) -> "RunQuerySet":
        return self.filter(parent=None).select_related("job")

    def newest_first(self) -> "RunQuerySet":
        return self.order_by("-finished_at", "-name")


class Run(models.Model):
    """One execution of a job. A pipeline's run is the parent of a run for each of its stages."""

    uid = models.TextField(unique=True)
    job = models.ForeignKey(Job, models.PROTECT, related_name="runs")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    name = models.TextField(help_text="A stage's run goes by the name of the stage.")
    owner = models.ForeignKey(Team, models.PROTECT, null=True, related_name="runs")
    code_version = models.TextField(default="")
    openlineage_id = models.TextField(default="")
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField()
    interval_start = models.DateTimeField(null=True)
    interval_end = models.DateTimeField(null=True)
    row_count = models.PositiveBigIntegerField(default=0)
    link_count = models.PositiveBigIntegerField(default=0)
    digest = models.TextField(default="", help_text="Tells a repeated import from a conflict.")
    warnings = models.JSONField(default=list)
    healthy = models.BooleanField(default=False, help_text="May serve as a baseline.")

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["job", "-finished_at"], name="run_newest_of_job")]
        constraints = [
            models.CheckConstraint(
                condition=Q(interval_start=None, interval_end=None)
                | Q(interval_start__lte=F("interval_end"), interval_end__isnull=False),
                name="run_interval_in_order",
            )
        ]

    def __str__(self) -> str:
        return f"{self.job} / {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.uid])

    @staticmethod
    def uid_for(*names: str) -> str:
        """From namespace, pipeline, run and perhaps stage: the same on every installation."""
        return str(uuid.uuid5(_RUN_IDS, json.dumps(names)))


class Version(models.Model):
    """What one run wrote to one dataset."""

    class Mode(models.TextChoices):
        REPLACE = "replace"
        APPEND = "append"

    run = models.ForeignKey(Run, models.PROTECT, related_name="outputs")
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="versions")
    name = models.TextField()
    fingerprint = models.TextField()
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.REPLACE)
    partition = models.TextField(default="")
    is_copy = models.BooleanField(
        default=False, help_text="A copy of what a source stage read, and not a new write."
    )
    type = models.CharField(max_length=16, choices=Dataset.Type)
    criticality = models.CharField(max_length=8, choices=Criticality, default=Criticality.MEDIUM)
    served = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "dataset"], name="version_identity"),
            models.UniqueConstraint(
                fields=["dataset", "name"], condition=Q(is_copy=False), name="version_written_once"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.dataset}@{self.name}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise Conflict(f"{self} is already written, and a version never changes.")
        super().save(*args, **kwargs)


class Edge(models.Model):
    """A run read `source` to write `target`. Its row links, if it has any, hang from it."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="edges")
    source = models.ForeignKey(Version, models.PROTECT, related_name="edges_out")
    target = models.ForeignKey(Version, models.PROTECT, related_name="edges_in")
    watermark = models.TextField(default="")
    link_count = models.PositiveBigIntegerField(null=True, help_text="Null: none were recorded.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["target", "source"], name="edge_identity"),
            models.CheckConstraint(condition=~Q(source=F("target")), name="edge_is_no_loop"),
        ]

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"
